package gate

import (
	"slices"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxRoutes bounds the search for a placeholder document, which may have thousands of tickets.
const maxRoutes = 32

// route is the tickets that a passenger can ride in turn without passing a gate, as indexes into
// their tickets. The first is the one that they entered on.
type route []int

// last returns the ticket on which the route ends.
func (r route) last() int { return r[len(r)-1] }

// routesFrom returns the shortest route to each paid, unused ticket that a passenger can reach from an
// entered one. At an exit it keeps to the routes that they can have ridden by now.
func (g *rules) routesFrom(tickets []index.Ticket, entered int) []route {
	// The search is breadth first, with routes as its queue.
	routes := []route{{entered}}
	for next := 0; next < len(routes); next++ {
		sofar := routes[next]
		for i := range tickets {
			t := &tickets[i]
			unused := t.Status == rail.Paid || t.Status == rail.Collected
			reached := slices.ContainsFunc(routes, func(r route) bool { return r.last() == i })
			if unused && !reached && len(routes) < maxRoutes && !g.cancelled[t.Run] && !t.Running.Cancelled() && g.connects(&tickets[sofar.last()], t) {
				routes = append(routes, append(slices.Clone(sofar), i))
			}
		}
	}
	return routes[1:]
}

// routeTo returns a route from an entered ticket to an unused one, or nil.
func (g *rules) routeTo(tickets []index.Ticket, last int) route {
	for entered := range tickets {
		if tickets[entered].Status != rail.Entered {
			continue
		}
		for _, r := range g.routesFrom(tickets, entered) {
			if r.last() == last {
				return r
			}
		}
	}
	return nil
}

// connects reports whether a passenger can leave one ticket's ride and join another's inside a station.
// Either may be a longer ticket, so any of their stops will do.
func (g *rules) connects(first, second *index.Ticket) bool {
	for off := first.To; off > first.From; off-- {
		arrives := first.ArrivesAt(off)
		for on := second.From; on < second.To; on++ {
			departs := second.DepartsFrom(on)
			if departs < arrives || departs > arrives.Add(g.timetable.Horizon()) || !second.BoardsAt(on) {
				continue
			}
			if first.Running.Skips(off) || second.Running.Skips(on) {
				continue
			}
			// Someone who turns back at the station must not spend the ticket for their return.
			if g.Exit && second.Run != first.Run && g.now < departs {
				continue
			}
			if g.timetable.Interchange(first.StationAt(off), second.StationAt(on)) {
				return true
			}
		}
	}
	return false
}
