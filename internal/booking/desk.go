package booking

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	expireSize  = 500
	maxSettling = 64
)

// desk is the allocator's work in one source. No desk waits for another.
type desk struct {
	*allocator
	*source.DB
	appended, expire, settleAll, deliver signal
	touched                              chan []rail.RunID
	settling                             errgroup.Group
	waitlisted                           atomic.Int64
}

func newDesk(a *allocator, source *source.DB) *desk {
	d := &desk{
		allocator: a, DB: source, touched: make(chan []rail.RunID, 1024),
		appended: newSignal(), expire: newSignal(), settleAll: newSignal(), deliver: newSignal(),
	}
	d.settling.SetLimit(maxSettling)
	return d
}

func (d *desk) run(ctx context.Context) {
	var chores sync.WaitGroup
	chore := func(wake signal, what string, do func(context.Context) error) {
		chores.Go(func() {
			for wake.await(ctx, time.Hour) {
				d.complain(ctx, what, do(ctx))
			}
		})
	}
	chore(d.expire, "expire holds", d.expireHolds)
	chore(d.settleAll, "settle orders", d.settleUnsettled)
	chore(d.deliver, "deliver webhooks", d.deliverEvents)
	chores.Go(func() { d.watchForLosses(ctx) })
	chores.Go(func() { d.watchOverdueParts(ctx) })
	for alive := true; alive; alive = pause(ctx, pollEvery/2) {
		q := &queues{desk: d, byRun: map[rail.RunID]*queue{}, done: make(chan *batch, 2*maxBatches)}
		d.complain(ctx, "allocate seats", q.serve(ctx))
	}
	chores.Wait()
	_ = d.settling.Wait() // they report for themselves
}

func (d *desk) expireHolds(ctx context.Context) error {
	for {
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		ids, err := orderdb.In(d.DB).ExpireOrders(query, expireSize, d.terms())
		cancel()
		d.metrics.outcomes.WithLabelValues(string(orderdb.OrderExpired)).Add(float64(len(ids)))
		if len(ids) < expireSize {
			return err
		}
	}
}

func (d *desk) settleUnsettled(ctx context.Context) error {
	query, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	ids, err := orderdb.In(d.DB).UnsettledOrders(query)
	return errors.Join(err, d.settleEach(ctx, ids))
}

func (d *desk) settleInTime(ctx context.Context, id orderdb.OrderID) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return d.settle(ctx, id)
}
