package node_test

import (
	"context"
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// startOnFeed opens one day of a real feed, with the clock at the day before.
func startOnFeed(t *testing.T, name, date string, nodes int) *testcluster.Cluster {
	folder := os.Getenv("SEATGRID_FEEDS")
	if folder == "" {
		t.Skip("set SEATGRID_FEEDS to a folder of real timetables")
	}
	feed, err := gtfs.Read(filepath.Join(folder, name+".zip"), nil)
	require.NoError(t, err)
	salesPlan := plan.Default()
	if name == "china-2024" {
		salesPlan, err = plan.Read(filepath.Join(folder, name+".plan.yaml"))
		require.NoError(t, err)
	}
	tt, err := timetable.Build(feed, salesPlan, 1)
	require.NoError(t, err)
	day, err := time.ParseInLocation(time.DateOnly, date, tt.Zone)
	require.NoError(t, err)
	c := testcluster.Prepare(t, testcluster.Options{Timetable: tt, Now: day, Days: 1})
	c.SetNow(day.Add(-12 * time.Hour))
	for range nodes {
		c.AddNode()
	}
	c.AwaitHealthy()
	return c
}

// requireExpectedRows checks what a separate program worked out from the feed.
func requireExpectedRows(t *testing.T, c *testcluster.Cluster, name string) (checked int) {
	file, err := os.Open(filepath.Join(os.Getenv("SEATGRID_FEEDS"), "expected.tsv"))
	require.NoError(t, err)
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	require.NoError(t, err)
	for i, want := range records {
		if want[0] != name+".zip" {
			continue
		}
		answer, err := workload.Ask(t.Context(), c.Nodes[i%len(c.Nodes)].URL+workload.Query{From: want[1], To: want[2], Date: want[3]}.Path())
		require.NoError(t, err, want)
		require.NotEmpty(t, answer.Trains, want)
		first := answer.Trains[0]
		assert.Equal(t, want[4:], []string{strconv.Itoa(len(answer.Trains)), first.TripID, first.ServiceDate, first.Departs}, want)
		checked++
	}
	return checked
}

func TestRealFeeds(t *testing.T) {
	t.Parallel()
	for _, feed := range []struct {
		name, date string
		expected   int
	}{
		{"amtrak-2024-02", "2024-03-10", 8},
		{"sncf-tgv-2025-01", "2025-02-01", 6},
		{"trirail-2024-11", "2025-01-06", 3},
		{"sample-feed-1", "2008-06-07", 0},
		{"sample-in-subfolder", "2008-06-07", 0},
	} {
		t.Run(feed.name, func(t *testing.T) {
			c := startOnFeed(t, feed.name, feed.date, 1)
			assert.Equal(t, feed.expected, requireExpectedRows(t, c, feed.name))
			c.Simulate(1, 200)
			c.RequireAnswers(t, c.RandomQueries(1, 40)...)
		})
	}
}

func TestChinaOnThreeNodesEqualsSQL(t *testing.T) {
	t.Parallel()
	c := startOnFeed(t, "china-2024", "2027-02-05", 3)
	require.NoError(t, simulate.Fill(t.Context(), c.Store, simulate.FillOptions{Tickets: 60_000, Seed: 1}))
	assert.Equal(t, 10, requireExpectedRows(t, c, "china-2024"))

	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		_, err := simulate.Run(ctx, c.Store, simulate.Options{Rate: 300, Seed: 2, Now: c.Now})
		assert.NoError(t, err)
	})
	defer writer.Wait()
	defer stop()
	for i, q := range c.RandomQueries(2, 300) {
		require.NoError(t, workload.Check(t.Context(), c.Store, c.Timetable, c.Nodes[i%3].URL, q, rail.InstantOf(c.Now())))
	}
	stop()
	writer.Wait()
	c.RequireAnswers(t, c.RandomQueries(3, 200)...)
	c.RequireVerified(t)
}
