package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// OrderEventID names an event within its source.
type OrderEventID int64

// OrderEvent is a change of an order's status that the operator has yet to hear of.
type OrderEvent struct {
	ID     OrderEventID
	Order  OrderID
	Status OrderStatus
	Reason Reason
	At     time.Time
}

// ClaimEvents returns up to most events that are due, and puts their next attempt off: by a second
// at first, then twice as long each time, up to an hour.
func (s *Source) ClaimEvents(ctx context.Context, most int) ([]OrderEvent, error) {
	events, err := collectReplicated(ctx, s, pgx.RowToStructByPos[OrderEvent], `
		WITH claimed AS (
			UPDATE seatgrid.order_events SET attempts = attempts + 1, due_at = now() + least(2 ^ least(attempts, 12), 3600) * interval '1 second'
			WHERE id = ANY (ARRAY(SELECT id FROM seatgrid.order_events WHERE due_at <= now() ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
			RETURNING id, order_id, status, reason, happened_at)
		SELECT * FROM claimed ORDER BY id`, most)
	return events, s.wrap(err)
}

// DeleteEvents takes events out of the outbox.
func (s *Source) DeleteEvents(ctx context.Context, ids []OrderEventID) error {
	_, err := s.Pool.Exec(ctx, `DELETE FROM seatgrid.order_events WHERE id = ANY ($1)`, ids)
	return s.wrap(err)
}
