package node_test

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func TestOneSourceDownLeavesNodesReadyAndDaysOpening(t *testing.T) {
	t.Parallel()
	urls := pgtest.Databases(t, 2)
	server, err := url.Parse(urls[1])
	require.NoError(t, err)
	link, err := proxy.Start("127.0.0.1:0", server.Host)
	require.NoError(t, err)
	t.Cleanup(link.Close)
	urls[1] = link.URL(urls[1])
	c := testcluster.Start(t, testcluster.Options{URLs: urls, Nodes: 2, Days: 3})
	tripIn := func(source rail.Source) timetable.TripIndex {
		return timetable.TripIndex(slices.IndexFunc(c.Timetable.Trips, func(trip timetable.Trip) bool { return trip.Source == source }))
	}
	query := func(source rail.Source, day int) workload.Query {
		_, run := c.Run(tripIn(source), day)
		return c.Query(run, 1, 2)
	}
	path := func(source rail.Source, day int) string {
		return query(source, day).Path() + "&max_staleness=1h&train=" + c.Timetable.Trips[tripIn(source)].Train
	}

	link.Cut()
	c.SetNow(testcluster.Midnight.Add(25 * time.Hour))
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, n := range c.Nodes {
			answer, err := workload.Ask(context.Background(), n.URL+path(0, 3))
			require.NoError(t, err)
			require.NotEmpty(t, answer.Trains)
		}
	})
	answer, err := workload.Ask(t.Context(), c.Nodes[0].URL+path(1, 2))
	require.NoError(t, err, "the days that it had are still answered from memory")
	require.NotEmpty(t, answer.Trains)
	unopened := testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+path(1, 3), "", nil)
	require.Equal(t, http.StatusServiceUnavailable, unopened.Status, "a day that it has missed must not look sold out")

	for _, n := range c.Nodes {
		testcluster.Await(t, func(t *assert.CollectT) { require.ErrorContains(t, n.API.Ready(context.Background()), "staler") })
		assert.Equal(t, http.StatusOK, testcluster.Call(t, http.MethodGet, n.URL+"/readyz", "", nil).Status)
		status := n.Status(t.Context())
		assert.False(t, status.Healthy)
		assert.Contains(t, status.Verdict, "source 2")
	}

	link.Heal()
	c.AwaitHealthy()
	testcluster.Await(t, func(t *assert.CollectT) {
		_, err := workload.Ask(context.Background(), c.Nodes[0].URL+path(1, 3))
		require.NoError(t, err)
	})
	c.RequireAnswers(t, query(0, 3), query(1, 3))
}
