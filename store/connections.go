package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/timetable"
)

// SetEarlierTickets notes the tickets, in any source, that lead from an entry gate to a ticket of this source.
func (s *Source) SetEarlierTickets(ctx context.Context, id timetable.TicketID, earlier []timetable.TicketID) error {
	_, err := s.Pool.Exec(ctx, `
		INSERT INTO seatgrid.connections (ticket_id, earlier_tickets) VALUES ($1, $2)
		ON CONFLICT (ticket_id) DO UPDATE SET earlier_tickets = excluded.earlier_tickets`, id, earlier)
	return s.wrap(err)
}

// EarlierTickets returns what SetEarlierTickets last noted for a ticket, if anything.
func (s *Source) EarlierTickets(ctx context.Context, id timetable.TicketID) ([]timetable.TicketID, error) {
	var earlier []timetable.TicketID
	err := s.Pool.QueryRow(ctx, `SELECT earlier_tickets FROM seatgrid.connections WHERE ticket_id = $1`, id).Scan(&earlier)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return earlier, s.wrap(err)
}
