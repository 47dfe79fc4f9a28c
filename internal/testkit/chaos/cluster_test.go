package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/process"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const sources, maxHosts = 2, 5

// cluster is a Postgres for each source, and hosts that may each run a node.
type cluster struct {
	*testcluster.Cluster
	t       *testing.T
	servers [sources]*postgres.Server
	hosts   []*host
}

// host keeps its ports, its log and its links to Postgres from one node to the next.
type host struct {
	name    string
	spec    process.Spec
	links   [sources]*proxy.Proxy
	network *namespace // nil on loopback
	log     string
	// life is nil while no node is meant to run.
	life atomic.Pointer[life]
}

// life is one node process on a host, from its start to its end.
type life struct {
	*process.Node
	// ending is set before the test stops the process, so that a broken connection is not
	// counted as a failure.
	ending atomic.Bool
	// longFreezes counts the freezes that outlasted headerTimeout, and is raised before the process
	// resumes. The process then rightly drops any connection whose headers it had not yet read.
	longFreezes atomic.Int64
}

// headerTimeout is how long a node waits for a request's headers, as docs/api.md states.
const headerTimeout = 5 * time.Second

func newCluster(t *testing.T, hosts int) *cluster {
	c := &cluster{t: t}
	var urls []string
	for i := range c.servers {
		c.servers[i] = pgtest.Server(t, pgtest.Options{
			Settings:       map[string]string{"shared_buffers": "32MB"},
			SteppableClock: postgres.CanStepClock(),
		})
		urls = append(urls, c.servers[i].URL("postgres"))
	}
	c.Cluster = testcluster.Prepare(t, testcluster.Options{URLs: urls})
	for i := range hosts {
		c.hosts = append(c.hosts, c.newHost(fmt.Sprint("node", i+1)))
	}
	return c
}

// gateway returns the address at which the nodes reach the test.
func gateway() string {
	if noSplits == nil {
		return bridge
	}
	return "127.0.0.1"
}

func (c *cluster) newHost(name string) *host {
	t := c.t
	h := &host{name: name, log: filepath.Join(t.ArtifactDir(), name+".log")}
	log, err := os.Create(h.log)
	require.NoError(t, err)
	h.spec = process.Spec{Binary: binary, Args: []string{"--now", testcluster.Midnight.Format(time.RFC3339)}, Log: log}
	h.spec.Args = append(h.spec.Args, "--hold-time", holdTime.String())
	if noSplits == nil {
		h.network = newNamespace(t)
		h.spec.HTTP, h.spec.Cluster, h.spec.Prefix = h.network.ip+":8080", h.network.ip+":7400", h.network.enter
	}
	for i, database := range c.URLs {
		target, err := url.Parse(database)
		require.NoError(t, err)
		h.links[i], err = proxy.Start(gateway()+":0", target.Host)
		require.NoError(t, err)
		t.Cleanup(h.links[i].Close)
		h.spec.DB = append(h.spec.DB, h.links[i].URL(database))
	}
	t.Cleanup(func() {
		if l := h.life.Load(); l != nil {
			l.Kill()
		}
		log.Close()
		assert.NotContains(t, h.said(1<<30), "\ngoroutine ", "%s has panicked", name)
		if t.Failed() {
			t.Logf("the log of %s ends (-artifacts keeps it whole):\n%s", name, h.said(15))
		}
	})
	return h
}

// said returns the last lines of the host's log.
func (h *host) said(lines int) string {
	text, _ := os.ReadFile(h.log) // the test holds it open
	all := slices.Collect(bytes.Lines(text))
	return string(bytes.Join(all[max(len(all)-lines, 0):], nil))
}

var errStartFailed = errors.New("it exited while starting")

// start returns once the node serves HTTP. It need not be ready.
func (h *host) start() error {
	n, err := process.Start(h.spec)
	if err != nil {
		return err
	}
	h.spec = n.Spec
	for began := time.Now(); time.Since(began) < testcluster.Patience; time.Sleep(20 * time.Millisecond) {
		if n.Exited() {
			return fmt.Errorf("%s: %w: %s", h.name, errStartFailed, h.said(1))
		}
		if _, err := send(http.MethodGet, n.URL+"/healthz", "", nil); err == nil {
			h.life.Store(&life{Node: n})
			return nil
		}
	}
	n.Kill()
	return fmt.Errorf("%s does not start: %s", h.name, h.said(1))
}

// end stops the node with a signal, and fails if it had stopped by itself.
func (h *host) end(signal func(*process.Node) error) error {
	l := h.life.Load()
	defer h.life.Store(nil)
	l.ending.Store(true)
	if l.Exited() {
		return fmt.Errorf("%s has stopped by itself: %s", h.name, h.said(1))
	}
	return signal(l.Node)
}

func (h *host) kill() error {
	return h.end(func(n *process.Node) error { n.Kill(); return nil })
}

// freeze stops the node for a while, with its sockets open.
func (h *host) freeze(hold time.Duration) {
	l := h.life.Load()
	l.Pause()
	time.Sleep(hold)
	if hold >= headerTimeout {
		l.longFreezes.Add(1)
	}
	l.Resume()
}

func (h *host) terminate() error {
	err := h.end((*process.Node).Terminate)
	if said := h.said(5); err == nil && bytes.Contains([]byte(said), []byte("stopping all the same")) {
		return fmt.Errorf("%s gave up its hand-over: %s", h.name, said)
	}
	return err
}

// together runs an action on several hosts at once.
func together(hosts []*host, action func(*host) error) error {
	errs := make([]error, len(hosts))
	var all sync.WaitGroup
	for i, h := range hosts {
		all.Go(func() { errs[i] = action(h) })
	}
	all.Wait()
	return errors.Join(errs...)
}

func (c *cluster) running() []*host {
	return slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return h.life.Load() == nil })
}

// awaitHealthy waits for one Olric cluster of exactly the running nodes. Two clusters would each
// place every partition, and so own too many between them.
func (c *cluster) awaitHealthy() {
	c.t.Helper()
	running := c.running()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		for _, h := range running {
			l := h.life.Load()
			status := testcluster.Decode[wire.Status](t, testcluster.Call(t, http.MethodGet, l.URL+"/v1/status", c.Keys[state.RoleOps], nil), http.StatusOK)
			require.True(t, status.Healthy, "%s: %+v", h.name, status)
			status.Nodes = slices.DeleteFunc(status.Nodes, func(node wire.NodeStatus) bool { return node.State == "lost" })
			require.Len(t, status.Nodes, len(running), h.name)
			owned := 0
			for _, node := range status.Nodes {
				require.Positive(t, node.Partitions, "%s: %+v", h.name, status.Nodes)
				owned += node.Partitions
			}
			require.Equal(t, min(len(running), grid.WarmCopies)*grid.Partitions, owned, "%s: %+v", h.name, status.Nodes)
		}
	}, testcluster.Patience, 100*time.Millisecond)
	ctx, cancel := context.WithTimeout(c.t.Context(), testcluster.Patience)
	defer cancel()
	require.NoError(c.t, together(running, func(h *host) error { return h.life.Load().AwaitReady(ctx) }))
}

func (c *cluster) verify() wire.Audit {
	c.t.Helper()
	reply := testcluster.Call(c.t, http.MethodPost, c.running()[0].life.Load().URL+"/v1/verify", c.Keys[state.RoleOps], []byte("{}"))
	lines := slices.Collect(bytes.Lines(reply.Body))
	var last struct{ Report *wire.Audit }
	require.NoError(c.t, json.Unmarshal(lines[len(lines)-1], &last))
	require.NotNil(c.t, last.Report, "%s", reply.Body)
	return *last.Report
}
