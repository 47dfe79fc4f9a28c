package reseat_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/reseat"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	day     = 1 // counted from testdb.Day0
	tickets = `SELECT concat_ws(' ', status, coach || '/' || seat, from_stop || '-' || to_stop) FROM seatgrid.tickets ORDER BY id`
)

// network has one train, G1, which calls at the stations and has the named consist.
func network(t testing.TB, stations, consist string) *timetable.Timetable {
	t.Helper()
	salesPlan, err := plan.Parse("plan.yaml", []byte(`
consists:
  long: [{coaches: [1], class: first, seats: 2}, {coaches: [2, 3], class: second, seats: 2}]
  short: [{coaches: [1], class: first, seats: 1}, {coaches: [2], class: second, seats: 2}]
  full: [{coaches: [1-12], class: second, seats: 100, row: "ABC DF"}]
  other: [{coaches: [21-32], class: second, seats: 100, row: "ABC DF"}]
trains: [{match: "*", consist: `+consist+`}]`))
	require.NoError(t, err)
	return testfeed.Timetable(t, testdb.Day0, salesPlan, 1, "G1 G1 "+stations+" 08:00")
}

func importNetwork(t testing.TB, im importer.Importer, stations, consist string) *importer.Summary {
	t.Helper()
	summary, err := im.ImportTimetable(t.Context(), network(t, stations, consist), testdb.Day0, 3, nil)
	require.NoError(t, err)
	return summary
}

// swap gives G1 another consist for a day, and reseats it.
func swap(ctx context.Context, im importer.Importer, consist string) (moves rail.Reseating, err error) {
	run := rail.NewRunID(1, testdb.Day0+day)
	err = im.SwapConsist(ctx, importer.Swap{Run: run, Consist: consist, After: func(ctx context.Context, tx pgx.Tx, tt *timetable.Timetable) (err error) {
		trip, _ := tt.Run(run)
		moves, err = reseat.Run(ctx, tx, run, trip.Consist)
		return err
	}})
	return moves, err
}

// soldRailway has sold both seats of coach 3, from A to B and from A to C, and then one of coach 2 from A to C.
func soldRailway(t *testing.T) (testdb.Railway, importer.Importer) {
	r := testdb.On(t, pgtest.Cluster(t, 1))
	im := importer.New(r.Cluster)
	importNetwork(t, im, "ABC", "long")
	r.Exec(0, testdb.Sale("G1", testdb.Day0+day, 1, 1, 2))
	r.Exec(0, testdb.Sale("G1", testdb.Day0+day, 2, 1, 3))
	r.Exec(0, `INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop) VALUES ('G1', $1, 'second', 2, 1, 1, 3)`,
		(testdb.Day0 + day).UTC())
	return r, im
}

func requireInPlace(t *testing.T, r testdb.Railway) {
	t.Helper()
	r.CheckRuns()
	misplaced, err := r.First().Misplaced(t.Context(), false)
	require.NoError(t, err)
	require.Zero(t, misplaced)
}

func TestSwapSurvivesImportsUntilItIsUndone(t *testing.T) {
	t.Parallel()
	r, im := soldRailway(t)
	sold := r.Texts(0, tickets)
	want := rail.Reseating{Reseated: []rail.TicketID{2}, Displaced: []rail.TicketID{1}}

	_, err := swap(t.Context(), im, "tiny")
	require.ErrorIs(t, err, importer.ErrNoConsist)
	moves, err := swap(t.Context(), im.DryRun(), "short")
	require.NoError(t, err)
	assert.Equal(t, want, moves)
	assert.Equal(t, sold, r.Texts(0, tickets))

	moves, err = swap(t.Context(), im, "Short")
	require.NoError(t, err)
	assert.Equal(t, want, moves)
	swapped := []string{"displaced 3/1 1-2", "paid 2/2 1-3", "paid 2/1 1-3"}
	assert.Equal(t, swapped, r.Texts(0, tickets))
	requireInPlace(t, r)
	assert.Equal(t, pgerrcode.CheckViolation, testdb.StateOf(r.Try(0, `UPDATE seatgrid.tickets SET status = 'paid' WHERE id = 1`)))

	summary := importNetwork(t, im.Reseating(reseat.Run), "ABC", "long")
	assert.Empty(t, summary.Kept)
	assert.Equal(t, swapped, r.Texts(0, tickets))
	assert.Equal(t, []string{"{2,4}", "{1,2}", "{2,4}"}, r.Texts(0, `SELECT class_seats::text FROM seatgrid.runs ORDER BY id`))

	_, err = swap(t.Context(), im, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"paid 3/1 1-2", "paid 2/2 1-3", "paid 2/1 1-3"}, r.Texts(0, tickets))
	assert.Zero(t, importNetwork(t, im, "ABC", "long").Reshaped)
	requireInPlace(t, r)
}

func TestSwapWaitsForASaleAndMovesItsTicket(t *testing.T) {
	t.Parallel()
	r, im := soldRailway(t)
	sale := r.Begin(pgx.ReadCommitted)
	_, err := sale.Exec(t.Context(), testdb.Sale("G1", testdb.Day0+day, 1, 2, 3))
	require.NoError(t, err)
	done := make(chan error)
	go func() {
		_, err := swap(t.Context(), im, "short")
		done <- err
	}()
	r.AwaitWaiters(1)
	require.NoError(t, sale.Commit(t.Context()))
	require.NoError(t, <-done)
	assert.Equal(t, []string{"paid 2/2 1-2", "displaced 3/2 1-3", "paid 2/1 1-3", "paid 2/2 2-3"}, r.Texts(0, tickets))
}

func TestImportChangesSoldRunsOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	r, im := soldRailway(t)
	sold := r.Texts(0, tickets)
	reseating := im.Reseating(reseat.Run)

	assert.Len(t, importNetwork(t, im, "ADBC", "short").Kept, 1)
	kept := importNetwork(t, reseating, "ADC", "short").Kept
	require.Len(t, kept, 1)
	assert.Contains(t, kept[0].Reason, "drops a stop")
	preview := importNetwork(t, reseating.DryRun(), "ADBC", "short")
	assert.Equal(t, sold, r.Texts(0, tickets))

	summary := importNetwork(t, reseating, "ADBC", "short")
	assert.Empty(t, summary.Kept)
	assert.Equal(t, []importer.ReseatedRun{{
		TripID: "G1", Date: testdb.Day0 + day, Reseating: rail.Reseating{Reseated: []rail.TicketID{2}, Displaced: []rail.TicketID{1}},
	}}, summary.Reseated)
	assert.Equal(t, summary.Reseated, preview.Reseated)
	assert.Equal(t, []string{"displaced 3/1 1-3", "paid 2/2 1-4", "paid 2/1 1-4"}, r.Texts(0, tickets))
	requireInPlace(t, r)

	r.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded'`)
	assert.Empty(t, importNetwork(t, im, "AC", "long").Kept, "tickets that have ended pin no run")
	requireInPlace(t, r)
}

// BenchmarkFullTrain moves all the tickets of a full train of 1,200 seats, by swapping it for a set whose
// coaches have other numbers.
func BenchmarkFullTrain(b *testing.B) {
	cluster := pgtest.Open(b, pgtest.Databases(b, 1))
	im := importer.New(cluster)
	importNetwork(b, im, "ABCDE", "full")
	_, err := cluster.First().Pool.Exec(b.Context(), fmt.Sprintf(`
		INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop)
		SELECT 'G1', '%s', 'second', coach, seat, 1, 5 FROM generate_series(1, 12) coach, generate_series(1, 100) seat`, testdb.Day0+day))
	require.NoError(b, err)
	consists := [...]string{"other", "full"}
	for i := 0; b.Loop(); i++ {
		moves, err := swap(b.Context(), im, consists[i%2])
		require.NoError(b, err)
		require.Len(b, moves.Reseated, 1200)
	}
}
