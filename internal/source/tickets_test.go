package source_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

func TestPostgresRefuses(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABCD 0")
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 2, 3))
	for sql, want := range map[string]string{
		testdb.Sale("G1", testdb.Day0, 1, 1, 4):         "seat_is_sold_once",
		testdb.Sale("G1", testdb.Day0, 1, 2, 3):         "seat_is_sold_once",
		testdb.Sale("G1", testdb.Day0, 5, 1, 2):         "no seat 5 of class 'second' in coach 3",
		testdb.Sale("G1", testdb.Day0, 0, 1, 2):         "no seat 0",
		testdb.Sale("G1", testdb.Day0, 2, 1, 5):         "its stops count from 1 to 4",
		testdb.Sale("G1", testdb.Day0, 2, 2, 2):         "no ride from stop 2 to stop 2",
		testdb.Sale("G1", testdb.Day0+3, 2, 1, 2):       "no run on 2024-03-04",
		`UPDATE seatgrid.tickets SET class = 'first'`:   "no seat 1 of class 'first' in coach 3",
		`UPDATE seatgrid.tickets SET trip_id = NULL`:    "has no run",
		`UPDATE seatgrid.tickets SET status = 'lost'`:   "status_is_known",
		`UPDATE seatgrid.runs SET stops = 2`:            "only the status",
		`UPDATE seatgrid.runs SET status = 'postponed'`: "status_is_open_or_cancelled",
		`DELETE FROM seatgrid.runs`:                     "only the status",
		`TRUNCATE seatgrid.runs CASCADE`:                "only the status",

		`INSERT INTO seatgrid.runs (trip_id, service_date) VALUES ('G9', '2024-03-01')`: "trip 'G9' has no run",
	} {
		err := r.Try(0, sql)
		require.ErrorContains(t, err, want, sql)
		assert.NotContains(t, err.Error(), "99010119800101001X")
		assert.NotContains(t, err.Error(), "王伟")
	}
}

func TestPostgresAccepts(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G0 AB 0")
	r.Exec(0, `UPDATE seatgrid.trips SET number = $1`, rail.MaxTripNo-1) // the largest run ids still tell neighbours apart
	r.Import(testdb.Day0, 3, "G1 ABCD 0")
	r.Exec(0, `CREATE ROLE clerk; GRANT USAGE ON SCHEMA seatgrid TO clerk; GRANT INSERT ON seatgrid.tickets TO clerk`)
	defer r.Exec(0, `DROP OWNED BY clerk; DROP ROLE clerk`)
	for _, sql := range []string{
		testdb.Sale("G1", testdb.Day0, 1, 2, 3),
		testdb.Sale("G1", testdb.Day0, 1, 1, 2),
		testdb.Sale("G1", testdb.Day0, 1, 3, 4),
		testdb.Sale("G1", testdb.Day0+1, 1, 1, 4),
		`SET LOCAL ROLE clerk;` + testdb.Sale("G1", testdb.Day0, 2, 1, 4),
		`SET LOCAL session_replication_role = replica;` + testdb.Sale("G1", testdb.Day0, 3, 1, 4),
		`UPDATE seatgrid.tickets SET status = 'refunded' WHERE seat = 3;` + testdb.Sale("G1", testdb.Day0, 3, 1, 4),
		`SET CONSTRAINTS ALL DEFERRED; UPDATE seatgrid.tickets SET seat = 3 WHERE id = 5; UPDATE seatgrid.tickets SET seat = 2 WHERE id = 7`,
		`UPDATE seatgrid.tickets SET seat_index = 0, run_id = 1`,
		`INSERT INTO seatgrid.runs (trip_id, service_date, status) VALUES ('G1', '2024-03-02', 'cancelled')
		 ON CONFLICT (trip_id, service_date) DO UPDATE SET status = excluded.status`,
	} {
		r.Exec(0, sql)
	}
	assert.Equal(t, []string{"6", "6", "6", "6", "8", "8", "7"}, r.Texts(0, `SELECT seat_index::text FROM seatgrid.tickets ORDER BY id`))
	assert.Equal(t, []string{"open", "cancelled", "open"}, r.Texts(0, `SELECT status FROM seatgrid.runs ORDER BY id`))
	assert.ElementsMatch(t, []string{"1 first 2", "2 second 4", "3 second 4"},
		r.Texts(0, `SELECT concat_ws(' ', coach, class, seats) FROM seatgrid.run_coaches WHERE service_date = $1`, testdb.Day0.UTC()))
}

func TestMisplaced(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABC 0")
	for seat := 1; seat <= 3; seat++ {
		r.Exec(0, testdb.Sale("G1", testdb.Day0, seat, 1, 3))
	}
	misplaced := func(mend bool) int64 {
		count, err := r.First().Misplaced(t.Context(), mend)
		require.NoError(t, err)
		return count
	}
	assert.Zero(t, misplaced(false))
	r.Exec(0, `ALTER TABLE seatgrid.tickets DISABLE TRIGGER place_ticket; UPDATE seatgrid.tickets SET seat = 3 - seat WHERE seat < 3`)
	assert.EqualValues(t, 2, misplaced(false))
	assert.EqualValues(t, 2, misplaced(true))
	assert.Zero(t, misplaced(false))
	assert.Equal(t, []string{"7", "6", "8"}, r.Texts(0, `SELECT seat_index::text FROM seatgrid.tickets ORDER BY id`))
}
