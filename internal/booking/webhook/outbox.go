package webhook

import (
	"context"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// delivery is an event that is due.
type delivery struct {
	id orderdb.EventID
	at time.Time
	// body is an Event or a wire.TicketEvent.
	body any
}

// outbox is one of a source's tables of events.
type outbox struct {
	// claim returns a round of the events that are due, and puts off their next attempt.
	claim  func(context.Context) ([]delivery, error)
	delete func(context.Context, []orderdb.EventID) error
}

func orderOutbox(store orderdb.Store) outbox {
	claim := func(ctx context.Context) (due []delivery, err error) {
		events, err := store.ClaimEvents(ctx, eventsPerRound)
		for _, event := range events {
			due = append(due, delivery{id: event.ID, at: event.At, body: newEvent(event)})
		}
		return due, err
	}
	return outbox{claim: claim, delete: store.DeleteEvents}
}

func ticketOutbox(store orderdb.Store) outbox {
	claim := func(ctx context.Context) (due []delivery, err error) {
		events, err := store.ClaimTicketEvents(ctx, eventsPerRound)
		for _, event := range events {
			body := event.Body
			body.ID = event.PublicID
			body.At = event.At.UTC()
			body.TicketIDText = body.TicketID.Text()
			due = append(due, delivery{id: event.ID, at: event.At, body: body})
		}
		return due, err
	}
	return outbox{claim: claim, delete: store.DeleteTicketEvents}
}
