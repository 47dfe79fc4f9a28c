package orderdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Backlog is the work that waits for a source's allocator.
type Backlog struct {
	// Allocator is the address of the node that has the lease, or empty if none has.
	Allocator string
	// OldestOrder is how long the first queued order has waited, or zero.
	OldestOrder time.Duration
	// Events counts undelivered webhooks, up to maxCountedEvents, and OldestEvent is the age of the first.
	Events      int
	OldestEvent time.Duration
}

// maxCountedEvents keeps status quick however long the receiver has been down.
const maxCountedEvents = 1_000_000

// Backlog reads the source's backlog. Events do not count while webhooks are off, because nobody waits for them.
func (s Store) Backlog(ctx context.Context) (Backlog, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT coalesce((SELECT node FROM seatgrid.allocator_lease WHERE ends_at > now() + seatgrid.clock_correction($1)), ''),
		       greatest('0', now() - (SELECT created_at FROM seatgrid.orders WHERE status = 'queued' AND run_id <> 0 ORDER BY number LIMIT 1)),
		       (SELECT count(*) FROM (SELECT FROM seatgrid.order_events UNION ALL SELECT FROM seatgrid.ticket_events LIMIT $2) events WHERE sending),
		       greatest('0', now() - (SELECT happened_at FROM seatgrid.order_events WHERE sending ORDER BY id LIMIT 1),
		                     now() - (SELECT happened_at FROM seatgrid.ticket_events WHERE sending ORDER BY id LIMIT 1))
		FROM (SELECT EXISTS (SELECT FROM seatgrid.webhooks WHERE enabled) AS sending) webhooks`, s.db.Clock.Now(), maxCountedEvents)
	backlog, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Backlog])
	return backlog, s.db.Wrap(err)
}
