package orderdb

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// These errors say why a batch was not written.
var (
	ErrDeposed      = errors.New("another allocator has taken over")
	ErrOrderChanged = errors.New("an order or run changed meanwhile")
	ErrOtherVersion = errors.New("the source follows another version of the timetable")
	ErrSeatTaken    = errors.New("another program sold a seat first")
	ErrSeatLocked   = errors.New("another transaction keeps a seat or run locked")
)

// decisionErrors maps the SQLSTATE of a failed batch to its error. seatgrid.decide_orders raises the SG codes.
var decisionErrors = map[string]error{
	"SG001":                       ErrDeposed,
	"SG002":                       ErrOrderChanged,
	"SG003":                       ErrOtherVersion,
	pgerrcode.ExclusionViolation:  ErrSeatTaken,
	pgerrcode.UniqueViolation:     ErrSeatTaken,
	pgerrcode.LockNotAvailable:    ErrSeatLocked,
	pgerrcode.DeadlockDetected:    ErrSeatLocked,
	pgerrcode.ForeignKeyViolation: ErrOtherVersion, // an import has just renamed, withdrawn or removed the run
}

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

// Decision is what becomes of a pending order.
type Decision struct {
	Order  *Pending
	Status Status
	Reason Reason
	// The rest is set if the order is held.
	Trip    *timetable.Trip
	Seats   []rail.Seat // by passenger
	Fare    rail.Money
	HasFare bool
}

// Decide writes decisions that were made under a version of the timetable, all or none.
func (s Store) Decide(ctx context.Context, epoch AllocatorEpoch, version rail.Version, terms Terms, decisions []Decision) error {
	// The batch travels as one array for each column. The seats of all orders share coaches, seats and
	// fares, and firsts and lasts give each order's range there, counted from 1 as in SQL.
	n := len(decisions)
	var (
		ids                      = make(pgtype.FlatArray[ID], n)
		befores, afters, reasons = make([]string, n), make([]string, n), make([]string, n)
		trips, classes           = make([]string, n), make([]string, n)
		froms, tos               = make([]int16, n), make([]int16, n)
		firsts, lasts            = make([]int32, n), make([]int32, n)
		coaches, seats, fares    = []pgtype.Int2{}, []pgtype.Int2{}, []int64{}
	)
	for i := range decisions {
		d := &decisions[i]
		ids[i] = d.Order.ID
		befores[i], afters[i] = string(d.Order.Status), string(d.Status)
		reasons[i] = string(d.Reason)
		froms[i], tos[i] = int16(d.Order.Legs[0].From), int16(d.Order.Legs[0].To)
		firsts[i], lasts[i] = int32(len(seats)+1), int32(len(seats)+len(d.Seats))
		fare := int64(-1) // stored as NULL
		switch kept := d.Order.KeptFare; {
		case kept == nil && d.HasFare:
			fare = int64(d.Fare)
		case kept != nil && kept.Hundredths != nil:
			fare = *kept.Hundredths
		}
		for _, seat := range d.Seats {
			place := d.Trip.Consist.Locate(seat)
			trips[i] = d.Trip.ID
			classes[i] = d.Trip.Consist.Classes[place.Class].Name
			coaches = append(coaches, pgtype.Int2{Int16: int16(place.Coach), Valid: place.Coach != plan.NoCoach})
			seats = append(seats, pgtype.Int2{Int16: int16(place.Number), Valid: place.Number != plan.NoSeat})
			fares = append(fares, fare)
		}
	}
	_, err := s.db.Pool.Exec(ctx, `
		SELECT seatgrid.decide_orders($1, $2, $3::interval + seatgrid.clock_correction($18),
		                              $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`,
		epoch, version, terms.Hold, terms.Notify, ids, befores, afters, reasons, trips, classes, froms, tos, firsts, lasts, coaches, seats, fares,
		s.db.Clock.Now())
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.ConstraintName == "seat_is_open" || refusal.ConstraintName == "stop_is_served") {
		err = ErrOrderChanged // an operator has changed the run since its stock was read
	}
	if known, ok := decisionErrors[source.SQLState(err)]; ok {
		err = known
	}
	return s.db.Wrap(err)
}
