package gate

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// refundedTimeout bounds the wait for an explanation of a refusal that already stands.
	refundedTimeout = time.Second
	// refundedWithin is how near in time a refunded ride must be to explain why its passenger is at a gate.
	refundedWithin = 24 * time.Hour
	// mostRefunded bounds the search for a placeholder document, which may have thousands of tickets.
	mostRefunded = 20
)

// RefundedMessage takes the place of a reason's message when a decision has a refunded ticket.
const RefundedMessage = "the ticket was refunded"

// ExplainByRefund adds to a refusal the refunded ticket that a passenger with no live one for this gate is
// most likely trying to use. The ID index has only live tickets, so this asks every source, and passes
// over one that does not answer.
func (s *Service) ExplainByRefund(ctx context.Context, request Request, gate Gate, document rail.Document, refusal *Decision) {
	if refusal.Reason != NoTicket && refusal.Reason != WrongStation {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, refundedTimeout)
	defer cancel()
	at := rules{Gate: gate, timetable: request.Railway.Timetable, now: request.Now}
	var nearest *index.Ticket
	for _, store := range s.stores {
		tickets, err := store.refundedTickets(ctx, document.Normal())
		if err != nil {
			s.log.Warn("could not look for refunded tickets", "error", err)
		}
		for _, ticket := range tickets {
			t, known := index.Resolve(at.timetable, ticket)
			if !known || !at.serves(&t) || at.distance(&t) > rail.Instant(0).Add(refundedWithin) {
				continue
			}
			if nearest == nil || at.distance(&t) < at.distance(nearest) {
				nearest = &t
			}
		}
	}
	refusal.Refunded = nearest
}

// refundedTickets returns the latest of a passenger's refunded tickets. The document must be in its normal form.
func (s ticketStore) refundedTickets(ctx context.Context, document rail.Document) ([]rail.Ticket, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT id, run_id, seat_index, from_stop, to_stop FROM seatgrid.tickets
		WHERE status = 'refunded' AND upper(replace(id_number, ' ', '')) = $1 AND lower(id_type) = $2
		ORDER BY service_date DESC LIMIT $3`, document.Number, document.Type, mostRefunded)
	tickets, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (rail.Ticket, error) {
		t := rail.Ticket{Status: rail.Refunded}
		err := row.Scan(&t.ID, &t.Run, &t.Seat, &t.From, &t.To)
		return t, err
	})
	return tickets, s.db.Wrap(err)
}
