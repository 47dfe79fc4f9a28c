package orderdb

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// OrderID names a row of seatgrid.orders. Its first byte is the row's source. Its last is zero,
// except in a part, where it holds the head's source and the leg.
type OrderID [16]byte

// Source returns where the row lives.
func (id OrderID) Source() rail.Source { return rail.Source(id[0]) }

// In returns the id that the same request has in another source.
func (id OrderID) In(source rail.Source) OrderID {
	id[0] = byte(source)
	return id
}

// Part returns the id of a head's part for a leg, counted from 0.
func (id OrderID) Part(leg int, source rail.Source) OrderID {
	id[15] = id[0]<<4 | byte(leg+1)
	return id.In(source)
}

// IsPart reports whether the row is one leg of another.
func (id OrderID) IsPart() bool { return id[15] != 0 }

// Head is the inverse of Part.
func (id OrderID) Head() OrderID {
	id[0], id[15] = id[15]>>4, 0
	return id
}

func (id OrderID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText writes the id as callers see it.
func (id OrderID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads what MarshalText writes.
func (id *OrderID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return errors.New("an order's id has 32 hexadecimal digits")
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// UUIDValue lets pgx write the id.
func (id OrderID) UUIDValue() (pgtype.UUID, error) { return pgtype.UUID{Bytes: id, Valid: true}, nil }

// ScanUUID lets pgx read the id.
func (id *OrderID) ScanUUID(v pgtype.UUID) error {
	*id = v.Bytes
	return nil
}

// OrderStatus is an order's state.
type OrderStatus string

// The last four are final.
const (
	OrderQueued     OrderStatus = "queued"
	OrderWaitlisted OrderStatus = "waitlisted"
	OrderHeld       OrderStatus = "held"
	OrderPaid       OrderStatus = "paid"
	OrderRejected   OrderStatus = "rejected"
	OrderCancelled  OrderStatus = "cancelled"
	OrderExpired    OrderStatus = "expired"
)

// Reason says why the railway refused or ended an order.
type Reason string

// The reasons are part of the API.
const (
	SoldOut          Reason = "sold_out"
	OverlappingRide  Reason = "overlapping_ride"
	TrainCancelled   Reason = "train_cancelled"
	Departed         Reason = "departed"
	NotOnSale        Reason = "not_on_sale"
	TimetableChanged Reason = "timetable_changed"
	WaitlistClosed   Reason = "waitlist_closed"
	WaitlistFull     Reason = "waitlist_full"
	TicketGone       Reason = "ticket_gone"
)

// Wish is the kind of seat that a passenger would like, or empty.
type Wish string

// Leg is one ride of an order.
type Leg struct {
	Run    rail.RunID  `json:"run"`
	Source rail.Source `json:"source,omitempty"`
	From   rail.Stop   `json:"from"`
	To     rail.Stop   `json:"to"`
	Class  string      `json:"class"`
	// Stations is a digest of the two stations, which an import could move to other stops.
	Stations uint32 `json:"stations"`
}

// Request is what an order asks for.
type Request struct {
	Legs     []Leg          `json:"legs"`
	Wishes   []Wish         `json:"wishes,omitempty"` // by passenger, if anybody has one
	Waitlist bool           `json:"waitlist,omitempty"`
	Replaces *rail.TicketID `json:"replaces,omitempty"`
}

// Documents is the hashes of a party's documents, end to end.
type Documents []byte

const hashBytes = len(rail.DocumentHash{})

// Len returns the size of the party.
func (d Documents) Len() int { return len(d) / hashBytes }

// At returns one passenger's hash.
func (d Documents) At(i int) rail.DocumentHash { return rail.DocumentHash(d[i*hashBytes:]) }

// Entry is an order as it joins a queue.
type Entry struct {
	ID          OrderID
	Fingerprint int64
	Request
	Documents Documents
	// Passengers is the id_type, id_number and name of each in turn, without control characters.
	Passengers []string
}

// IsHead reports whether the order's legs are rows of their own.
func (e *Entry) IsHead() bool { return !e.ID.IsPart() && (len(e.Legs) > 1 || e.Replaces != nil) }

// Appended is what became of an entry. With neither field set, its queue was full.
type Appended struct {
	Place  int
	Repeat bool
	At     time.Time
}

// AppendOrders queues entries in one commit. A queue takes up to most.
func (s Store) AppendOrders(ctx context.Context, entries []*Entry, most int) ([]Appended, error) {
	n := len(entries)
	var (
		ids, runs, fingerprints = make([]OrderID, 0, n), make([]int64, 0, n), make([]int64, 0, n)
		requests, people        = make([]string, 0, n), make([]string, 0, n)
		parts, hashes           = make([]bool, 0, n), make([][]byte, 0, n)
		sent, seen              = make([]int, 0, n), make(map[OrderID]bool, n)
		results                 = make([]Appended, n)
	)
	for i, e := range entries {
		if results[i].Repeat = true; seen[e.ID] {
			continue
		}
		request, err := json.Marshal(&e.Request)
		if err != nil {
			return nil, err
		}
		run := e.Legs[0].Run
		if e.IsHead() {
			run = 0
		}
		seen[e.ID], sent = true, append(sent, i)
		ids, runs, fingerprints = append(ids, e.ID), append(runs, int64(run)), append(fingerprints, e.Fingerprint)
		requests, people = append(requests, string(request)), append(people, strings.Join(e.Passengers, "\x1f"))
		parts, hashes = append(parts, e.ID.IsPart()), append(hashes, e.Documents)
	}
	var (
		indexes, places []int32
		at              time.Time
	)
	if err := s.db.QueryRowReplicated(ctx, `SELECT indexes, places, now() FROM seatgrid.append_orders($1, $2, $3, $4, $5, $6, $7, $8)`,
		pgtype.FlatArray[OrderID](ids), runs, fingerprints, parts, requests, pgtype.FlatArray[[]byte](hashes), people, most).Scan(&indexes, &places, &at); err != nil {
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
	Status    OrderStatus
	Reason    Reason
	Place     int // means something only while queued
	CreatedAt time.Time
	ExpiresAt *time.Time
	Settled   bool
	// Tickets lacks any that another program has deleted.
	Tickets []SoldTicket
}

// Orders reads orders, each with its tickets at the same moment. Where there is none it gives nil.
// It returns nothing that the synchronous standbys lack.
func (s Store) Orders(ctx context.Context, ids []OrderID) ([]*Order, error) {
	orders := make([]*Order, len(ids))
	place := func(row pgx.CollectableRow) (i int, err error) {
		o := new(Order)
		err = row.Scan(&i, &o.ID, &o.Fingerprint, &o.Request, (*[]byte)(&o.Documents), &o.Passengers, &o.Status, &o.Reason,
			&o.CreatedAt, &o.ExpiresAt, &o.Settled, &o.Place, &o.Tickets)
		orders[i] = o
		return i, err
	}
	_, err := source.CollectReplicated(ctx, s.db, place, `
		SELECT wanted.n - 1, o.id, fingerprint, request, documents, passengers, o.status, reason, created_at, expires_at, settled,
		       greatest(1, turn - coalesce((SELECT orders FROM seatgrid.orders_out WHERE run_id = o.run_id), 0)),
		       (SELECT json_agg(sold ORDER BY passenger) FROM (
		            SELECT `+soldColumns+`, array_position(o.tickets, t.id) - 1 AS passenger
		            FROM seatgrid.tickets t WHERE t.id = ANY (o.tickets)) sold)
		FROM unnest($1::uuid[]) WITH ORDINALITY wanted (id, n), LATERAL (SELECT * FROM seatgrid.orders WHERE id = wanted.id OFFSET 0) o`,
		pgtype.FlatArray[OrderID](ids))
	if err != nil {
		return nil, s.db.Wrap(err)
	}
	return orders, nil
}

// Terms is what the operator has chosen for orders.
type Terms struct {
	Hold time.Duration
	// Notify puts each change of status into the outbox.
	Notify bool
}

// MoveOrder takes an order and its held tickets to a status, and does nothing if the order's own
// forbids it. A hold whose time is up expires instead. It returns the new status, or none.
func (s Store) MoveOrder(ctx context.Context, id OrderID, to OrderStatus, why Reason, terms Terms) (moved OrderStatus, err error) {
	err = s.db.QueryRowReplicated(ctx, `SELECT seatgrid.move_order($1, $2, $3, $4, $5, seatgrid.clock_correction($6))`,
		id, to, why, terms.Hold, terms.Notify, s.db.Clock.Now()).Scan(&moved)
	return moved, s.db.Wrap(err)
}

// MarkSettled records that a head's parts have followed it to a status, if it still has that one.
func (s Store) MarkSettled(ctx context.Context, id OrderID, status OrderStatus) error {
	_, err := s.db.Pool.Exec(ctx, `UPDATE seatgrid.orders SET settled = true WHERE id = $1 AND status = $2 AND NOT settled`, id, status)
	return s.db.Wrap(err)
}

// Number rises with a source's appends, in the order of their commits.
type Number int64

// LastOrderBefore returns the newest order that is older than age, or zero.
func (s Store) LastOrderBefore(ctx context.Context, age time.Duration) (number Number, err error) {
	err = s.db.Pool.QueryRow(ctx, `
		SELECT coalesce((SELECT number FROM seatgrid.orders WHERE created_at < now() - $1::interval ORDER BY number DESC LIMIT 1), 0)`, age).Scan(&number)
	return number, s.db.Wrap(err)
}

// EachOrderID visits the orders that follow a number, and moves it along.
func (s Store) EachOrderID(ctx context.Context, after *Number, visit func(OrderID)) error {
	var (
		id     OrderID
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

func (s Store) orderIDs(ctx context.Context, sql string, args ...any) ([]OrderID, error) {
	rows, _ := s.db.Pool.Query(ctx, sql, args...)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[OrderID])
	return ids, s.db.Wrap(err)
}
