package index

import (
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/timetable"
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

// Gate is one check at one station.
type Gate struct {
	// Stations is a station, with its platforms if it has any.
	Stations []timetable.StationIndex
	Exit     bool
	Now      timetable.Instant
	// EntryWindow is how long before departure one may enter.
	EntryWindow time.Duration
}

// Choose picks the ticket that opens the gate, or else the one that best explains the refusal.
// The tickets are in order of departure. With none, it returns -1.
func (g *Gate) Choose(tickets []Ticket, cancelled func(timetable.RunID) bool) (chosen int, reason Reason) {
	chosen, reason = -1, NoTicket
	for i := range tickets {
		r := g.judge(&tickets[i], cancelled)
		switch {
		case r == Admitted:
			return i, r
		case chosen < 0,
			reason == WrongStation && r != WrongStation,
			(reason == WrongStation) == (r == WrongStation) && g.distance(&tickets[i]) < g.distance(&tickets[chosen]):
			chosen, reason = i, r
		}
	}
	return chosen, reason
}

// distance says how far in time the ticket is from this check.
func (g *Gate) distance(t *Ticket) timetable.Instant {
	due := t.Ride.Departs
	if g.Exit {
		due = t.Ride.Arrives
	}
	return max(due-g.Now, g.Now-due)
}

// Serves reports whether the gate lies on the ticket's way: where it boards, or for an exit any
// later stop of the ride, because one may get off early.
func (g *Gate) Serves(t *Ticket) bool {
	calls := t.Trip.Calls[t.From-1 : t.From]
	if g.Exit {
		calls = t.Trip.Calls[t.From:t.To]
	}
	return slices.ContainsFunc(calls, func(c timetable.Call) bool { return slices.Contains(g.Stations, c.Station) })
}

// Used reports whether the ticket has already been through a gate in this direction.
func (g *Gate) Used(t *Ticket) bool {
	return t.Status == timetable.Exited || t.Status == timetable.Entered && !g.Exit
}

func (g *Gate) judge(t *Ticket, cancelled func(timetable.RunID) bool) Reason {
	switch {
	case !g.Serves(t):
		return WrongStation
	case g.Used(t):
		return AlreadyUsed
	case g.Exit && t.Status == timetable.Entered:
		return Admitted
	case cancelled(t.Run):
		return TrainCancelled
	case t.Status == timetable.Held:
		return Unpaid
	case g.Exit:
		return NotEntered
	case g.Now > t.Ride.Departs:
		return TrainLeft
	case g.Now.Add(g.EntryWindow) < t.Ride.Departs:
		return TooEarly
	}
	return Admitted
}
