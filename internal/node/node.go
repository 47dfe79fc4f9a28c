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
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const queryTimeout = 5 * time.Second

// Node is one running member of a cluster.
type Node struct {
	base
	Replicas replica.Set
	Booking  *booking.Service

	config  Config
	self    state.Node
	audits  *auditMetrics
	listed  atomic.Pointer[[]state.Node]
	catalog atomic.Pointer[importer.Catalog]
	// refreshing is a lock that a caller can give up waiting for.
	refreshing chan struct{}
	// duties is the work that one node does for all, and that a draining node hands on first.
	duties taskGroup

	clock         *railwayClock
	clockVerdict  atomic.Pointer[clockVerdict]
	checkingClock sync.Mutex

	settings         atomic.Pointer[settingsInUse]
	changingSettings sync.Mutex

	// displace closes displaced, and may be called again.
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
	if err := n.openOffice(); err != nil {
		return nil, err
	}
	n.wire(address)
	if err := n.check(ctx); err != nil {
		return nil, err
	}
	if err := state.RegistryOf(n.Cluster).WithJoinLock(ctx, func() error { return n.join(ctx, address) }); err != nil {
		return nil, err
	}
	if err := n.CheckClock(ctx); err != nil {
		_ = state.RegistryOf(n.Cluster).Withdraw(ctx, n.self.Cluster) // else the entry ages out
		return nil, err
	}
	n.startChores()
	n.startSelling()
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

func (n *Node) wire(address grid.Address) {
	now := n.Now
	config := n.apiConfig(now, n.refresh)
	config.Operator, config.Booking = n, n.Booking
	n.API = api.New(config)
	n.Replicas = replica.NewSet(replica.Config{
		Grid: n.Grid, Cluster: n.Cluster, Railway: n.railway.Load, Now: now, Applied: n.applied, Log: n.config.Log,
	}, address)
	n.Grid.Handle(rpc.MethodClock, n.serveClock)
	n.Grid.Handle(rpc.MethodSettings, n.serveSettings)
	n.audits = newAuditMetrics(n.metrics, len(n.Replicas))
	n.metrics.MustRegister(collector{n})
}

// check refuses to start on a source that can never be followed. One that is down may come back.
func (n *Node) check(ctx context.Context) error {
	var checks errgroup.Group
	checks.Go(func() error { return n.refresh(ctx) })
	for _, db := range n.Cluster.Sources {
		checks.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, queryTimeout)
			defer cancel()
			if setup, ok := errors.AsType[*source.SetupError](cdc.Check(ctx, db)); ok {
				return setup
			}
			return nil
		})
	}
	return checks.Wait()
}

// refresh loads the newest timetable and window.
func (n *Node) refresh(ctx context.Context) error {
	select {
	case n.refreshing <- struct{}{}:
		defer func() { <-n.refreshing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	have := n.catalog.Load()
	next, err := importer.New(n.Cluster).Catalog(ctx, have)
	if errors.Is(err, importer.ErrNoTimetable) {
		return nil
	}
	if err == nil && next != have {
		n.use(next)
		n.catalog.Store(next)
		n.config.Log.Info("timetable loaded", "version", next.Version, "first_day", next.Window.First.String(), "last_day", next.Window.Last.String())
	}
	return err
}

// Now is the railway's clock.
func (n *Node) Now() rail.Instant { return rail.InstantOf(n.clock.Now()) }

func (n *Node) startChores() {
	n.keepAgreeing()
	n.repeat(pace.Chore{Name: "compare the clocks", Every: time.Second, Timeout: queryTimeout, Do: n.correctTimeOfDay})
	n.repeat(pace.Chore{Name: "load the timetable", Every: 500 * time.Millisecond, Timeout: 30 * time.Second, Do: n.refresh})
	n.duty(pace.Chore{Name: "open new days", Every: 2 * time.Second, Timeout: 10 * time.Minute, Do: func(ctx context.Context) error {
		if catalog := n.catalog.Load(); catalog != nil && n.clockConfirmed() {
			return importer.New(n.Cluster).Roll(ctx, catalog, n.clock.Now())
		}
		return nil
	}})
	for _, r := range n.Replicas {
		n.work.start(r.Keep)
		n.duties.start(r.Listener.Run)
		n.duty(pace.Chore{Name: "check the source in the background", Every: min(time.Minute, n.config.VerifyEvery/4), Timeout: time.Hour, Do: n.caretaker(r)})
	}
}

func (n *Node) duty(chore pace.Chore) {
	n.duties.start(func(ctx context.Context) { chore.Run(ctx, n.config.Log) })
}

// Drain hands the node's duties and partitions to the others, finishes its requests, and closes.
func (n *Node) Drain() {
	defer n.Close()
	ctx, cancel := context.WithTimeout(context.Background(), n.config.DrainTimeout)
	defer cancel()
	n.duties.stop()
	n.Booking.Resign(ctx)
	if err := n.Grid.Drain(ctx); err != nil {
		n.config.Log.Warn("stopping all the same", "error", err)
	}
	ctx, cancel = context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	n.streams.stop()
	_ = n.http.Shutdown(ctx) // Close ends what is left
	n.work.stop()
	_ = state.RegistryOf(n.Cluster).Withdraw(ctx, n.self.Cluster) // else the entry ages out
}

// Close stops at once, and hands nothing over. It may be called again.
func (n *Node) Close() {
	n.duties.stop()
	n.base.Close()
}
