package orderdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/source"
)

// EventID names an event within its source.
type EventID int64

// Event is a change of an order's status that no webhook has yet delivered.
type Event struct {
	ID     EventID
	Order  ID
	Status Status
	Reason Reason
	At     time.Time
}

// ClaimEvents returns up to limit events that are due, and puts their next attempt off: by a second
// at first, then twice as long each time, up to an hour.
func (s Store) ClaimEvents(ctx context.Context, limit int) ([]Event, error) {
	events, err := source.CollectReplicated(ctx, s.db, pgx.RowToStructByPos[Event],
		claimEvents("order_events", "id, order_id, status, reason, happened_at"), limit)
	return events, s.db.Wrap(err)
}

// claimEvents returns the SQL of ClaimEvents for one of the outboxes.
func claimEvents(table, columns string) string {
	return `
		WITH claimed AS (
			UPDATE seatgrid.` + table + ` SET attempts = attempts + 1, due_at = now() + least(2 ^ least(attempts, 12), 3600) * interval '1 second'
			WHERE id = ANY (ARRAY(SELECT id FROM seatgrid.` + table + ` WHERE due_at <= now() ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
			RETURNING ` + columns + `)
		SELECT * FROM claimed ORDER BY id`
}

// DeleteEvents takes events out of the outbox.
func (s Store) DeleteEvents(ctx context.Context, ids []EventID) error {
	_, err := s.db.Pool.Exec(ctx, `DELETE FROM seatgrid.order_events WHERE id = ANY ($1)`, ids)
	return s.db.Wrap(err)
}
