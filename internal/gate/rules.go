package gate

import (
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Reason says why a gate opens or stays shut.
type Reason string

// The reasons that staff can act on.
const (
	Admitted       Reason = "ok"
	NoTicket       Reason = "no_ticket"
	Unpaid         Reason = "unpaid"
	WrongStation   Reason = "wrong_station"
	TooEarly       Reason = "too_early"
	TrainLeft      Reason = "train_left"
	TrainCancelled Reason = "train_cancelled"
	AlreadyUsed    Reason = "already_used"
	NotEntered     Reason = "not_entered"
)

// Check is one check at one station.
type Check struct {
	Timetable *timetable.Timetable
	// Stations is a station, with its platforms if it has any.
	Stations []timetable.StationIndex
	Exit     bool
	Now      rail.Instant
	// EntryWindow is how long before departure one may enter.
	EntryWindow time.Duration
}

// Choose picks the ticket that opens the gate, or else the one that best explains the refusal.
// With no tickets, it returns -1. An entry takes the first that admits, so it needs them in order of
// departure. An exit takes the one that is due nearest to now, which may be the last of a Route.
func (g *Check) Choose(tickets []index.Ticket, cancelled func(rail.RunID) bool) (chosen int, reason Reason) {
	chosen, reason = -1, NoTicket
	for i := range tickets {
		r := g.judge(&tickets[i], cancelled)
		if r == NotEntered && g.RouteTo(tickets, i, cancelled) != nil {
			r = Admitted
		}
		switch {
		case r == Admitted && !g.Exit:
			return i, r
		case r.rank() > reason.rank(),
			r.rank() == reason.rank() && g.distance(&tickets[i]) < g.distance(&tickets[chosen]):
			chosen, reason = i, r
		}
	}
	return chosen, reason
}

// rank is higher for the reason that a gate would rather give.
func (r Reason) rank() int {
	switch r {
	case NoTicket:
		return 0
	case WrongStation:
		return 1
	case Admitted:
		return 3
	default:
		return 2
	}
}

// distance says how far in time the ticket is from this check.
func (g *Check) distance(t *index.Ticket) rail.Instant {
	due, _ := g.due(t)
	return max(due-g.Now, g.Now-due)
}

// Serves reports whether the gate lies on the ticket's way. One may board late or get off early, so an
// entry is at any stop before the ride's end where the train takes passengers, and an exit at any after its start.
func (g *Check) Serves(t *index.Ticket) bool {
	_, served := g.due(t)
	return served
}

// due returns when the ticket's train leaves the gate's station or, for an exit, reaches it. Of several
// calls there it takes the next, or else the last. With none, it gives the time of the ride's start or end.
func (g *Check) due(t *index.Ticket) (due rail.Instant, served bool) {
	due = t.Ride.Departs
	if g.Exit {
		due = t.Ride.Arrives
	}
	for stop := t.From; stop < t.To; stop++ {
		switch {
		case g.Exit && slices.Contains(g.Stations, t.StationAt(stop+1)):
			due, served = t.ArrivesAt(stop+1), true
		case !g.Exit && slices.Contains(g.Stations, t.StationAt(stop)) && t.BoardsAt(stop):
			due, served = t.DepartsFrom(stop), true
		}
		if served && due >= g.Now {
			break
		}
	}
	return due, served
}

// Used reports whether the ticket has already been through a gate in this direction.
func (g *Check) Used(t *index.Ticket) bool {
	return t.Status == rail.Exited || t.Status == rail.Entered && !g.Exit
}

func (g *Check) judge(t *index.Ticket, cancelled func(rail.RunID) bool) Reason {
	due, served := g.due(t)
	switch {
	case !served:
		return WrongStation
	case g.Used(t):
		return AlreadyUsed
	case g.Exit && t.Status == rail.Entered:
		return Admitted
	case cancelled(t.Run):
		return TrainCancelled
	case t.Status == rail.Held:
		return Unpaid
	case g.Exit:
		return NotEntered
	case g.Now > due:
		return TrainLeft
	case g.Now.Add(g.EntryWindow) < due:
		return TooEarly
	}
	return Admitted
}
