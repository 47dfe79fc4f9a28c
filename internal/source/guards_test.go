package source_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

const (
	asReplica          = `SET LOCAL session_replication_role = replica;`
	exclusionViolation = "23P01"
)

func TestTheReplicaRoleIsRefusedToo(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABCD 0")
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 2, 3))
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 2, 1, 4))
	for sql, want := range map[string]string{
		testdb.Sale("G1", testdb.Day0, 1, 1, 4): exclusionViolation,
		`UPDATE seatgrid.tickets SET seat = 1`:  exclusionViolation,
		`UPDATE seatgrid.tickets SET status = 'refunded';` + testdb.Sale("G1", testdb.Day0, 1, 1, 4) + `; UPDATE seatgrid.tickets SET status = 'paid'`: exclusionViolation,

		`DELETE FROM seatgrid.runs`:             "23001",
		`UPDATE seatgrid.runs SET stops = 2`:    "23001",
		`TRUNCATE seatgrid.runs CASCADE`:        "23001",
		`DELETE FROM seatgrid.edition`:          "23001",
		`TRUNCATE seatgrid.shapes`:              "23001",
		`UPDATE seatgrid.coaches SET seats = 9`: "23001",
	} {
		assert.Equal(t, want, testdb.StateOf(r.Try(0, asReplica+sql)), sql)
	}
	r.Exec(0, asReplica+testdb.Sale("G1", testdb.Day0, 1, 3, 4))
	r.Exec(0, asReplica+`SET CONSTRAINTS ALL DEFERRED;
		UPDATE seatgrid.tickets SET seat = 2 WHERE seat = 1; UPDATE seatgrid.tickets SET seat = 1 WHERE id = 2`)

	for seat, roles := range map[int][2]string{3: {"", asReplica}, 4: {asReplica, ""}} {
		first := r.Begin("")
		_, err := first.Exec(t.Context(), roles[0]+testdb.Sale("G1", testdb.Day0, seat, 1, 3))
		require.NoError(t, err)
		var second sync.WaitGroup
		second.Go(func() {
			assert.Equal(t, exclusionViolation, testdb.StateOf(r.Try(0, roles[1]+testdb.Sale("G1", testdb.Day0, seat, 2, 4))))
		})
		r.AwaitWaiters(1)
		require.NoError(t, first.Commit(t.Context()))
		second.Wait()
	}
}

func TestEveryPartitionRefusesADoubleSale(t *testing.T) {
	for name, partitions := range map[string][2]string{
		"one added after migrate": {`RANGE (service_date)`, `CREATE TABLE seatgrid.added PARTITION OF seatgrid.tickets DEFAULT`},
		"a run's tickets in two": {`LIST (from_stop);
			CREATE TABLE seatgrid.one PARTITION OF seatgrid.tickets FOR VALUES IN (1);
			CREATE TABLE seatgrid.rest PARTITION OF seatgrid.tickets DEFAULT`, `SELECT`},
	} {
		r := testdb.NewRailway(t, 1, "G1 ABCD 0")
		r.Exec(0, `ALTER TABLE seatgrid.tickets RENAME TO old;
			CREATE TABLE seatgrid.tickets (LIKE seatgrid.old INCLUDING DEFAULTS) PARTITION BY `+partitions[0]+`; DROP TABLE seatgrid.old`)
		require.NoError(t, source.Migrate(t.Context(), pgtest.URLs(r.Cluster)))
		r.Exec(0, partitions[1])
		r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
		assert.Equal(t, exclusionViolation, testdb.StateOf(r.Try(0, testdb.Sale("G1", testdb.Day0, 1, 2, 4))), name)
		r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 3, 4))
	}
}

func TestMigrateGoesOnPastOverlaps(t *testing.T) {
	const rules = `SELECT conname::text FROM pg_constraint WHERE contype = 'x'`
	const standIn = `SELECT tgenabled::text FROM pg_trigger WHERE tgname = 'refuse_overlap'`
	r := testdb.NewRailway(t, 1, "G1 ABCD 0")
	r.Exec(0, `ALTER TABLE seatgrid.tickets DROP CONSTRAINT seat_is_sold_once`)
	for _, ride := range [][2]int{{1, 4}, {2, 3}, {3, 4}} {
		r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, ride[0], ride[1]))
	}
	require.NoError(t, source.Migrate(t.Context(), pgtest.URLs(r.Cluster)))
	assert.Empty(t, r.Texts(0, rules))
	assert.Equal(t, exclusionViolation, testdb.StateOf(r.Try(0, testdb.Sale("G1", testdb.Day0, 1, 1, 2))))
	r.Exec(0, `UPDATE seatgrid.tickets SET status = 'entered'`)

	overlaps, err := r.First().Overlaps(t.Context(), []rail.RunID{rail.NewRunID(1, testdb.Day0)}, 1)
	require.NoError(t, err)
	assert.Equal(t, 2, overlaps.Count)
	require.Len(t, overlaps.First, 1)
	assert.Contains(t, overlaps.First[0].String(), "tickets 1 and 2 ")

	r.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = 1`)
	require.NoError(t, source.Migrate(t.Context(), pgtest.URLs(r.Cluster)))
	assert.Equal(t, []string{"seat_is_sold_once"}, r.Texts(0, rules))
	assert.Equal(t, []string{"R"}, r.Texts(0, standIn), "ordinary sales no longer pay for the slower check")
}

func TestATicketThatCannotBePlacedHoldsUpNoOther(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABC 0")
	for seat := 1; seat <= 3; seat++ {
		r.Exec(0, testdb.Sale("G1", testdb.Day0, seat, 1, 3))
	}
	r.Exec(0, `ALTER TABLE seatgrid.tickets DISABLE TRIGGER place_ticket; UPDATE seatgrid.tickets SET seat = 99 WHERE id = 3`)
	r.Exec(0, `UPDATE seatgrid.tickets SET seat = 2, coach = 2 WHERE id < 3`)
	placed, err := r.First().Misplaced(t.Context(), true)
	require.NoError(t, err)
	assert.EqualValues(t, 1, placed)
	require.NoError(t, r.First().CheckPlaces(t.Context()))
	unplaced, err := r.First().Unplaced(t.Context(), 10)
	require.NoError(t, err)
	require.Len(t, unplaced.First, 2)
	assert.Contains(t, unplaced.First[0].String(), "ticket 2 has a run_id or seat_index")
	assert.Contains(t, unplaced.First[1].String(), "ticket 3 names a seat or stop that its run lacks")
}

func TestTicketsThatOverlapUnderTheRuleCanStillBeUsed(t *testing.T) {
	const enter = `UPDATE seatgrid.tickets SET status = 'entered'`
	for name, use := range map[string]func(r testdb.Railway){
		"at a gate": func(r testdb.Railway) {
			tag, err := r.First().ExecReplicated(t.Context(), enter)
			require.NoError(t, err)
			assert.EqualValues(t, 2, tag.RowsAffected())
		},
		"by an import that renames their trip": func(r testdb.Railway) {
			tt := testdb.Network(t, "G1 ABCD 0")
			tt.Trips[0].ID = "renamed"
			_, err := importer.New(r.Cluster).ImportTimetable(t.Context(), tt, testdb.Day0, 3, nil)
			require.NoError(t, err)
			assert.Equal(t, []string{"renamed"}, r.Texts(0, `SELECT DISTINCT trip_id FROM seatgrid.tickets`))
		},
	} {
		r := testdb.NewRailway(t, 1, "G1 ABCD 0")
		// With an index on trip_id, a rename too makes Postgres check the rule again.
		r.Exec(0, `CREATE INDEX ON seatgrid.tickets (trip_id); ALTER TABLE seatgrid.tickets DISABLE TRIGGER refuse_overlap`)
		r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
		r.Exec(0, asReplica+testdb.Sale("G1", testdb.Day0, 1, 2, 4))
		require.Equal(t, exclusionViolation, testdb.StateOf(r.Try(0, enter)), name)

		use(r)
		trip := r.Texts(0, `SELECT DISTINCT trip_id FROM seatgrid.tickets`)[0]
		assert.Equal(t, exclusionViolation, testdb.StateOf(r.Try(0, testdb.Sale(trip, testdb.Day0, 1, 1, 2))), name)
	}
}

func TestAnotherExclusionConstraintIsLeftAlone(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABCD 0")
	r.Exec(0, `ALTER TABLE seatgrid.tickets ADD EXCLUDE (id_number WITH =) WHERE (status = 'entered')`)
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 2, 1, 3))
	_, err := r.First().ExecReplicated(t.Context(), `UPDATE seatgrid.tickets SET status = 'entered'`)
	assert.Equal(t, exclusionViolation, testdb.StateOf(err))
}

func TestOnlyAWriterOfTicketsMaySuspendTheRule(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABCD 0")
	for privileges, want := range map[string]bool{"SELECT": false, "SELECT, UPDATE": true} {
		tx := r.Begin("") // rolling back removes the role
		_, err := tx.Exec(t.Context(), `CREATE ROLE not_the_owner; GRANT USAGE ON SCHEMA seatgrid TO not_the_owner;
			GRANT `+privileges+` ON seatgrid.tickets TO not_the_owner; SET LOCAL SESSION AUTHORIZATION not_the_owner`)
		require.NoError(t, err)
		var suspended bool
		err = tx.QueryRow(t.Context(), `SELECT seatgrid.suspend_seat_rule('seatgrid.tickets', 'seat_is_sold_once')`).Scan(&suspended)
		require.NoError(t, err)
		assert.Equal(t, want, suspended, privileges)
		require.NoError(t, tx.Rollback(t.Context()))
	}
}
