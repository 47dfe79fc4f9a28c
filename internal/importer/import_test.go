package importer_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

const cancelledRuns = `SELECT trip_id || ' ' || service_date FROM seatgrid.runs WHERE status = 'cancelled'`

func TestImportKeepsSoldRuns(t *testing.T) {
	r := testdb.NewRailway(t, 2, "G1 ABC 0", "G2 ABC 0", "G3 ABC 0", "G4 ABC 1")
	for _, trip := range []string{"G1", "G2", "G3"} {
		r.Exec(0, testdb.Sale(trip, testdb.Day0, 1, 1, 3))
	}
	r.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE trip_id = 'G2'`)
	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE service_date = '2024-03-02'`)
	const unchanged = `SELECT xmin::text FROM seatgrid.runs WHERE trip_id = 'G4'`
	before := r.Texts(1, unchanged)

	changed := []string{"G0 AB 1", "G1 ABDC 0", "G3 ABC 1", "G4 ABC 1"}
	kept := []importer.KeptRun{
		{TripID: "G1", Date: testdb.Day0, Reason: "the feed changes its stops"},
		{TripID: "G2", Date: testdb.Day0, Reason: "the feed no longer runs it that day", Withdrawn: true},
		{TripID: "G3", Date: testdb.Day0, Reason: "it would move to another database"},
	}
	window := importer.Window{First: testdb.Day0, Last: testdb.Day0 + 2, Days: 3}
	assert.Equal(t, &importer.Summary{Version: 2, Window: window, Runs: 12, Opened: 5, Reshaped: 2, Removed: 4, Kept: kept}, r.Import(testdb.Day0, 3, changed...))
	assert.Equal(t, &importer.Summary{Version: 3, Window: window, Runs: 12, Kept: kept}, r.Import(testdb.Day0, 3, changed...))
	assert.Equal(t, before, r.Texts(1, unchanged))
	assert.Equal(t, []string{"G1 2024-03-02"}, r.Texts(0, cancelledRuns))
	assert.Equal(t, []string{"G3 2024-03-02"}, r.Texts(1, cancelledRuns))
	r.Exec(1, testdb.Sale("G3", testdb.Day0+2, 1, 1, 3))

	replanned, err := importer.New(r.Cluster).Replan(t.Context(), testdb.PlanOf(t, 6))
	require.NoError(t, err)
	r.CheckRuns()
	assert.Contains(t, replanned.Kept, importer.KeptRun{TripID: "G3", Date: testdb.Day0 + 2, Reason: "the plan changes its seats"})

	old, err := importer.New(r.Cluster).Timetable(t.Context(), 1)
	require.NoError(t, err)
	was, _ := old.TripNo("G4")
	is, _ := r.Catalog().Timetable.TripNo("G4")
	assert.Equal(t, []rail.TripNo{4, 4}, []rail.TripNo{was, is})
	_, err = importer.New(r.Cluster).Timetable(t.Context(), 9)
	assert.ErrorContains(t, err, "no timetable version 9")
}

func TestSoldRunsOutsideTheWindow(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABC 0")
	r.Exec(0, testdb.Sale("G1", testdb.Day0+2, 1, 1, 3))
	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE service_date = '2024-03-02'`)
	assert.Len(t, r.Import(testdb.Day0, 1, "G1 AD 0").Kept, 1)
	r.Roll(testdb.Day0 + 1)
	r.Roll(testdb.Day0 + 2)
	assert.Equal(t, []string{"G1 2024-03-02"}, r.Texts(0, cancelledRuns))

	r.Import(testdb.Day0+50, 3, "G1 AD 0")
	assert.Empty(t, r.Import(testdb.Day0+50, 3, "G1 AD 0").Kept, "long over")
	assert.Len(t, r.Import(testdb.Day0, 3, "G1 AD 0").Kept, 1, "found again in an earlier version")
	assert.Equal(t, []string{"2", "2", "3"}, r.Texts(0, `SELECT stops::text FROM seatgrid.runs ORDER BY id`))
}

func TestImportAgainstSales(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) {
			ctx, r := t.Context(), testdb.NewRailway(t, 1, "G1 ABC 0")
			early, late, stale := r.Begin(level), r.Begin(level), r.Begin(level)
			_, err := early.Exec(ctx, testdb.Sale("G1", testdb.Day0+2, 1, 1, 3))
			require.NoError(t, err)
			_, err = stale.Exec(ctx, `SELECT FROM seatgrid.runs`)
			require.NoError(t, err)

			// The import locks the first two days and waits for the early sale. The late sale waits for the import.
			var group errgroup.Group
			var published *importer.Summary
			plan := testdb.PlanOf(t, 6)
			group.Go(func() (err error) {
				published, err = importer.New(r.Cluster).Replan(ctx, plan)
				return err
			})
			r.AwaitWaiters(1)
			finish := func(tx pgx.Tx, seat int) error {
				_, err := tx.Exec(ctx, testdb.Sale("G1", testdb.Day0, seat, 1, 3))
				if level == pgx.ReadCommitted && err == nil {
					return tx.Commit(ctx)
				} else if testdb.StateOf(err) == "40001" {
					return nil
				}
				return fmt.Errorf("sale of seat %d: %s", seat, testdb.StateOf(err))
			}
			group.Go(func() error { return finish(late, 1) })
			r.AwaitWaiters(2)
			require.NoError(t, early.Commit(ctx))
			require.NoError(t, group.Wait())
			require.NoError(t, finish(stale, 2))

			assert.Equal(t, []importer.KeptRun{{TripID: "G1", Date: testdb.Day0 + 2, Reason: "the plan changes its seats"}}, published.Kept)
			r.CheckRuns()
			misplaced, err := r.First().Misplaced(ctx, false)
			require.NoError(t, err)
			assert.Zero(t, misplaced)
		})
	}
}

// failEdition makes a source refuse the last write of an import, or, if deferred, its commit.
func failEdition(r testdb.Railway, source int, timing string) (mend func()) {
	r.Exec(source, `
		CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'disk full'; END $$;
		CREATE CONSTRAINT TRIGGER fail AFTER UPDATE ON seatgrid.edition INITIALLY `+timing+` FOR EACH ROW EXECUTE FUNCTION fail()`)
	return func() { r.Exec(source, `DROP FUNCTION fail CASCADE`) }
}

func TestFailedImports(t *testing.T) {
	ctx, r := t.Context(), testdb.NewRailway(t, 2, "G1 ABC 1")
	moved := testdb.Network(t, "G1 ABC 0")
	_, err := importer.New(r.Cluster).ImportTimetable(ctx, moved, testdb.Day0, 0, nil)
	assert.ErrorContains(t, err, "--days")
	_, err = importer.New(r.Cluster).ImportTimetable(ctx, testdb.Network(t, "G1 ABC 2"), testdb.Day0, 3, nil)
	assert.ErrorContains(t, err, "give every --db")

	mend := failEdition(r, 1, "IMMEDIATE")
	_, err = importer.New(r.Cluster).ImportTimetable(ctx, moved, testdb.Day0, 3, nil)
	require.ErrorContains(t, err, "disk full")
	assert.EqualValues(t, 1, r.Catalog().Version)
	r.CheckRuns()
	mend()

	mend = failEdition(r, 1, "DEFERRED")
	_, err = importer.New(r.Cluster).ImportTimetable(ctx, moved, testdb.Day0, 3, nil)
	require.ErrorContains(t, err, "has not reached every database")
	assert.ErrorContains(t, r.Try(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3)), "is moving", "only one source sells a run")
	r.Exec(1, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
	mend()

	r.Roll(testdb.Day0)
	assert.Equal(t, []string{"2024-03-01"}, r.Texts(1, `SELECT service_date::text FROM seatgrid.runs`))
	r.Exec(0, testdb.Sale("G1", testdb.Day0+1, 1, 1, 3))
}

func TestRoll(t *testing.T) {
	ctx, r := t.Context(), testdb.On(t, pgtest.Cluster(t, 2))
	_, err := importer.New(r.Cluster).Catalog(ctx, nil)
	require.ErrorIs(t, err, importer.ErrNoTimetable)
	require.NoError(t, importer.New(r.Cluster).Roll(ctx, nil, testdb.Noon(testdb.Day0)))

	const night = "K1 ABCDABCDABCDABCDABCD 1"
	assert.Equal(t, 7, r.Import(testdb.Day0, 3, "G1 ABC 0", night).Runs, "with last night's train")
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
	have := r.Catalog()
	r.Roll(testdb.Day0 - 5)
	r.Roll(testdb.Day0)
	same, err := importer.New(r.Cluster).Catalog(ctx, have)
	require.NoError(t, err)
	assert.Same(t, have, same)

	mend := failEdition(r, 1, "IMMEDIATE")
	require.ErrorContains(t, importer.New(r.Cluster).Roll(ctx, have, testdb.Noon(testdb.Day0+1)), "disk full")
	assert.Equal(t, have.Window, r.Catalog().Window)
	mend()

	var nodes errgroup.Group
	for range 4 {
		nodes.Go(func() error { return importer.New(r.Cluster).Roll(ctx, have, testdb.Noon(testdb.Day0+3)) })
	}
	require.NoError(t, nodes.Wait())
	r.Roll(testdb.Day0 + 3)
	moved, err := importer.New(r.Cluster).Catalog(ctx, have)
	require.NoError(t, err)
	assert.Equal(t, importer.Window{First: testdb.Day0, Last: testdb.Day0 + 5, Days: 3}, moved.Window)
	assert.Same(t, have.Timetable, moved.Timetable)

	r.Roll(testdb.Day0 + 7)
	assert.Equal(t, importer.Window{First: testdb.Day0 + 7, Last: testdb.Day0 + 9, Days: 3}, r.Catalog().Window)
	assert.Len(t, r.Texts(0, `SELECT status FROM seatgrid.tickets`), 1)
	past, err := importer.New(r.Cluster).CatalogAt(ctx, 1)
	require.NoError(t, err)
	assert.Equal(t, moved.Window, past.Window)
}
