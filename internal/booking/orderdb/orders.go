package orderdb

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/source"
)

// Appended is what became of an entry. If neither Place nor Repeat is set, its queue was full.
type Appended struct {
	// Place is the position in the queue, from 1.
	Place int
	// Repeat says that the id was already taken, by a row or by an earlier entry of the same call.
	Repeat bool
	At     time.Time
}

// AppendOrders queues entries in one commit. No queue grows past queueLimit orders.
func (s Store) AppendOrders(ctx context.Context, entries []*Entry, queueLimit int) ([]Appended, error) {
	n := len(entries)
	var (
		ids, runs, fingerprints = make([]ID, 0, n), make([]int64, 0, n), make([]int64, 0, n)
		requests, people        = make([]string, 0, n), make([]string, 0, n)
		parts, hashes           = make([]bool, 0, n), make([][]byte, 0, n)
		sent, seen              = make([]int, 0, n), make(map[ID]bool, n)
		results                 = make([]Appended, n)
	)
	for i, e := range entries {
		results[i].Repeat = true // unless append_orders returns its index
		if seen[e.ID] {
			continue
		}
		request, err := json.Marshal(&e.Request)
		if err != nil {
			return nil, err
		}
		run := e.Legs[0].Run
		if e.IsHead() {
			run = 0 // a head waits in no run's queue
		}
		seen[e.ID] = true
		sent = append(sent, i)
		ids = append(ids, e.ID)
		runs = append(runs, int64(run))
		fingerprints = append(fingerprints, e.Fingerprint)
		requests = append(requests, string(request))
		people = append(people, strings.Join(e.Passengers, "\x1f")) // the unit separator, which no field may hold
		parts = append(parts, e.ID.IsPart())
		hashes = append(hashes, e.Documents)
	}
	var (
		indexes, places []int32
		at              time.Time
	)
	if err := s.db.QueryRowReplicated(ctx, `SELECT indexes, places, now() FROM seatgrid.append_orders($1, $2, $3, $4, $5, $6, $7, $8)`,
		pgtype.FlatArray[ID](ids), runs, fingerprints, parts, requests, pgtype.FlatArray[[]byte](hashes), people, queueLimit).Scan(&indexes, &places, &at); err != nil {
		return nil, s.db.Wrap(err)
	}
	for i, index := range indexes {
		results[sent[index]] = Appended{Place: int(places[i]), At: at}
	}
	return results, nil
}

// Order is a row of seatgrid.orders.
type Order struct {
	Entry
	Status    Status
	Reason    Reason
	Place     int // means something only while queued
	CreatedAt time.Time
	ExpiresAt *time.Time
	// Detail is what Postgres said, if the reason is DatabaseRefused.
	Detail string
	// Settled is false in a head whose parts may not have followed it to its status.
	Settled bool
	// Tickets lacks any that another program has deleted.
	Tickets []SoldTicket
}

// Orders reads orders, each with its tickets at the same moment. An id without a row gives nil.
// It waits for any synchronous standbys to have what it read, so a failover cannot take an answer back.
func (s Store) Orders(ctx context.Context, ids []ID) ([]*Order, error) {
	orders := make([]*Order, len(ids))
	scanIntoOrders := func(row pgx.CollectableRow) (i int, err error) {
		o := new(Order)
		err = row.Scan(&i, &o.ID, &o.Fingerprint, &o.Request, (*[]byte)(&o.Documents), &o.Passengers, &o.Status, &o.Reason,
			&o.CreatedAt, &o.ExpiresAt, &o.Detail, &o.Settled, &o.Place, &o.Tickets)
		orders[i] = o
		return i, err
	}
	_, err := source.CollectReplicated(ctx, s.db, scanIntoOrders, `
		SELECT wanted.n - 1, o.id, fingerprint, request, documents, passengers, o.status, reason, created_at, expires_at, coalesce(detail, ''), settled,
		       greatest(1, turn - coalesce((SELECT orders FROM seatgrid.orders_out WHERE run_id = o.run_id), 0)),
		       (SELECT json_agg(sold ORDER BY passenger) FROM (
		            SELECT `+soldColumns+`, array_position(o.tickets, t.id) - 1 AS passenger
		            FROM seatgrid.tickets t WHERE t.id = ANY (o.tickets)) sold)
		FROM unnest($1::uuid[]) WITH ORDINALITY wanted (id, n), LATERAL (SELECT * FROM seatgrid.orders WHERE id = wanted.id OFFSET 0) o`,
		pgtype.FlatArray[ID](ids))
	if err != nil {
		return nil, s.db.Wrap(err)
	}
	return orders, nil
}

// Terms is what the operator has chosen for orders.
type Terms struct {
	// Hold is how long seats are held for payment.
	Hold time.Duration
	// Notify puts each change of status into the outbox.
	Notify bool
}

// MoveOrder takes an order and its held tickets to a status, and does nothing if the order's present
// status forbids it. A hold whose time is up expires instead. It returns the new status, or "" if nothing moved.
func (s Store) MoveOrder(ctx context.Context, id ID, to Status, why Reason, terms Terms) (moved Status, err error) {
	err = retryWhileLocked(ctx, func() error {
		return s.db.QueryRowReplicated(ctx, `SELECT seatgrid.move_order($1, $2, $3, $4, $5, seatgrid.clock_correction($6)) FROM `+briefLockWait,
			id, to, why, terms.Hold, terms.Notify, s.db.Clock.Now()).Scan(&moved)
	})
	return moved, s.db.Wrap(err)
}

// MarkSettled records that a head's parts have followed it to a status, if it still has that one.
func (s Store) MarkSettled(ctx context.Context, id ID, status Status) error {
	_, err := s.db.Pool.Exec(ctx, `UPDATE seatgrid.orders SET settled = true WHERE id = $1 AND status = $2 AND NOT settled`, id, status)
	return s.db.Wrap(err)
}

// Number rises with a source's appends, in the order of their commits. It is never below the
// time of the append in Unix microseconds, so it keeps rising after a restore from backup.
type Number int64

// LastOrderBefore returns the newest order that is older than age, or zero.
func (s Store) LastOrderBefore(ctx context.Context, age time.Duration) (number Number, err error) {
	err = s.db.Pool.QueryRow(ctx, `
		SELECT coalesce((SELECT number FROM seatgrid.orders WHERE created_at < now() - $1::interval ORDER BY number DESC LIMIT 1), 0)`, age).Scan(&number)
	return number, s.db.Wrap(err)
}

// EachOrderID visits the orders whose numbers are above *after, and advances *after past each one, so
// that a call after a failure resumes where this one stopped.
func (s Store) EachOrderID(ctx context.Context, after *Number, visit func(ID)) error {
	var (
		id     ID
		number Number
	)
	rows, _ := s.db.Pool.Query(ctx, `SELECT id, number FROM seatgrid.orders WHERE number > $1 ORDER BY number`, *after)
	_, err := pgx.ForEachRow(rows, []any{&id, &number}, func() error {
		visit(id)
		*after = number
		return nil
	})
	return s.db.Wrap(err)
}

func (s Store) orderIDs(ctx context.Context, sql string, args ...any) ([]ID, error) {
	rows, _ := s.db.Pool.Query(ctx, sql, args...)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[ID])
	return ids, s.db.Wrap(err)
}
