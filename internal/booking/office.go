// Package booking takes orders, gives them seats in turn, and sees them through to payment.
package booking

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	// queryTimeout bounds a query that a caller waits for.
	queryTimeout = 10 * time.Second
	// sourcePatience bounds the wait for a source that the work in hand does not write to.
	sourcePatience = 2 * time.Second
	// pollEvery is how long anything waits if the news of it is lost.
	pollEvery = time.Second
)

// Settings are the operator's choices. The tags make them flags.
type Settings struct {
	HoldTime      time.Duration `default:"15m" help:"How long seats are held for payment."`
	QueueLimit    int           `default:"50000" help:"Most orders in one run's queue, and on its waitlist."`
	WebhookURL    string        `name:"webhook-url" and:"webhook" placeholder:"URL" help:"Where to post order events."`
	WebhookSecret string        `and:"webhook" placeholder:"SECRET" help:"What webhooks are signed with. Prefer the variable to the flag."`

	AllowPlainWebhook bool `help:"Post events over http:// even to a public address."`
}

// Config is what an office stands on.
type Config struct {
	// Settings and WaitlistCutoff are those to start with. See UseSettings.
	Settings
	WaitlistCutoff time.Duration
	Cluster        *source.Cluster
	// Railway returns the node's timetable, or nil before the first import.
	Railway func() *compute.Railway
	Now     func() rail.Instant
	// Tickets visits the live tickets that passengers have in a source, as the grid knows them. With
	// latest, it succeeds only if they include every commit so far.
	Tickets func(ctx context.Context, railway *compute.Railway, source rail.Source, documents []rail.DocumentHash, latest bool, visit func(rail.Ticket)) error
	// Cancelled returns those of the rides' runs that are cancelled, as the grid knows them. latest is as for Tickets.
	Cancelled func(ctx context.Context, railway *compute.Railway, rides []timetable.Ride, latest bool) ([]rail.RunID, error)
	// Tell hands news to the other nodes' Hear, and soon gives up on any that is silent.
	Tell    func(context.Context, Notice)
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Service is one node's part in selling. Every office takes orders; one at a time is the allocator.
type Service struct {
	config   Config
	settings atomic.Pointer[settingsInUse]
	sources  []*counter
	seen     seenOrders
	waiters  waiters
	metrics  *metrics
	// holder names this office in the allocator's lease.
	holder    string
	allocator atomic.Pointer[allocator]

	unsent struct {
		sync.Mutex
		Notice
	}
	sendNews signal

	life       context.Context
	end        context.CancelFunc
	complaints rate.Sometimes
}

// counter is the office's way to one source. Concurrent callers share its queries.
type counter struct {
	*source.DB
	appends batcher[*orderdb.Entry, orderdb.Appended]
	reads   batcher[orderdb.OrderID, *orderdb.Order]
	// recalled says that the office has seen the source's recent orders.
	recalled atomic.Bool
}

// New returns an office, or says what is wrong with its settings.
func New(c Config) (*Service, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	o := &Service{
		config: c, holder: newID().String(),
		sendNews: newSignal(), complaints: rate.Sometimes{Interval: 5 * time.Second},
	}
	o.UseSettings(c.Settings, c.WaitlistCutoff)
	o.life, o.end = context.WithCancel(context.Background())
	o.seen.turnOver()
	o.metrics = newMetrics(c.Metrics, len(c.Cluster.Sources))
	for _, source := range c.Cluster.Sources {
		s := &counter{DB: source}
		s.reads.life, s.reads.do = o.life, orderdb.In(source).Orders
		s.appends.life, s.appends.do = o.life, func(ctx context.Context, entries []*orderdb.Entry) ([]orderdb.Appended, error) {
			return o.appendGroup(ctx, source, entries)
		}
		o.sources = append(o.sources, s)
	}
	return o, nil
}

// Run keeps the office informed until ctx ends, which also ends its queries.
func (o *Service) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	for _, source := range o.sources {
		tasks.Go(func() { o.recall(ctx, source) })
	}
	turnOver := time.NewTicker(KeyLife)
	defer turnOver.Stop()
	for {
		select {
		case <-ctx.Done():
			o.end()
			return
		case <-turnOver.C:
			o.seen.turnOver()
		case <-o.sendNews:
			o.unsent.Lock()
			news := o.unsent.Notice
			o.unsent.Notice = Notice{}
			o.unsent.Unlock()
			o.config.Tell(ctx, news)
		}
	}
}

// complain logs a failure that will be retried, without letting an outage fill the log.
func (o *Service) complain(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		o.complaints.Do(func() { o.config.Log.Warn("cannot "+what, "error", err) })
	}
}

// signal wakes one loop. Calls that come while it is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// await returns when the signal is raised or after d, and reports false if ctx has ended. The nil
// signal is never raised.
func (s signal) await(ctx context.Context, d time.Duration) (alive bool) {
	select {
	case <-ctx.Done():
	case <-s:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

func pause(ctx context.Context, d time.Duration) (alive bool) { return signal(nil).await(ctx, d) }
