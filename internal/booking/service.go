package booking

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/allocator"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/webhook"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// One query serves up to maxGroupSize callers, and up to maxWaitingGroups such groups may wait for it.
	maxGroupSize     = 1000
	maxWaitingGroups = 20
	// logFailuresEvery keeps an outage from filling the log.
	logFailuresEvery = 5 * time.Second
)

// Config is everything that a Service depends on.
type Config struct {
	// Settings and WaitlistCutoff are those to start with. See UseSettings.
	Settings       Settings
	WaitlistCutoff time.Duration
	Cluster        *source.Cluster
	// Node returns this node's address in the cluster.
	Node func() string
	// Railway returns the node's timetable, or nil before the first import.
	Railway func() *compute.Railway
	Now     func() rail.Instant
	// Tickets, Cancelled and SoldElsewhere read from the grid for the allocator.
	Tickets       allocator.TicketsFunc
	Cancelled     allocator.CancelledFunc
	SoldElsewhere allocator.SoldElsewhereFunc
	// Tell hands a notice to ApplyRemote on every other node, and soon gives up on any that is silent.
	Tell    func(context.Context, Notice)
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Service is one node's part in selling. It is safe for concurrent use.
type Service struct {
	settings    atomic.Pointer[settingsInUse]
	sources     []*sourceClient // by source
	documentKey rail.DocumentKey
	candidate   *allocator.Candidate

	recent  recentOrders
	waiters waiters
	unsent  unsentNotice
	tell    func(context.Context, Notice)

	// stopQueries ends the queries that callers share, which belong to no caller's context.
	stopQueries context.CancelFunc
	metrics     *metrics
	log         *slog.Logger
	failures    *pace.FailureLog
}

// sourceClient is the service's access to the orders of one source. Concurrent callers share its
// appends and reads, so a rush costs few queries.
type sourceClient struct {
	store   orderdb.Store
	appends pace.Batcher[*orderdb.Entry, orderdb.Appended]
	reads   pace.Batcher[orderdb.ID, *orderdb.Order]
	// recentLoaded says that Service.recent has had the source's recent orders since the node started.
	recentLoaded atomic.Bool
}

// New returns a service, or says what is wrong with its settings. The caller must then call Run, and
// Allocate if this node may be the allocator.
func New(config Config) (*Service, error) {
	if err := config.Settings.validate(); err != nil {
		return nil, err
	}
	queries, stopQueries := context.WithCancel(context.Background())
	s := &Service{
		documentKey: config.Cluster.DocumentKey(),
		unsent:      unsentNotice{ready: pace.NewSignal()},
		tell:        config.Tell,
		stopQueries: stopQueries,
		metrics:     newMetrics(config.Metrics),
		log:         config.Log,
		failures:    &pace.FailureLog{Log: config.Log, Every: logFailuresEvery},
	}
	s.UseSettings(config.Settings, config.WaitlistCutoff)
	s.recent.rotate()

	var stores []orderdb.Store
	for _, db := range config.Cluster.Sources {
		store := orderdb.In(db)
		stores = append(stores, store)
		s.sources = append(s.sources, s.newSourceClient(queries, store))
	}
	sender := webhook.NewSender(webhook.Config{
		Receiver: func() webhook.Receiver { return s.settings.Load().receiver() },
		Railway:  config.Railway,
		Now:      config.Now,
		Metrics:  config.Metrics,
		Failures: s.failures,
	})
	s.candidate = allocator.NewCandidate(allocator.Config{
		Node:          config.Node,
		Holder:        randomID().String(),
		Stores:        stores,
		Railway:       config.Railway,
		Now:           config.Now,
		Settings:      s.allocatorSettings,
		Tickets:       config.Tickets,
		Cancelled:     config.Cancelled,
		SoldElsewhere: config.SoldElsewhere,
		Settle:        s.settle,
		Decided:       s.announceDecided,
		Sold:          s.announceSold,
		Log:           config.Log,
		SendWebhooks:  sender.Drain,
		Outcomes:      s.metrics.outcomes,
		Metrics:       config.Metrics,
		Failures:      s.failures,
	})
	return s, nil
}

func (s *Service) newSourceClient(ctx context.Context, store orderdb.Store) *sourceClient {
	appendGroup := func(ctx context.Context, entries []*orderdb.Entry) ([]orderdb.Appended, error) {
		return s.appendGroup(ctx, store, entries)
	}
	return &sourceClient{store: store, appends: sharedQuery(ctx, appendGroup), reads: sharedQuery(ctx, store.Orders)}
}

func sharedQuery[In, Out any](ctx context.Context, query func(context.Context, []In) ([]Out, error)) pace.Batcher[In, Out] {
	return pace.Batcher[In, Out]{
		MaxSize:    maxGroupSize,
		MaxWaiting: maxWaitingGroups,
		Do: func(inputs []In) ([]Out, error) {
			ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
			defer cancel()
			return query(ctx, inputs)
		},
	}
}

// Run sends this node's notices and keeps up with the cluster's recent orders. When ctx ends, it also
// ends the service's shared queries.
func (s *Service) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	for _, client := range s.sources {
		tasks.Go(func() { s.followRecentOrders(ctx, client) })
	}
	rotation := time.NewTicker(keyLife)
	defer rotation.Stop()
	for {
		select {
		case <-ctx.Done():
			s.stopQueries()
			return
		case <-rotation.C:
			s.recent.rotate()
		case <-s.unsent.ready:
			s.tell(ctx, s.unsent.take())
		}
	}
}

// Allocate competes for each source's lease, and allocates for the sources whose lease it has, until ctx ends.
func (s *Service) Allocate(ctx context.Context) { s.candidate.Run(ctx) }

// Resign lets other nodes become the allocators at once. Call it after Allocate has returned.
func (s *Service) Resign(ctx context.Context) { s.candidate.Resign(ctx) }

// AllocatesFor reports whether this node is a source's allocator.
func (s *Service) AllocatesFor(number rail.Source) bool { return s.candidate.AllocatesFor(number) }

// HasWaitlist reports whether this node keeps a waitlist in the source, and so needs calls of Touched.
func (s *Service) HasWaitlist(number rail.Source) bool { return s.candidate.HasWaitlist(number) }

// Touched says that some program has changed the tickets or status of runs, which may move their waitlists.
func (s *Service) Touched(number rail.Source, runs []rail.RunID) { s.candidate.Touched(number, runs) }
