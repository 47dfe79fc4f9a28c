package simulate_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	morning = time.Date(2024, 3, 1, 2, 0, 0, 0, time.UTC)
	today   = rail.DateOf(morning)
)

func clock() time.Time { return morning }

func publish(t *testing.T, cluster *source.Cluster, first rail.Date) *timetable.Timetable {
	tt, err := sample.Timetable(len(cluster.Sources))
	require.NoError(t, err)
	_, err = importer.New(cluster).ImportTimetable(t.Context(), tt, first, 2, nil)
	require.NoError(t, err)
	return tt
}

// total adds up a count over all sources.
func total(t *testing.T, cluster *source.Cluster, sql string) (sum int64) {
	for _, source := range cluster.Sources {
		var n int64
		require.NoError(t, source.Pool.QueryRow(t.Context(), sql).Scan(&n))
		sum += n
	}
	return sum
}

func TestPassengersAreValidAndDistinct(t *testing.T) {
	seen := map[rail.Document]bool{}
	for i := range 100_000 {
		document, name := simulate.Passenger(i + i/50_000*19_947_000)
		require.False(t, seen[document] || document.Mistyped() || name == "", i)
		seen[document] = true
	}
}

func TestFill(t *testing.T) {
	ctx, cluster := t.Context(), pgtest.Cluster(t, 2)
	tt := publish(t, cluster, today)
	const rules = `SELECT count(*) FROM pg_trigger WHERE tgrelid = 'seatgrid.tickets'::regclass AND tgenabled <> 'D'`
	before := total(t, cluster, rules)
	var done int64
	require.NoError(t, simulate.Fill(ctx, cluster, simulate.FillOptions{Tickets: 301}))
	require.NoError(t, simulate.Fill(ctx, cluster, simulate.FillOptions{Tickets: 12_345, Seed: 1, Exclusive: true, Progress: func(n, _ int64) { done = n }}))
	assert.EqualValues(t, 12_345, done)
	assert.EqualValues(t, 12_646, total(t, cluster, `SELECT count(*) FROM seatgrid.tickets`))
	assert.Equal(t, before, total(t, cluster, rules))
	for _, source := range cluster.Sources {
		misplaced, err := source.Misplaced(ctx, false)
		require.NoError(t, err)
		assert.Zero(t, misplaced)
	}
	assert.ErrorContains(t, simulate.Fill(ctx, cluster, simulate.FillOptions{Tickets: 1e9}), "have room for")

	var rides []oracle.Ride
	for id, trip := range tt.Runs(today, today+1) {
		rides = append(rides, oracle.Ride{TripID: trip.ID, Day: id.Date(), From: 1, To: 2})
	}
	counts, err := oracle.RemainingAnywhere(ctx, cluster, rides)
	require.NoError(t, err)
	soldOut := 0
	for _, count := range counts {
		left := 0
		for _, seats := range count.Remaining {
			left += seats
		}
		if count.Open && left == 0 {
			soldOut++
		}
	}
	assert.Positive(t, soldOut)
}

func TestRunIsExactAndRepeatable(t *testing.T) {
	var digests []int64
	for range 2 {
		cluster := pgtest.Cluster(t, 2)
		publish(t, cluster, today)
		totals, err := simulate.Run(t.Context(), cluster, simulate.Options{Seed: 7, Workers: 1, Count: 500, Now: clock, Deletes: true})
		require.NoError(t, err)
		assert.EqualValues(t, 500, totals.Changes())
		assert.Positive(t, min(totals.Paid, totals.Expired, totals.Refunded, totals.Changed, totals.Reseated, totals.Deleted, totals.HandedOver))
		assert.Equal(t, totals.Sold+totals.Changed-totals.Deleted, total(t, cluster, `SELECT count(*) FROM seatgrid.tickets`))
		assert.Equal(t, totals.Refunded, total(t, cluster, `SELECT count(*) FROM seatgrid.tickets WHERE status = 'refunded'`))
		digests = append(digests, total(t, cluster, `SELECT sum(hashtext(t::text)) FROM seatgrid.tickets t`))

		_, err = simulate.Run(t.Context(), cluster, simulate.Options{Now: func() time.Time { return morning.AddDate(0, 0, 9) }})
		assert.ErrorContains(t, err, "no ride is left to sell")
	}
	assert.Equal(t, digests[0], digests[1])
}

func TestRunOutlastsARestartAndAnImport(t *testing.T) {
	server := pgtest.Server(t, pgtest.Options{})
	cluster := pgtest.Open(t, []string{server.URL("postgres")})
	publish(t, cluster, today)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan simulate.Totals, 1)
	go func() {
		totals, err := simulate.Run(ctx, cluster, simulate.Options{Rate: 200, Now: clock})
		assert.NoError(t, err)
		ended <- totals
	}()
	awaitSale := func(from rail.Date) {
		require.Eventually(t, func() bool {
			return cluster.First().Pool.QueryRow(ctx, `SELECT FROM seatgrid.tickets WHERE service_date >= $1`, from.UTC()).Scan() == nil
		}, 20*time.Second, 10*time.Millisecond)
	}
	awaitSale(today)
	require.NoError(t, server.Restart())
	cluster.First().Pool.Reset()
	publish(t, cluster, today+5)
	awaitSale(today + 5)
	stop()
	assert.Positive(t, (<-ended).Failures)
}
