package store_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/store"
	"github.com/seatgrid/seatgrid/timetable"
)

func TestPostgresRefuses(t *testing.T) {
	r := newRailway(t, 1, "G1 ABCD 0")
	r.exec(0, sale("G1", day0, 1, 2, 3))
	for sql, want := range map[string]string{
		sale("G1", day0, 1, 1, 4):                       "seat_is_sold_once",
		sale("G1", day0, 1, 2, 3):                       "seat_is_sold_once",
		sale("G1", day0, 5, 1, 2):                       "no seat 5 of class 'second' in coach 3",
		sale("G1", day0, 0, 1, 2):                       "no seat 0",
		sale("G1", day0, 2, 1, 5):                       "its stops count from 1 to 4",
		sale("G1", day0, 2, 2, 2):                       "no ride from stop 2 to stop 2",
		sale("G1", day0+3, 2, 1, 2):                     "no run on 2024-03-04",
		`UPDATE seatgrid.tickets SET class = 'first'`:   "no seat 1 of class 'first' in coach 3",
		`UPDATE seatgrid.tickets SET trip_id = NULL`:    "has no run",
		`UPDATE seatgrid.tickets SET status = 'lost'`:   "status_is_known",
		`UPDATE seatgrid.runs SET stops = 2`:            "only the status",
		`UPDATE seatgrid.runs SET status = 'postponed'`: "status_is_open_or_cancelled",
		`DELETE FROM seatgrid.runs`:                     "only the status",
		`TRUNCATE seatgrid.runs CASCADE`:                "only the status",

		`INSERT INTO seatgrid.runs (trip_id, service_date) VALUES ('G9', '2024-03-01')`: "trip 'G9' has no run",
	} {
		err := r.try(0, sql)
		require.ErrorContains(t, err, want, sql)
		assert.NotContains(t, err.Error(), "99010119800101001X")
		assert.NotContains(t, err.Error(), "王伟")
	}
}

func TestPostgresAccepts(t *testing.T) {
	r := newRailway(t, 1, "G0 AB 0")
	r.exec(0, `UPDATE seatgrid.trips SET number = $1`, timetable.MaxTripNo-1) // the largest run ids still tell neighbours apart
	r.publish(day0, 3, "G1 ABCD 0")
	r.exec(0, `CREATE ROLE clerk; GRANT USAGE ON SCHEMA seatgrid TO clerk; GRANT INSERT ON seatgrid.tickets TO clerk`)
	defer r.exec(0, `DROP OWNED BY clerk; DROP ROLE clerk`)
	for _, sql := range []string{
		sale("G1", day0, 1, 2, 3),
		sale("G1", day0, 1, 1, 2),
		sale("G1", day0, 1, 3, 4),
		sale("G1", day0+1, 1, 1, 4),
		`SET LOCAL ROLE clerk;` + sale("G1", day0, 2, 1, 4),
		`SET LOCAL session_replication_role = replica;` + sale("G1", day0, 3, 1, 4),
		`UPDATE seatgrid.tickets SET status = 'refunded' WHERE seat = 3;` + sale("G1", day0, 3, 1, 4),
		`SET CONSTRAINTS ALL DEFERRED; UPDATE seatgrid.tickets SET seat = 3 WHERE id = 5; UPDATE seatgrid.tickets SET seat = 2 WHERE id = 7`,
		`UPDATE seatgrid.tickets SET seat_index = 0, run_id = 1`,
		`INSERT INTO seatgrid.runs (trip_id, service_date, status) VALUES ('G1', '2024-03-02', 'cancelled')
		 ON CONFLICT (trip_id, service_date) DO UPDATE SET status = excluded.status`,
	} {
		r.exec(0, sql)
	}
	assert.Equal(t, []string{"6", "6", "6", "6", "8", "8", "7"}, r.texts(0, `SELECT seat_index::text FROM seatgrid.tickets ORDER BY id`))
	assert.Equal(t, []string{"open", "cancelled", "open"}, r.texts(0, `SELECT status FROM seatgrid.runs ORDER BY id`))
	assert.ElementsMatch(t, []string{"1 first 2", "2 second 4", "3 second 4"},
		r.texts(0, `SELECT concat_ws(' ', coach, class, seats) FROM seatgrid.run_coaches WHERE service_date = $1`, day0.UTC()))
}

func TestMisplaced(t *testing.T) {
	r := newRailway(t, 1, "G1 ABC 0")
	for seat := 1; seat <= 3; seat++ {
		r.exec(0, sale("G1", day0, seat, 1, 3))
	}
	misplaced := func(mend bool) int64 {
		count, err := r.First().Misplaced(t.Context(), mend)
		require.NoError(t, err)
		return count
	}
	assert.Zero(t, misplaced(false))
	r.exec(0, `ALTER TABLE seatgrid.tickets DISABLE TRIGGER place_ticket; UPDATE seatgrid.tickets SET seat = 3 - seat WHERE seat < 3`)
	assert.EqualValues(t, 2, misplaced(false))
	assert.EqualValues(t, 2, misplaced(true))
	assert.Zero(t, misplaced(false))
	assert.Equal(t, []string{"7", "6", "8"}, r.texts(0, `SELECT seat_index::text FROM seatgrid.tickets ORDER BY id`))
}

func TestAdvance(t *testing.T) {
	r := newRailway(t, 1, "G1 ABC 0")
	key := r.DocumentKey()
	seen := timetable.Ticket{ID: 1, Run: timetable.NewRunID(1, day0), Seat: 6, From: 1, To: 3, Status: timetable.Paid,
		Document: key.Hash(timetable.Document{Type: "resident", Number: "990101 19800101 001x"})}
	advance := func(step store.Step, request string) store.Advanced {
		advanced, err := r.First().Advance(t.Context(), step, seen, &key, request)
		assert.NoError(t, err)
		return advanced
	}
	assert.False(t, advance(store.Enter, "").Found)
	r.exec(0, sale("G1", day0, 1, 1, 3))

	for _, change := range []string{`status = 'held'`, `status = 'refunded'`, `id_number = 'E1'`, `from_stop = 2`, `service_date = '2024-03-02'`} {
		r.exec(0, `UPDATE seatgrid.tickets SET `+change)
		got := advance(store.Enter, "")
		assert.True(t, got.Found && !got.OK, change)
		assert.NotEqual(t, seen, got.Ticket)
		assert.Equal(t, got.Ticket.Document == seen.Document, got.Name != "")
		r.exec(0, `UPDATE seatgrid.tickets SET status = 'paid', id_number = '99010119800101001X', from_stop = 1, service_date = '2024-03-01'`)
	}
	assert.False(t, advance(store.Exit, "").OK)
	collected := seen
	collected.Status = timetable.Collected
	assert.Equal(t, store.Advanced{OK: true, Found: true, Ticket: collected, Name: "王伟"}, advance(store.Collect, ""))
	assert.False(t, advance(store.Collect, "").OK)

	r.exec(0, `UPDATE seatgrid.runs SET status = 'cancelled'`)
	assert.Equal(t, store.Advanced{Found: true, RunCancelled: true, Ticket: collected, Name: "王伟"}, advance(store.Enter, ""))
	r.exec(0, `UPDATE seatgrid.runs SET status = 'open'`)

	var gates sync.WaitGroup
	var admitted, winner atomic.Int64
	for gate := range int64(16) {
		gates.Go(func() {
			if advance(store.Enter, fmt.Sprint(gate)).OK {
				admitted.Add(1)
				winner.Store(gate)
			}
		})
	}
	gates.Wait()
	assert.EqualValues(t, 1, admitted.Load())
	again := advance(store.Enter, fmt.Sprint(winner.Load()))
	assert.True(t, again.OK && again.Repeat)

	r.exec(0, `UPDATE seatgrid.runs SET status = 'cancelled'`)
	assert.True(t, advance(store.Exit, "out").OK)
	r.exec(0, `UPDATE seatgrid.tickets SET status = 'refunded'`)
	assert.False(t, advance(store.Exit, "out").OK)
}

func TestAdvanceLosesToARefundInFlight(t *testing.T) {
	r := newRailway(t, 1, "G1 ABC 0")
	r.exec(0, sale("G1", day0, 1, 1, 3))
	key := r.DocumentKey()
	seen := timetable.Ticket{ID: 1, Run: timetable.NewRunID(1, day0), From: 1, To: 3,
		Document: key.Hash(timetable.Document{Type: "resident", Number: "99010119800101001X"})}
	refund := r.begin("")
	_, err := refund.Exec(t.Context(), `UPDATE seatgrid.tickets SET status = 'refunded'`)
	require.NoError(t, err)
	var gate sync.WaitGroup
	gate.Go(func() {
		got, err := r.First().Advance(t.Context(), store.Enter, seen, &key, "")
		assert.NoError(t, err)
		assert.False(t, got.OK)
		assert.Equal(t, timetable.Refunded, got.Ticket.Status)
	})
	r.awaitWaiters(1)
	require.NoError(t, refund.Commit(t.Context()))
	gate.Wait()
}
