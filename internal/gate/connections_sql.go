package gate

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// setEarlierTickets notes the tickets, in any source, that lead from an entry gate to a ticket of this source.
func (s ticketStore) setEarlierTickets(ctx context.Context, id rail.TicketID, earlier []rail.TicketID) error {
	_, err := s.db.Pool.Exec(ctx, `
		INSERT INTO seatgrid.connections (ticket_id, earlier_tickets) VALUES ($1, $2)
		ON CONFLICT (ticket_id) DO UPDATE SET earlier_tickets = excluded.earlier_tickets`, id, earlier)
	return s.db.Wrap(err)
}

// earlierTickets returns what setEarlierTickets last noted for a ticket, if anything.
func (s ticketStore) earlierTickets(ctx context.Context, id rail.TicketID) ([]rail.TicketID, error) {
	var earlier []rail.TicketID
	err := s.db.Pool.QueryRow(ctx, `SELECT earlier_tickets FROM seatgrid.connections WHERE ticket_id = $1`, id).Scan(&earlier)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return earlier, s.db.Wrap(err)
}
