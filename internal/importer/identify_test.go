package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

const (
	seatTaken   = "23P01"
	noSuchRun   = "23503"
	soldTickets = `SELECT concat_ws(' ', trip_id, service_date - '2024-03-01', seat) FROM seatgrid.tickets`
)

func TestRunsFollowTheirTrainThroughNewTripIDs(t *testing.T) {
	r := testdb.On(t, pgtest.Cluster(t, 2))
	r.ImportTrips("a G1 ABC 08:00", "b G2 ABC 09:00")
	require.Empty(t, r.Sell("a", testdb.Day0, 1)+r.Sell("a", testdb.Day0+1, 1)+r.Sell("b", testdb.Day0, 2))
	require.Empty(t, r.OnTrip("a", testdb.Day0+2, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE trip_id = 'a' AND service_date = '2024-03-03'`))
	const places = `SELECT id::text FROM seatgrid.runs ORDER BY id`
	before := r.Everywhere(places)

	for _, step := range []struct {
		name  string
		trips []string
		g1    [3]string // its trip_id on each day
		g2    string
	}{
		{"swapped", []string{"b G1 ABC 08:00", "a G2 ABC 09:00"}, [3]string{"b", "b", "b"}, "a"},
		{"renamed and retimed", []string{"c G1 ABC 10:30", "d G2 ABC 08:00"}, [3]string{"c", "c", "c"}, "d"},
		{"split by date", []string{"e G1 ABC 10:30 0", "f G1 ABC 10:30 12", "d G2 ABC 08:00"}, [3]string{"e", "f", "f"}, "d"},
		{"split in another way", []string{"f G1 ABC 10:30 02", "e G1 ABC 10:31 1", "d G2 ABC 08:00"}, [3]string{"f", "e", "f"}, "d"},
		{"merged", []string{"g G1 ABC 10:30", "d G2 ABC 08:00"}, [3]string{"g", "g", "g"}, "d"},
		{"back", []string{"a G1 ABC 08:00", "b G2 ABC 09:00"}, [3]string{"a", "a", "a"}, "b"},
	} {
		published := r.ImportTrips(step.trips...)
		assert.NotEmpty(t, published.Renamed, step.name)
		assert.Empty(t, published.Kept, step.name)
		assert.Equal(t, before, r.Everywhere(places), "%s: each run keeps its id and its source", step.name)
		assert.ElementsMatch(t, []string{step.g1[0] + " 0 1", step.g1[1] + " 1 1", step.g2 + " 0 2"}, r.Everywhere(soldTickets), step.name)
		assert.Equal(t, []string{step.g1[2] + " 2024-03-03"}, r.Everywhere(cancelledRuns), step.name)
		assert.Equal(t, seatTaken, r.Sell(step.g1[0], testdb.Day0, 1), step.name)
		assert.Equal(t, seatTaken, r.Sell(step.g1[1], testdb.Day0+1, 1), step.name)

		replanned, err := importer.New(r.Cluster).Replan(t.Context(), testdb.PlanOf(t, 4))
		require.NoError(t, err)
		assert.Equal(t, &importer.Summary{Version: published.Version + 1, Window: published.Window, Runs: 6}, replanned, step.name)
	}

	published := r.ImportTrips("h G1 ABDC 08:10", "b G2 ABC 09:00")
	assert.Equal(t, []importer.RenamedTrip{{From: "a", To: "h", Train: "G1", Runs: 3}}, published.Renamed)
	assert.Equal(t, []importer.KeptRun{
		{TripID: "h", Date: testdb.Day0, Reason: "the feed changes its stops"}, {TripID: "h", Date: testdb.Day0 + 1, Reason: "the feed changes its stops"},
	}, published.Kept)
	assert.Equal(t, seatTaken, r.Sell("h", testdb.Day0, 1))
	assert.Empty(t, r.Sell("h", testdb.Day0, 2))
	for source := range r.Sources {
		assert.Equal(t, noSuchRun, testdb.StateOf(r.Try(source, testdb.Sale("a", testdb.Day0, 1, 1, 2))), "the old id sells nothing")
	}
}

func TestDroppedRunsLeaveSaleAndComeBack(t *testing.T) {
	r := testdb.On(t, pgtest.Cluster(t, 1))
	r.ImportTrips("a G1 ABC 08:00")
	require.Empty(t, r.Sell("a", testdb.Day0, 1))
	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE service_date = '2024-03-02'`)

	published := r.ImportTrips("z G9 AD 08:00")
	assert.Equal(t, []importer.KeptRun{{TripID: "a", Date: testdb.Day0, Reason: "the feed no longer runs it that day", Withdrawn: true}}, published.Kept)
	assert.Equal(t, noSuchRun, r.Sell("a", testdb.Day0, 2))
	r.Exec(0, `UPDATE seatgrid.tickets SET seat = 3`)

	// Another train takes the id, and neither the ticket nor the cancellation.
	published = r.ImportTrips("a G7 ABC 15:00")
	assert.Equal(t, "a~1", published.Kept[0].TripID)
	assert.Empty(t, r.Everywhere(cancelledRuns))
	assert.Empty(t, r.Sell("a", testdb.Day0, 3))
	assert.Equal(t, noSuchRun, r.Sell("a~1", testdb.Day0, 2))

	published = r.ImportTrips("a G7 ABC 15:00", "b G1 ABC 08:05")
	assert.Empty(t, published.Kept)
	assert.ElementsMatch(t, []string{"a 0 3", "b 0 3"}, r.Everywhere(soldTickets))
	assert.Equal(t, []string{"b 2024-03-02"}, r.Everywhere(cancelledRuns))
	assert.Equal(t, seatTaken, r.Sell("b", testdb.Day0, 3))
	assert.Empty(t, r.Sell("b", testdb.Day0, 2))
}

func TestAmbiguousFeedsAreRefused(t *testing.T) {
	r := testdb.On(t, pgtest.Cluster(t, 1))
	r.ImportTrips("a G1 ABC 08:00")
	twins := []string{"b G1 ABC 07:50", "c G1 ABC 08:10"}
	require.Empty(t, r.Sell("a", testdb.Day0+1, 1))

	_, err := r.TryImport(twins...)
	require.ErrorContains(t, err, `trip "a" (train "G1") on 2024-03-02 could now be ["b" "c"]`)
	assert.NotContains(t, err.Error(), "2024-03-01", "a run without tickets is simply replaced")
	assert.EqualValues(t, 1, r.Catalog().Version)

	r.ImportTrips("a G1 ABC 07:50", "c G1 ABC 08:10")
	assert.Equal(t, seatTaken, r.Sell("a", testdb.Day0+1, 1), "the former id settles it")

	twins = []string{"d G1 ABC 07:45", "e G1 ABC 07:55", "c G1 ABC 08:10"}
	_, err = r.TryImport(twins...)
	require.ErrorContains(t, err, "ambiguous")
	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE trip_id = 'a' AND service_date = '2024-03-02'`)
	assert.True(t, r.ImportTrips(twins...).Kept[0].Withdrawn, "so does cancelling the run")
}

func TestRenamedTicketsMoveBetweenPartitionsByTripID(t *testing.T) {
	r := testdb.On(t, pgtest.Cluster(t, 1))
	r.ImportTrips("a G1 ABC 08:00")
	r.Exec(0, strings.Join([]string{
		`CREATE TABLE seatgrid.parted (LIKE seatgrid.tickets INCLUDING DEFAULTS) PARTITION BY LIST (trip_id)`,
		`CREATE TABLE seatgrid.tickets_a PARTITION OF seatgrid.parted FOR VALUES IN ('a')`,
		`CREATE TABLE seatgrid.tickets_rest PARTITION OF seatgrid.parted DEFAULT`,
		`DROP TABLE seatgrid.tickets`, `ALTER TABLE seatgrid.parted RENAME TO tickets`,
	}, ";"))
	require.NoError(t, r.First().Mend(t.Context()))
	require.Empty(t, r.Sell("a", testdb.Day0, 1))
	for _, id := range []string{"b", "a"} {
		r.ImportTrips(fmt.Sprint(id, " G1 ABC 08:00"))
		assert.Equal(t, seatTaken, r.Sell(id, testdb.Day0, 1))
	}
	r.ImportTrips("a G7 AD 15:00")
	assert.Equal(t, []string{"a~1 0 1"}, r.Everywhere(soldTickets))
}
