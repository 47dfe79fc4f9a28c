package allocator

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// expireAtOnce is the most holds that one commit expires.
	expireAtOnce = 500
	// maxTouchedReports is how many calls of Touched may wait for the queues.
	maxTouchedReports = 1024
)

// sourceAllocator is the allocator of one source, for one epoch. It asks other sources only about
// passengers, and does without their answers, so a source that is slow or down holds up no other for long.
type sourceAllocator struct {
	config *Config
	store  orderdb.Store
	epoch  orderdb.AllocatorEpoch

	claims     decide.Claims
	passengers *passengerTickets

	layouts seating.Layouts
	settler *settler
	retries prometheus.Counter
	gauges  sourceMetrics

	// ordersAppended and touchedRuns wake the queues.
	ordersAppended pace.Signal
	touchedRuns    chan []rail.RunID
	// Each of these wakes one background task.
	holdsExpired, ordersUnsettled, webhooksDue pace.Signal
	// waitlisted counts the orders on all the source's waitlists. Only the queues change it.
	waitlisted atomic.Int64
	// progressed is when the source last answered the queues.
	progressed atomic.Pointer[time.Time]
}

func newSourceAllocator(config *Config, metrics *metrics, store orderdb.Store, epoch orderdb.AllocatorEpoch, passengers *passengerTickets) *sourceAllocator {
	a := &sourceAllocator{
		config:          config,
		store:           store,
		epoch:           epoch,
		passengers:      passengers,
		settler:         newSettler(config, store),
		retries:         metrics.retries,
		gauges:          metrics.sources[store.Source()],
		ordersAppended:  pace.NewSignal(),
		touchedRuns:     make(chan []rail.RunID, maxTouchedReports),
		holdsExpired:    pace.NewSignal(),
		ordersUnsettled: pace.NewSignal(),
		webhooksDue:     pace.NewSignal(),
	}
	a.noteProgress()
	return a
}

func (a *sourceAllocator) noteProgress() {
	now := time.Now()
	a.progressed.Store(&now)
}

func (a *sourceAllocator) stalled() bool { return time.Since(*a.progressed.Load()) > maxStall }

// fence shuts earlier allocators out of the source. It fails if a later one has done the same.
func (a *sourceAllocator) fence(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	return a.store.Fence(ctx, a.epoch)
}

// run allocates until ctx ends, and returns when all its goroutines have.
func (a *sourceAllocator) run(ctx context.Context) {
	var tasks sync.WaitGroup
	onSignal := func(signal pace.Signal, failure string, do func(context.Context) error) {
		tasks.Go(func() {
			for signal.Wait(ctx, time.Hour) {
				a.config.Failures.Note(ctx, failure, do(ctx))
			}
		})
	}
	onSignal(a.holdsExpired, "cannot expire holds", a.expireHolds)
	onSignal(a.ordersUnsettled, "cannot settle orders", a.settler.settleUnsettled)
	onSignal(a.webhooksDue, "cannot deliver webhooks", func(ctx context.Context) error { return a.config.SendWebhooks(ctx, a.store) })
	tasks.Go(func() { a.settler.watchForLosses(ctx) })
	tasks.Go(func() { a.settler.watchOverdueParts(ctx) })

	// After a failure the queues may be wrong, so each attempt starts with empty ones.
	for alive := true; alive; alive = pace.Sleep(ctx, orderdb.PollEvery/2) {
		if err := newQueues(a).serve(ctx); !errors.Is(err, orderdb.ErrDeposed) { // a hand-over is no fault
			a.config.Failures.Note(ctx, "cannot allocate seats", err)
		}
	}
	tasks.Wait()
	a.settler.wait()
}

func (a *sourceAllocator) expireHolds(ctx context.Context) error {
	for {
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		ids, err := a.store.ExpireOrders(query, expireAtOnce, a.config.Settings().Terms)
		cancel()
		a.config.Outcomes.WithLabelValues(string(orderdb.Expired)).Add(float64(len(ids)))
		if len(ids) < expireAtOnce {
			return err
		}
	}
}
