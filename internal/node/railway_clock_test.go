package node_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const (
	month = 31 * 24 * time.Hour
	// rollPeriod is long enough for every node to have tried to open new days.
	rollPeriod = 3 * time.Second
)

// startNode adds a node whose configuration differs from the cluster's usual one.
func startNode(t *testing.T, c *testcluster.Cluster, configure func(*node.Config)) (*node.Node, error) {
	config := c.Config()
	configure(&config)
	n, err := node.Start(t.Context(), c.URLs, config)
	if err == nil {
		c.Nodes = append(c.Nodes, n)
	}
	return n, err
}

func mustStartNode(t *testing.T, c *testcluster.Cluster, configure func(*node.Config)) *node.Node {
	t.Helper()
	n, err := startNode(t, c, configure)
	require.NoError(t, err)
	return n
}

func windowOf(t require.TestingT, c *testcluster.Cluster) importer.Window {
	catalog, err := importer.New(c.Store).Catalog(context.Background(), nil)
	require.NoError(t, err)
	return catalog.Window
}

func requireWindowStays(t *testing.T, c *testcluster.Cluster, window importer.Window) {
	t.Helper()
	for began := time.Now(); time.Since(began) < rollPeriod; time.Sleep(100 * time.Millisecond) {
		require.Equal(t, window, windowOf(t, c))
	}
}

func awaitVerdict(t *testing.T, n *node.Node, text string) {
	t.Helper()
	testcluster.Await(t, func(t *assert.CollectT) { assert.Contains(t, n.Status(context.Background()).Verdict, text) })
}

func TestOneNodesClockCannotMoveTheWindow(t *testing.T) {
	t.Parallel()
	c := testcluster.Prepare(t, testcluster.Options{Days: 2})
	var ahead atomic.Int64
	skewed := func(config *node.Config) {
		config.Clock = func() time.Time { return c.Now().Add(time.Duration(ahead.Load())) }
	}
	jumper := mustStartNode(t, c, skewed)
	require.Same(t, jumper, c.Listener(0))
	steady := c.AddNode()
	c.AwaitHealthy()
	window := windowOf(t, c)
	_, run := c.Run(0, 0)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	query := c.Query(run, 1, 2)

	_, err := startNode(t, c, func(config *node.Config) { config.Clock, config.Now = nil, c.Now().Add(month) })
	require.ErrorContains(t, err, "give the same --now as the running nodes")

	ahead.Store(int64(month))
	assert.WithinDuration(t, c.Now(), jumper.Now().Time(), time.Minute, "the jump is not taken even for a moment")
	awaitVerdict(t, steady, "not healthy: the clock of node "+string(jumper.Grid.Address()))
	awaitVerdict(t, jumper, "not healthy: the clock of node "+string(jumper.Grid.Address()))
	assert.Equal(t, []string{steady.URL}, steady.Nodes())
	for _, path := range []string{"/readyz", query.Path()} {
		reply := testcluster.Call(t, http.MethodGet, jumper.URL+path, "", nil)
		assert.Equal(t, http.StatusServiceUnavailable, reply.Status)
		assert.Contains(t, string(reply.Body), "clock is 744h0m0s from the cluster's")
	}
	report, err := jumper.Verify(t.Context(), false, func(int, int) {})
	require.NoError(t, err)
	assert.Zero(t, report.Differing)
	checkpoints, err := state.JournalOf(c.Store.First()).Checkpoints(t.Context())
	require.NoError(t, err)
	assert.Less(t, checkpoints[len(checkpoints)-1].Horizon, rail.InstantOf(c.Now().Add(time.Hour)))
	requireWindowStays(t, c, window)

	ahead.Store(0)
	c.AwaitHealthy()
	c.RequireAnswers(t, query)
}

func TestALoneNodeAndPostgresMustAgreeOnTheDay(t *testing.T) {
	t.Parallel()
	server := pgtest.ServerWithClock(t, pgtest.Options{})
	c := testcluster.Prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}, Now: time.Now(), Days: 3})
	var ahead atomic.Int64
	n := mustStartNode(t, c, func(config *node.Config) {
		config.Clock = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	})
	c.AwaitHealthy()
	first := windowOf(t, c).First
	requireFirstDayStays := func() {
		for began := time.Now(); time.Since(began) < rollPeriod; time.Sleep(100 * time.Millisecond) {
			require.Equal(t, first, windowOf(t, c).First) // the last day may move, if the test runs at midnight
		}
	}

	ahead.Store(int64(month))
	awaitVerdict(t, n, "the clock of node")
	requireFirstDayStays()
	ahead.Store(0)
	c.AwaitHealthy()

	require.NoError(t, server.SetClockOffset(month))
	awaitVerdict(t, n, "the clock of source 1 disagrees")
	requireFirstDayStays()

	ahead.Store(int64(month))
	testcluster.Await(t, func(t *assert.CollectT) { assert.Equal(t, first+31, windowOf(t, c).First) })
}

func TestNodesOfARehearsalShareOneClock(t *testing.T) {
	t.Parallel()
	c := testcluster.Prepare(t, testcluster.Options{Days: 2})
	from := func(start time.Time) func(*node.Config) {
		return func(config *node.Config) { config.Clock, config.Now = nil, start }
	}
	// The first node stands for one that was given this --now five hours ago.
	early := mustStartNode(t, c, func(config *node.Config) {
		config.Clock, config.Now = node.ClockFrom(testcluster.Midnight.Add(5*time.Hour)), testcluster.Midnight
	})
	late := mustStartNode(t, c, from(testcluster.Midnight))
	assert.WithinDuration(t, early.Now().Time(), late.Now().Time(), 5*time.Second)
	c.AwaitHealthy()

	c.Close() // they are killed, and so stay listed
	restarted := mustStartNode(t, c, from(testcluster.Midnight.Add(month)))
	assert.WithinDuration(t, testcluster.Midnight.Add(month), restarted.Now().Time(), time.Minute)
	testcluster.Await(t, func(t *assert.CollectT) { assert.Equal(t, c.First+31, windowOf(t, c).First) })
}
