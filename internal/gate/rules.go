package gate

import (
	"slices"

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
	Displaced      Reason = "displaced"
	StopSkipped    Reason = "stop_skipped"
	AlreadyUsed    Reason = "already_used"
	NotEntered     Reason = "not_entered"
)

var messages = map[Reason]string{
	Admitted:       "go ahead",
	NoTicket:       "this document has no live ticket",
	Unpaid:         "the ticket is not paid for",
	WrongStation:   "the ticket is for another station",
	TooEarly:       "the gates are not yet open for this train",
	TrainLeft:      "the train has left",
	TrainCancelled: "the train is cancelled",
	Displaced:      "the ticket has lost its seat; it can be refunded or changed to another train",
	StopSkipped:    "the train will not call here, or at the ticket's destination",
	AlreadyUsed:    "the ticket has already been through a gate",
	NotEntered:     "the ticket was never checked in",
}

// Message returns the reason in words that a gate can show.
func (r Reason) Message() string { return messages[r] }

// noneChosen stands in for a ticket's index when there is no such ticket.
const noneChosen = -1

// rules judges tickets at one gate at one moment.
type rules struct {
	Gate
	timetable *timetable.Timetable
	now       rail.Instant
	// cancelled holds the runs that are known to be cancelled.
	cancelled map[rail.RunID]bool
}

// choose picks the ticket that opens the gate, or else the one that best explains the refusal.
// With no tickets, it returns noneChosen. An entry takes the first that admits, so it needs them in order of
// departure. An exit takes the one that is due nearest to now, which may be the last of a route.
func (g *rules) choose(tickets []index.Ticket) (chosen int, reason Reason) {
	chosen, reason = noneChosen, NoTicket
	for i := range tickets {
		verdict := g.judge(&tickets[i])
		if verdict == NotEntered && g.routeTo(tickets, i) != nil {
			verdict = Admitted
		}
		switch {
		case verdict == Admitted && !g.Exit:
			return i, verdict
		case verdict.rank() > reason.rank(),
			verdict.rank() == reason.rank() && g.distance(&tickets[i]) < g.distance(&tickets[chosen]):
			chosen, reason = i, verdict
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
func (g *rules) distance(t *index.Ticket) rail.Instant {
	due, _ := g.due(t)
	return max(due-g.now, g.now-due)
}

// serves reports whether the gate lies on the ticket's way. One may board late or get off early, so an
// entry is at any stop before the ride's end where the train takes passengers, and an exit at any after its start.
func (g *rules) serves(t *index.Ticket) bool {
	_, stop := g.due(t)
	return stop != 0
}

// due returns the ticket's stop at the gate's station, and when its train is expected to leave there or,
// for an exit, to arrive. Of several calls there it takes the next that is not skipped, or else the last.
// With none, it gives stop 0 and the time of the ride's start or end.
func (g *rules) due(t *index.Ticket) (due rail.Instant, at rail.Stop) {
	due = t.Ride.ExpectedDeparts()
	if g.Exit {
		due = t.Ride.ExpectedArrives()
	}
	for stop := t.From; stop < t.To; stop++ {
		switch {
		case g.Exit && slices.Contains(g.Stations, t.StationAt(stop+1)):
			due, at = t.ArrivesAt(stop+1), stop+1
		case !g.Exit && slices.Contains(g.Stations, t.StationAt(stop)) && t.BoardsAt(stop):
			due, at = t.DepartsFrom(stop), stop
		}
		if at != 0 && due >= g.now && !t.Running.Skips(at) {
			break
		}
	}
	return due, at
}

// used reports whether the ticket has already been through a gate in this direction.
func (g *rules) used(t *index.Ticket) bool {
	return t.Status == rail.Exited || t.Status == rail.Entered && !g.Exit
}

// judge says what one ticket alone would do at this gate.
func (g *rules) judge(t *index.Ticket) Reason {
	due, stop := g.due(t)
	switch {
	case stop == 0:
		return WrongStation
	case g.used(t):
		return AlreadyUsed
	case g.Exit && t.Status == rail.Entered:
		return Admitted
	case g.cancelled[t.Run] || t.Running.Cancelled():
		return TrainCancelled
	case t.Status == rail.Displaced:
		return Displaced
	case t.Status == rail.Held:
		return Unpaid
	case g.Exit:
		return NotEntered
	case t.Running.Skips(stop) || t.Running.Skips(t.To):
		return StopSkipped
	case g.now > due:
		return TrainLeft
	// A delay does not keep the gates shut, because it may shrink again.
	case g.now.Add(g.EntryWindow) < due-rail.Instant(max(t.Running.DepartureDelay(stop), 0)):
		return TooEarly
	}
	return Admitted
}
