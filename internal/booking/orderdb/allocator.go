package orderdb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Work is everything that an idle allocator polls for, so that a poll is one query.
type Work struct {
	// Started changes when the server restarts, after which it may have another history.
	Started time.Time
	// Epoch is that of the source's fence.
	Epoch AllocatorEpoch
	// Last is the number of the newest order.
	Last Number
	// These say that there is work for ExpireOrders, UnsettledOrders and the sender of webhooks.
	Expired, Unsettled, EventDue bool
	// WebhooksEnabled is what EnableWebhooks was last given.
	WebhooksEnabled bool
}

// Work says what there is to do in the source.
func (s Store) Work(ctx context.Context) (Work, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT pg_postmaster_start_time(), (SELECT epoch FROM seatgrid.allocator_fence), (SELECT last FROM seatgrid.order_counter),
		       coalesce((SELECT min(expires_at) FROM seatgrid.orders) <= now() + seatgrid.clock_correction($1), false),
		       (SELECT min(number) FROM seatgrid.orders WHERE NOT settled) IS NOT NULL,
		       coalesce(least((SELECT min(due_at) FROM seatgrid.order_events), (SELECT min(due_at) FROM seatgrid.ticket_events),
		                      (SELECT min(due_at) FROM seatgrid.run_announcements)) <= now(), false),
		       EXISTS (SELECT FROM seatgrid.webhooks WHERE enabled)`, s.db.Clock.Now())
	work, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Work])
	return work, s.db.Wrap(err)
}

// Pending is an order of one leg, or a part, that waits for seats.
type Pending struct {
	ID     ID
	Number Number
	Status Status
	Request
	Documents Documents
	// Refusal is what Postgres said, once the allocator has found that it refuses the order's tickets.
	Refusal string
}

// PendingOrders returns, in order, up to limit of the queued and waitlisted orders that follow a number.
func (s Store) PendingOrders(ctx context.Context, after Number, limit int) ([]*Pending, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT id, number, status = 'queued', request::text, documents FROM seatgrid.orders
		WHERE status IN ('queued', 'waitlisted') AND number > $1 AND run_id <> 0 ORDER BY number LIMIT $2`, after, limit)
	pending, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Pending, error) {
		var (
			p       = &Pending{Status: Waitlisted}
			queued  bool
			request pgtype.DriverBytes
		)
		if err := row.Scan(&p.ID, (*int64)(&p.Number), &queued, &request, (*[]byte)(&p.Documents)); err != nil {
			return nil, err
		}
		if queued {
			p.Status = Queued
		}
		return p, json.Unmarshal(request, &p.Request)
	})
	return pending, s.db.Wrap(err)
}

// RereadStatuses sets each order's Status to that of its row. One without a row counts as cancelled.
func (s Store) RereadStatuses(ctx context.Context, orders []*Pending) error {
	ids := make(pgtype.FlatArray[ID], len(orders))
	for i, order := range orders {
		ids[i] = order.ID
	}
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT coalesce((SELECT status FROM seatgrid.orders WHERE id = wanted.id), 'cancelled')
		FROM unnest($1::uuid[]) WITH ORDINALITY wanted (id, n) ORDER BY n`, ids)
	statuses, err := pgx.CollectRows(rows, pgx.RowTo[Status])
	for i, status := range statuses {
		orders[i].Status = status
	}
	return s.db.Wrap(err)
}

// ExpireOrders ends up to limit holds whose time is up, and returns them.
func (s Store) ExpireOrders(ctx context.Context, limit int, terms Terms) ([]ID, error) {
	return s.orderIDs(ctx, `SELECT seatgrid.expire_orders($1, $2, seatgrid.clock_correction($3))`, limit, terms.Notify, s.db.Clock.Now())
}

// UnsettledOrders returns the heads whose parts may not have followed them.
func (s Store) UnsettledOrders(ctx context.Context) ([]ID, error) {
	return s.orderIDs(ctx, `SELECT id FROM seatgrid.orders WHERE NOT settled ORDER BY number`)
}

// Taken packs the seat and stops of a live ticket as seat<<16 | from<<8 | to, so that a run's tickets
// travel as one array of integers.
type Taken int32

// Unpack returns its fields.
func (t Taken) Unpack() (seat rail.Seat, from, to rail.Stop) {
	return rail.Seat(t >> 16), rail.Stop(t >> 8), rail.Stop(t)
}

// RunTickets is a run as it stands in its source.
type RunTickets struct {
	Run        rail.RunID
	Version    rail.Version
	Exists     bool
	Cancelled  bool
	Disruption *source.DisruptionRow // nil if the run has none
	Taken      []int32               // each is a Taken
}

// RunTickets reads the live tickets of runs, in the order given.
func (s Store) RunTickets(ctx context.Context, runs []rail.RunID) ([]RunTickets, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT wanted.id, (SELECT version FROM seatgrid.edition), r.status IS NOT NULL, coalesce(r.status = 'cancelled', false), `+disruptionOfRun+`,
		       ARRAY(SELECT (seat_index::integer << 16) + (from_stop::integer << 8) + to_stop
		             FROM seatgrid.tickets WHERE run_id = wanted.id AND seatgrid.is_live(status))
		FROM unnest($1::bigint[]) WITH ORDINALITY wanted (id, n) LEFT JOIN seatgrid.runs r USING (id) ORDER BY n`, runs)
	tickets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[RunTickets])
	return tickets, s.db.Wrap(err)
}
