package gate

import (
	"context"
	"slices"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Collected is a ticket that has been handed out, with what must be printed on it.
type Collected struct {
	Ticket index.Ticket
	Name   string
	// Hundredths is the fare paid, or nil if the seller recorded none.
	Hundredths *int64
	// RailwayKey is set for a ticket from a railway's own database. Its Name is then empty.
	RailwayKey *followed.Key
}

// Refusal is the error of a pickup that the ticket does not allow.
type Refusal struct {
	Reason  Reason
	Message string
}

func (r *Refusal) Error() string { return r.Message }

var errNoSuchTicket = &Refusal{NoTicket, "this document has no live ticket with that id"}

// Collect marks one of a passenger's paid tickets as collected, which happens once. If the ticket
// does not allow it, the error is a *Refusal.
func (s *Service) Collect(ctx context.Context, request Request, id rail.TicketID) (Collected, error) {
	buf := bufferPool.Get().(*buffers)
	defer bufferPool.Put(buf)

	// A source that is down matters only if the ticket was not found in another.
	tickets, lookupErr := s.findTickets(ctx, &request, buf)
	i := slices.IndexFunc(tickets, func(t index.Ticket) bool { return t.ID == id })
	if i < 0 && lookupErr != nil {
		return Collected{}, lookupErr
	}
	if i < 0 {
		return Collected{}, errNoSuchTicket
	}

	if tickets[i].Running.Cancelled() && tickets[i].Status == rail.Paid {
		return Collected{}, &Refusal{TrainCancelled, TrainCancelled.Message()} // Postgres would let a feed's cancellation pass
	}

	row, err := s.advance(ctx, stepCollect, &tickets[i], request.ID)
	if err != nil {
		return Collected{}, err
	}
	ticket, live := row.liveTicket(&request)
	switch {
	case !live:
		return Collected{}, errNoSuchTicket
	case row.advanced:
		return Collected{Ticket: ticket, Name: row.name, Hundredths: row.hundredths, RailwayKey: row.railwayKey}, nil
	case row.runCancelled:
		return Collected{}, &Refusal{TrainCancelled, TrainCancelled.Message()}
	case ticket.Status == rail.Displaced:
		return Collected{}, &Refusal{Displaced, Displaced.Message()}
	case ticket.Status == rail.Held:
		return Collected{}, &Refusal{Unpaid, Unpaid.Message()}
	case ticket.Status == rail.Paid:
		// The row's run or stops are no longer those that the index showed.
		return Collected{}, ErrTicketChanging
	default:
		return Collected{}, &Refusal{AlreadyUsed, "the ticket is already " + ticket.Status.String()}
	}
}
