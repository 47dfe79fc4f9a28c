package store_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/pgtest"
	"github.com/seatgrid/seatgrid/store"
	"github.com/seatgrid/seatgrid/timetable"
)

const cancelledRuns = `SELECT trip_id || ' ' || service_date FROM seatgrid.runs WHERE status = 'cancelled'`

func TestPublishKeepsSoldRuns(t *testing.T) {
	r := newRailway(t, 2, "G1 ABC 0", "G2 ABC 0", "G3 ABC 0", "G4 ABC 1")
	for _, trip := range []string{"G1", "G2", "G3"} {
		r.exec(0, sale(trip, day0, 1, 1, 3))
	}
	r.exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE trip_id = 'G2'`)
	r.exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE service_date = '2024-03-02'`)
	const unchanged = `SELECT xmin::text FROM seatgrid.runs WHERE trip_id = 'G4'`
	before := r.texts(1, unchanged)

	changed := []string{"G0 AB 1", "G1 ABDC 0", "G3 ABC 1", "G4 ABC 1"}
	kept := []store.KeptRun{
		{TripID: "G1", Date: day0, Reason: "the feed changes its stops"},
		{TripID: "G2", Date: day0, Reason: "the feed no longer runs it that day", Withdrawn: true},
		{TripID: "G3", Date: day0, Reason: "it would move to another database"},
	}
	window := store.Window{First: day0, Last: day0 + 2, Days: 3}
	assert.Equal(t, &store.Published{Version: 2, Window: window, Runs: 12, Opened: 5, Reshaped: 2, Removed: 4, Kept: kept}, r.publish(day0, 3, changed...))
	assert.Equal(t, &store.Published{Version: 3, Window: window, Runs: 12, Kept: kept}, r.publish(day0, 3, changed...))
	assert.Equal(t, before, r.texts(1, unchanged))
	assert.Equal(t, []string{"G1 2024-03-02"}, r.texts(0, cancelledRuns))
	assert.Equal(t, []string{"G3 2024-03-02"}, r.texts(1, cancelledRuns))
	r.exec(1, sale("G3", day0+2, 1, 1, 3))

	replanned, err := r.Replan(t.Context(), planOf(t, 6))
	require.NoError(t, err)
	r.checkRuns()
	assert.Contains(t, replanned.Kept, store.KeptRun{TripID: "G3", Date: day0 + 2, Reason: "the plan changes its seats"})

	old, err := r.Timetable(t.Context(), 1)
	require.NoError(t, err)
	was, _ := old.TripNo("G4")
	is, _ := r.catalog().Timetable.TripNo("G4")
	assert.Equal(t, []timetable.TripNo{4, 4}, []timetable.TripNo{was, is})
	_, err = r.Timetable(t.Context(), 9)
	assert.ErrorContains(t, err, "no timetable version 9")
}

func TestSoldRunsOutsideTheWindow(t *testing.T) {
	r := newRailway(t, 1, "G1 ABC 0")
	r.exec(0, sale("G1", day0+2, 1, 1, 3))
	r.exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE service_date = '2024-03-02'`)
	assert.Len(t, r.publish(day0, 1, "G1 AD 0").Kept, 1)
	r.roll(day0 + 1)
	r.roll(day0 + 2)
	assert.Equal(t, []string{"G1 2024-03-02"}, r.texts(0, cancelledRuns))

	r.publish(day0+50, 3, "G1 AD 0")
	assert.Empty(t, r.publish(day0+50, 3, "G1 AD 0").Kept, "long over")
	assert.Len(t, r.publish(day0, 3, "G1 AD 0").Kept, 1, "found again in an earlier version")
	assert.Equal(t, []string{"2", "2", "3"}, r.texts(0, `SELECT stops::text FROM seatgrid.runs ORDER BY id`))
}

func TestPublishAgainstSales(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) {
			ctx, r := t.Context(), newRailway(t, 1, "G1 ABC 0")
			early, late, stale := r.begin(level), r.begin(level), r.begin(level)
			_, err := early.Exec(ctx, sale("G1", day0+2, 1, 1, 3))
			require.NoError(t, err)
			_, err = stale.Exec(ctx, `SELECT FROM seatgrid.runs`)
			require.NoError(t, err)

			// The import locks the first two days and waits for the early sale. The late sale waits for the import.
			var group errgroup.Group
			var published *store.Published
			plan := planOf(t, 6)
			group.Go(func() (err error) {
				published, err = r.Replan(ctx, plan)
				return err
			})
			r.awaitWaiters(1)
			finish := func(tx pgx.Tx, seat int) error {
				_, err := tx.Exec(ctx, sale("G1", day0, seat, 1, 3))
				if level == pgx.ReadCommitted && err == nil {
					return tx.Commit(ctx)
				} else if stateOf(err) == "40001" {
					return nil
				}
				return fmt.Errorf("sale of seat %d: %s", seat, stateOf(err))
			}
			group.Go(func() error { return finish(late, 1) })
			r.awaitWaiters(2)
			require.NoError(t, early.Commit(ctx))
			require.NoError(t, group.Wait())
			require.NoError(t, finish(stale, 2))

			assert.Equal(t, []store.KeptRun{{TripID: "G1", Date: day0 + 2, Reason: "the plan changes its seats"}}, published.Kept)
			r.checkRuns()
			misplaced, err := r.First().Misplaced(ctx, false)
			require.NoError(t, err)
			assert.Zero(t, misplaced)
		})
	}
}

// failEdition makes a source refuse the last write of an import, or, if deferred, its commit.
func failEdition(r railway, source int, timing string) (mend func()) {
	r.exec(source, `
		CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'disk full'; END $$;
		CREATE CONSTRAINT TRIGGER fail AFTER UPDATE ON seatgrid.edition INITIALLY `+timing+` FOR EACH ROW EXECUTE FUNCTION fail()`)
	return func() { r.exec(source, `DROP FUNCTION fail CASCADE`) }
}

func TestFailedImports(t *testing.T) {
	ctx, r := t.Context(), newRailway(t, 2, "G1 ABC 1")
	moved := network(t, "G1 ABC 0")
	_, err := r.Publish(ctx, moved, day0, 0, nil)
	assert.ErrorContains(t, err, "--days")
	_, err = r.Publish(ctx, network(t, "G1 ABC 2"), day0, 3, nil)
	assert.ErrorContains(t, err, "give every --db")

	mend := failEdition(r, 1, "IMMEDIATE")
	_, err = r.Publish(ctx, moved, day0, 3, nil)
	require.ErrorContains(t, err, "disk full")
	assert.EqualValues(t, 1, r.catalog().Version)
	r.checkRuns()
	mend()

	mend = failEdition(r, 1, "DEFERRED")
	_, err = r.Publish(ctx, moved, day0, 3, nil)
	require.ErrorContains(t, err, "has not reached every database")
	assert.ErrorContains(t, r.try(0, sale("G1", day0, 1, 1, 3)), "is moving", "only one source sells a run")
	r.exec(1, sale("G1", day0, 1, 1, 3))
	mend()

	r.roll(day0)
	assert.Equal(t, []string{"2024-03-01"}, r.texts(1, `SELECT service_date::text FROM seatgrid.runs`))
	r.exec(0, sale("G1", day0+1, 1, 1, 3))
}

func TestRoll(t *testing.T) {
	ctx, r := t.Context(), railway{pgtest.Cluster(t, 2), t}
	_, err := r.Catalog(ctx, nil)
	require.ErrorIs(t, err, store.ErrNoTimetable)
	require.NoError(t, r.Roll(ctx, nil, noon(day0)))

	const night = "K1 ABCDABCDABCDABCDABCD 1"
	assert.Equal(t, 7, r.publish(day0, 3, "G1 ABC 0", night).Runs, "with last night's train")
	r.exec(0, sale("G1", day0, 1, 1, 3))
	have := r.catalog()
	r.roll(day0 - 5)
	r.roll(day0)
	same, err := r.Catalog(ctx, have)
	require.NoError(t, err)
	assert.Same(t, have, same)

	mend := failEdition(r, 1, "IMMEDIATE")
	require.ErrorContains(t, r.Roll(ctx, have, noon(day0+1)), "disk full")
	assert.Equal(t, have.Window, r.catalog().Window)
	mend()

	var nodes errgroup.Group
	for range 4 {
		nodes.Go(func() error { return r.Roll(ctx, have, noon(day0+3)) })
	}
	require.NoError(t, nodes.Wait())
	r.roll(day0 + 3)
	moved, err := r.Catalog(ctx, have)
	require.NoError(t, err)
	assert.Equal(t, store.Window{First: day0, Last: day0 + 5, Days: 3}, moved.Window)
	assert.Same(t, have.Timetable, moved.Timetable)

	r.roll(day0 + 7)
	assert.Equal(t, store.Window{First: day0 + 7, Last: day0 + 9, Days: 3}, r.catalog().Window)
	assert.Len(t, r.texts(0, `SELECT status FROM seatgrid.tickets`), 1)
	past, err := r.CatalogAt(ctx, 1)
	require.NoError(t, err)
	assert.Equal(t, moved.Window, past.Window)
}
