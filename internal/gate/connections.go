package gate

import (
	"slices"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxRoutes bounds the search for a placeholder document, which may have thousands of tickets.
const maxRoutes = 32

// Route is the tickets that a passenger can ride in turn without passing a gate, as indexes into
// their tickets. The first is the one that they entered on.
type Route []int

// Last returns the ticket on which the route ends.
func (r Route) Last() int { return r[len(r)-1] }

// Onward returns the shortest route to each paid, unused ticket that a passenger can reach from an
// entered one. At an exit it keeps to the routes that they can have ridden by now.
func (g *Check) Onward(tickets []index.Ticket, entered int, cancelled func(rail.RunID) bool) []Route {
	routes := []Route{{entered}}
	for next := 0; next < len(routes); next++ {
		route := routes[next]
		for i := range tickets {
			t := &tickets[i]
			unused := t.Status == rail.Paid || t.Status == rail.Collected
			reached := slices.ContainsFunc(routes, func(r Route) bool { return r.Last() == i })
			if unused && !reached && len(routes) < maxRoutes && !cancelled(t.Run) && g.connects(&tickets[route.Last()], t) {
				routes = append(routes, append(slices.Clone(route), i))
			}
		}
	}
	return routes[1:]
}

// RouteTo returns a route from an entered ticket to an unused one, or nil.
func (g *Check) RouteTo(tickets []index.Ticket, last int, cancelled func(rail.RunID) bool) Route {
	for entered := range tickets {
		if tickets[entered].Status != rail.Entered {
			continue
		}
		for _, route := range g.Onward(tickets, entered, cancelled) {
			if route.Last() == last {
				return route
			}
		}
	}
	return nil
}

// connects reports whether a passenger can leave one ticket's ride and join another's inside a station.
// Either may be a longer ticket, so any of their stops will do.
func (g *Check) connects(first, second *index.Ticket) bool {
	for off := first.To; off > first.From; off-- {
		arrives := first.ArrivesAt(off)
		for on := second.From; on < second.To; on++ {
			departs := second.DepartsFrom(on)
			if departs < arrives || departs > arrives.Add(g.Timetable.Horizon()) || !second.BoardsAt(on) {
				continue
			}
			// Someone who turns back at the station must not spend the ticket for their return.
			if g.Exit && second.Run != first.Run && g.Now < departs {
				continue
			}
			if g.Timetable.Interchange(first.StationAt(off), second.StationAt(on)) {
				return true
			}
		}
	}
	return false
}
