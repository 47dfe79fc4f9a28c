package main

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// ordersAtOnce is how many are on their way to the queue.
const ordersAtOnce = 1000

// share runs workers side by side. Each takes orders from next until it gives nil.
func share(workers int, orders []order, work func(next func() *order)) {
	var taken atomic.Int64
	together(workers, func(int) {
		work(func() *order {
			if i := int(taken.Add(1)) - 1; i < len(orders) {
				return &orders[i]
			}
			return nil
		})
	})
}

// queue places every order, including those that a node would have refused as sold out.
func (s *sale) queue(service *booking.Service) func([]order) {
	return func(orders []order) {
		share(ordersAtOnce, orders, func(next func() *order) {
			for o := next(); o != nil; o = next() {
				must(service.Place(s.ctx, &o.Entry))
			}
		})
		s.drained()
	}
}

// stockBaseline gives the baseline a row to lock for each of the day's seats, with a bit for each leg that is sold.
func (s *sale) stockBaseline() {
	var runs []rail.RunID
	for _, trip := range s.trains {
		runs = append(runs, rail.NewRunID(trip.No, s.day))
	}
	s.exec(`
		CREATE TABLE IF NOT EXISTS seats (run_id bigint, seat_index smallint, coach smallint, seat smallint, sold bigint, PRIMARY KEY (run_id, seat_index))
		WITH (fillfactor = 50)`)
	s.exec(`
		INSERT INTO seats SELECT r.id, first_seat + seat - 1, coach, seat, 0
		FROM seatgrid.runs r JOIN seatgrid.coaches USING (consist_id), generate_series(1, seats) seat
		WHERE r.id = ANY ($1) AND class = $2 ORDER BY 1, 2`, runs, hotClass)
	s.exec(`ANALYZE seats`)
}

// baseline takes first fit in a transaction for each order: prepared statements, and two round trips.
// It writes the same rows of orders and tickets, but does not check for overlapping rides.
func (s *sale) baseline(connections int) func([]order) {
	return func(orders []order) {
		share(connections, orders, func(next func() *order) {
			conn := must(pgx.Connect(s.ctx, s.urls[0]))
			defer conn.Close(s.ctx)
			for o := next(); o != nil; o = next() {
				check(sellAlone(s.ctx, conn, o))
			}
		})
	}
}

func sellAlone(ctx context.Context, conn *pgx.Conn, o *order) error {
	leg, party := o.Legs[0], o.Documents.Len()
	legs := int64(1)<<(leg.To-1) - int64(1)<<(leg.From-1)
	var (
		find, write pgx.Batch
		seats       []rail.Seat
	)
	find.Queue(`BEGIN`)
	find.Queue(`SELECT seat_index FROM seats WHERE run_id = $1 AND sold & $2 = 0 ORDER BY seat_index LIMIT $3 FOR UPDATE SKIP LOCKED`, leg.Run, legs, party).
		Query(func(rows pgx.Rows) (err error) {
			seats, err = pgx.CollectRows(rows, pgx.RowTo[rail.Seat])
			return err
		})
	if err := conn.SendBatch(ctx, &find).Close(); err != nil {
		return err
	}
	status := orderdb.Held
	if len(seats) < party {
		status, seats = orderdb.Rejected, nil
	}
	write.Queue(`
		WITH taken AS (
			UPDATE seats SET sold = sold | $3 WHERE run_id = $1 AND seat_index = ANY ($2) RETURNING coach, seat, 3 * array_position($2, seat_index) AS p
		), sold AS (
			INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number, name)
			SELECT $4, $5, $6, coach, seat, $7, $8, 'held', ($9::text[])[p - 2], ($9::text[])[p - 1], ($9::text[])[p] FROM taken RETURNING id
		)
		INSERT INTO seatgrid.orders (id, number, run_id, turn, fingerprint, is_part, settled, status, expires_at, request, documents, passengers, tickets)
		VALUES ($10, 0, $1, 0, 0, false, true, $11, CASE WHEN $11 = 'held' THEN now() + interval '1 hour' END, $12, $13, $9, ARRAY(SELECT id FROM sold))`,
		leg.Run, seats, legs, o.trip.ID, leg.Run.Date().UTC(), hotClass, int(leg.From), int(leg.To), o.Passengers, o.ID, status, o.Request, []byte(o.Documents))
	write.Queue(`COMMIT`)
	return conn.SendBatch(ctx, &write).Close()
}
