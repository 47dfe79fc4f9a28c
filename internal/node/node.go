package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/cdc/follow"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/realtime"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const queryTimeout = 5 * time.Second

// Node is one running member of a cluster.
type Node struct {
	server
	Replicas replica.Set
	Booking  *booking.Service
	Follower *follow.Service

	// config is as the flags gave it. For the flags that all nodes share, use settings.
	config Config
	// self is what the node announces about itself. It does not change after Start.
	self          state.Node
	verifyMetrics *verifyMetrics
	realtime      *realtime.Service
	// nodeList is the grid's nodes that announced themselves lately. It is set from the join on.
	nodeList atomic.Pointer[[]state.Node]
	// registered is like nodeList, and also has the nodes that fell silent without withdrawing.
	registered atomic.Pointer[[]state.Node]
	// forgottenSlots is nil until the first search for them.
	forgottenSlots atomic.Pointer[[]source.ForgottenSlot]
	// catalog is nil until there is a timetable.
	catalog atomic.Pointer[importer.Catalog]
	// lostCatalog is one that the first source no longer has, until reinstateTimetable has dealt with it.
	lostCatalog atomic.Pointer[importer.Catalog]
	// refreshing is held while the catalog is loaded. It is a channel so that a caller can stop waiting.
	refreshing chan struct{}
	// clusterTasks is the work that one node does on behalf of all.
	clusterTasks taskGroup

	clock *railwayClock
	// clockVerdict is the outcome of the last vote, and is never nil. checkingClock is held during a vote.
	clockVerdict  atomic.Pointer[clockVerdict]
	checkingClock sync.Mutex

	// settings is never nil. It is replaced only under changingSettings.
	settings         atomic.Pointer[settingsInUse]
	changingSettings sync.Mutex

	// displace closes displaced, and may be called again. See Displaced.
	displaced chan struct{}
	displace  func()
}

// Start joins the cluster of the given sources and serves. The node is ready some time later.
func Start(ctx context.Context, urls []string, config Config) (_ *Node, err error) {
	n := &Node{config: config, clock: newRailwayClock(config), refreshing: make(chan struct{}, 1), displaced: make(chan struct{})}
	n.displace = sync.OnceFunc(func() { close(n.displaced) })
	n.clockVerdict.Store(&clockVerdict{})
	n.settings.Store(&settingsInUse{config: config})
	defer func() {
		if err != nil {
			n.Close()
		}
	}()
	if config.Retention <= 0 || config.VerifyEvery <= 0 {
		return nil, errors.New("--retention and --verify-every must be above zero")
	}
	if err := config.checkURLs(ctx); err != nil {
		return nil, err
	}
	address, err := grid.ResolveAddress(config.Cluster)
	if err != nil {
		return nil, err
	}
	if err := n.open(ctx, urls, config.HTTP, config.HTTPConfig); err != nil {
		return nil, err
	}
	n.self = state.Node{
		Cluster: string(address), HTTP: cmp.Or(config.Advertise, n.publicURL(address)),
		RehearsalStart: config.Now.Truncate(time.Microsecond), Settings: givenSettings(config),
	}
	if err := n.openBooking(); err != nil {
		return nil, err
	}
	n.buildParts(address)
	if err := n.checkSources(ctx); err != nil {
		return nil, err
	}
	if err := n.registry.WithJoinLock(ctx, func() error { return n.join(ctx, address) }); err != nil {
		return nil, err
	}
	if err := n.CheckClock(ctx); err != nil {
		_ = n.registry.Withdraw(ctx, n.self.Cluster) // else the entry ages out
		return nil, err
	}
	n.startChores()
	n.startSelling()
	n.startPolling()
	n.serve()
	return n, nil
}

// publicURL swaps a wildcard host for the one that the other nodes use.
func (n *Node) publicURL(address grid.Address) string {
	at := n.listener.Addr().(*net.TCPAddr)
	if !at.IP.IsUnspecified() {
		return n.URL
	}
	scheme, _, _ := strings.Cut(n.URL, "://")
	host, _, _ := net.SplitHostPort(string(address))
	return scheme + "://" + net.JoinHostPort(host, fmt.Sprint(at.Port))
}

// buildParts creates the API and the replicas, and registers the node's handlers and metrics. It starts nothing.
func (n *Node) buildParts(address grid.Address) {
	config := n.apiConfig(n.Now, n.refreshCatalog)
	config.Operator = n
	config.Booking = n.Booking
	n.realtime = realtime.NewService(n.Cluster, n.metrics)
	config.Realtime = n.realtime
	n.API = api.New(config)
	n.Replicas = replica.NewSet(replica.Config{
		Grid: n.Grid, Cluster: n.Cluster, Railway: n.railway.Load, Now: n.Now, Running: n.API.Running, Applied: n.applied, Log: n.config.Log,
	}, address)
	n.Follower = n.newFollower()
	n.Grid.Handle(rpc.MethodShedding, rpc.JSONHandler(n.serveShedding))
	n.Grid.Handle(rpc.MethodClock, rpc.JSONHandler(n.serveClock))
	n.Grid.Handle(rpc.MethodSettings, n.serveSettings)
	n.verifyMetrics = newVerifyMetrics(n.metrics, len(n.Replicas))
	n.metrics.MustRegister(collector{n})
}

// checkSources loads the timetable, and refuses to start if a source is set up so that it can never be
// followed. A source that is only down is accepted, because it may come back.
func (n *Node) checkSources(ctx context.Context) error {
	var checks errgroup.Group
	checks.Go(func() error { return n.refreshCatalog(ctx) })
	for _, db := range n.Cluster.Sources {
		checks.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, queryTimeout)
			defer cancel()
			if setup, ok := errors.AsType[*source.SetupError](listener.Check(ctx, db)); ok {
				return setup
			}
			return nil
		})
	}
	return checks.Wait()
}

// refreshCatalog loads the newest timetable and window.
func (n *Node) refreshCatalog(ctx context.Context) error {
	select {
	case n.refreshing <- struct{}{}:
		defer func() { <-n.refreshing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	have := n.catalog.Load()
	next, err := n.importer.Catalog(ctx, have)
	if errors.Is(err, importer.ErrNoTimetable) {
		return nil
	}
	if err == nil && next != have {
		if have != nil && next.Version < have.Version {
			n.lostCatalog.Store(have)
		}
		n.useCatalog(next)
		n.catalog.Store(next)
		n.config.Log.Info("timetable loaded", "version", next.Version, "first_day", next.Window.First.String(), "last_day", next.Window.Last.String())
	}
	return err
}

// Now returns the time on the railway clock.
func (n *Node) Now() rail.Instant { return rail.InstantOf(n.clock.Now()) }

// Drain hands the node's cluster tasks and partitions to the others, finishes its requests, and closes.
func (n *Node) Drain() {
	defer n.Close()
	ctx, cancel := context.WithTimeout(context.Background(), n.config.DrainTimeout)
	defer cancel()
	n.clusterTasks.stop()
	n.Booking.Resign(ctx)
	if err := n.Grid.Drain(ctx); err != nil {
		n.config.Log.Warn("stopping all the same", "error", err)
	}
	ctx, cancel = context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	n.watchTasks.stop()
	_ = n.http.Shutdown(ctx) // Close ends what is left
	n.localTasks.stop()
	_ = n.registry.Withdraw(ctx, n.self.Cluster) // else the entry ages out
}

// Close stops at once, and hands nothing over. It may be called again.
func (n *Node) Close() {
	n.clusterTasks.stop()
	n.server.Close()
}
