package testcluster

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Patience bounds every wait for a condition. It is long because tests share the machine.
const Patience = 90 * time.Second

// Midnight is where the railway's clock stands unless a test moves it: the start of the first day.
var Midnight = time.Date(2031, 3, 3, 0, 0, 0, 0, time.FixedZone("", 8*3600))

// Options describes a cluster. The zero value is one node and one source, with three days of the
// sample network.
type Options struct {
	Nodes, Sources, Days int
	// URLs are empty databases to use in place of new ones on the shared server.
	URLs      []string
	Timetable *timetable.Timetable
	Now       time.Time
	// Configure adjusts each node.
	Configure func(*node.Config)
}

// Cluster is a test's databases and nodes. The railway's clock moves only through SetNow.
type Cluster struct {
	Store     *source.Cluster
	URLs      []string
	Timetable *timetable.Timetable
	First     rail.Date
	Days      int
	Keys      map[state.Role]string
	Nodes     []*node.Node

	t         testing.TB
	configure func(*node.Config)
	now       atomic.Int64
	// stopped has the nodes that Stop and Close have ended, until they are retired.
	stopped []grid.Address
}

// Prepare migrates the sources and imports the timetable, and starts no node.
func Prepare(t testing.TB, o Options) *Cluster {
	t.Helper()
	c := &Cluster{t: t, URLs: o.URLs, Days: cmp.Or(o.Days, 3), Keys: map[state.Role]string{}, configure: o.Configure}
	if c.URLs == nil {
		c.URLs = pgtest.Databases(t, max(o.Sources, 1))
	}
	c.Store = pgtest.Open(t, c.URLs)
	t.Cleanup(c.Close)
	var err error
	if o.Timetable == nil {
		o.Timetable, err = sample.Timetable(len(c.URLs))
		require.NoError(t, err)
	}
	c.SetNow(cmp.Or(o.Now, Midnight))
	c.First = rail.DateOf(c.Now().In(o.Timetable.Zone))
	c.Import(o.Timetable)
	for _, role := range []state.Role{state.RoleGate, state.RoleSales, state.RoleOps} {
		c.Keys[role], err = state.RegistryOf(c.Store).AddKey(t.Context(), string(role), role)
		require.NoError(t, err)
	}
	return c
}

// Start returns a healthy cluster.
func Start(t testing.TB, o Options) *Cluster {
	t.Helper()
	c := Prepare(t, o)
	for range max(o.Nodes, 1) {
		c.AddNode()
	}
	c.AwaitHealthy()
	return c
}

// Import imports a timetable for the cluster's window.
func (c *Cluster) Import(tt *timetable.Timetable) *importer.Summary {
	c.t.Helper()
	published, err := importer.New(c.Store).ImportTimetable(c.t.Context(), tt, c.First, c.Days, nil)
	require.NoError(c.t, err)
	c.Timetable, err = importer.New(c.Store).Timetable(c.t.Context(), published.Version)
	require.NoError(c.t, err)
	return published
}

// Now is the railway's clock.
func (c *Cluster) Now() time.Time { return time.Unix(c.now.Load(), 0) }

// SetNow moves the railway's clock on every node, and has the nodes confirm the jump at once. It does
// not wait long for a node that cannot, such as one that the test has cut off.
func (c *Cluster) SetNow(now time.Time) {
	c.now.Store(now.Unix())
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	for _, n := range c.Nodes {
		for n.CheckClock(ctx) != nil && ctx.Err() == nil {
			pace.Sleep(ctx, 20*time.Millisecond)
		}
	}
}

// Config returns the configuration of one more node.
func (c *Cluster) Config() node.Config {
	c.t.Helper()
	config := node.Defaults()
	var err error
	config.Cluster, err = ports.FreeClusterAddress()
	require.NoError(c.t, err)
	config.HTTP = "127.0.0.1:0"
	config.Clock = c.Now
	config.Log = slog.New(slog.NewTextHandler(c.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})).With("node", config.Cluster)
	if c.configure != nil {
		c.configure(&config)
	}
	return config
}

// AddNode starts a node, and does not wait for it to be ready.
func (c *Cluster) AddNode() *node.Node {
	c.t.Helper()
	n, err := node.Start(c.t.Context(), c.URLs, c.Config())
	require.NoError(c.t, err)
	c.Nodes = append(c.Nodes, n)
	return n
}

// Stop closes a node at once, with no hand-over.
func (c *Cluster) Stop(n *node.Node) {
	c.stopped = append(c.stopped, n.Grid.Address())
	n.Close()
	c.Nodes = slices.DeleteFunc(slices.Clone(c.Nodes), func(other *node.Node) bool { return other == n })
}

// Close stops every node.
func (c *Cluster) Close() {
	var closing sync.WaitGroup
	for _, n := range c.Nodes {
		c.stopped = append(c.stopped, n.Grid.Address())
		closing.Go(n.Close)
	}
	closing.Wait()
	c.Nodes = nil
}

// Await waits until a check passes.
func Await(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, Patience, 20*time.Millisecond)
}

// AwaitHealthy waits until the nodes agree on the members, hold what they own, and are ready. It retires
// the nodes that the test has stopped, as an operator would.
func (c *Cluster) AwaitHealthy() {
	c.t.Helper()
	Await(c.t, func(t *assert.CollectT) {
		for len(c.stopped) > 0 {
			require.NoError(t, state.RegistryOf(c.Store).Withdraw(context.Background(), string(c.stopped[0])))
			c.stopped = c.stopped[1:]
		}
		owned := 0
		for _, n := range c.Nodes {
			status := n.Status(context.Background())
			require.True(t, status.Healthy, status.Verdict)
			require.Len(t, status.Nodes, len(c.Nodes))
			require.NoError(t, n.API.Ready(context.Background()))
			owned += n.Grid.Owned().Len()
		}
		require.Equal(t, min(len(c.Nodes), grid.WarmCopies)*grid.Partitions, owned)
	})
}

// Listener waits for a source to have a listener, and returns its node.
func (c *Cluster) Listener(source rail.Source) (found *node.Node) {
	c.t.Helper()
	Await(c.t, func(t *assert.CollectT) {
		i := slices.IndexFunc(c.Nodes, func(n *node.Node) bool { return n.Replicas[source].Listener.Streaming() })
		require.GreaterOrEqual(t, i, 0, "no node is the listener")
		found = c.Nodes[i]
	})
	return found
}
