package booking

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// A batch takes up to maxShare orders of each run, so a hot train cannot crowd out the others.
	maxShare       = 1000
	maxBatchOrders = 2000
	maxBatchRuns   = 200
	// maxBatches bounds a source's ordinary batches at once, and apart from them its troubled ones.
	maxBatches = 3
	// fetchEvery spaces the reads of new orders in a rush, so that batches are worth their commit.
	fetchEvery = 10 * time.Millisecond
	fetchSize  = 20_000
	// retryAfter is the pause for a run that had to wait for another.
	retryAfter = 20 * time.Millisecond
	// reviewEvery bounds how long a waitlist can miss a freed seat that the change stream did not show.
	reviewEvery = time.Minute
)

var errRestarted = errors.New("the database has restarted")

// queue is one run's pending orders, in the order of their appends.
type queue struct {
	run             rail.RunID
	queued, waiting []*orderdb.Pending
	// review says that the waitlist may be able to move.
	review bool
	// scheduled says that the run is among the ready, or in a batch.
	scheduled bool
	// share is below maxShare after a failed batch. The run then goes alone, and troubles no other.
	share     int
	notBefore time.Time
	// stock belongs to the run's batch, while it has one.
	stock stock
}

// queues is a source's pending orders. One goroutine owns it.
type queues struct {
	*desk
	byRun              map[rail.RunID]*queue
	ready              []*queue
	last               orderdb.Number
	queued             int
	ordinary, troubled int // batches under way
	done               chan *batch
}

// serve reads the queues afresh, and works them until something makes it doubt what it has read.
func (q *queues) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		for cancel(); q.ordinary+q.troubled > 0; {
			_ = q.finish(<-q.done)
		}
		q.waitlisted.Store(0)
		q.metrics.setDepth(q.Number, 0, 0)
	}()
	fence, stop := context.WithTimeout(ctx, queryTimeout)
	err := orderdb.In(q.DB).Fence(fence, q.epoch)
	stop()
	var (
		started     time.Time
		appended    = q.appended
		rest, retry <-chan time.Time
		poll        = time.After(0)
	)
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-poll:
			poll, err = time.After(pollEvery), q.poll(ctx, &started)
		case <-appended:
			appended, rest, err = nil, time.After(fetchEvery), q.fetch(ctx)
		case <-rest:
			appended = q.appended
		case runs := <-q.touched:
			for _, run := range runs {
				if r := q.byRun[run]; r != nil && len(r.waiting) > 0 {
					r.review = true
					q.schedule(r)
				}
			}
		case b := <-q.done:
			err = q.finish(b)
		case <-retry:
		}
		if err == nil && q.dispatch(ctx) {
			retry = time.After(retryAfter)
		}
		q.metrics.setDepth(q.Number, q.queued, int(q.waitlisted.Load()))
	}
	return err
}

// poll finds the work that time brings, and any whose news was lost.
func (q *queues) poll(ctx context.Context, started *time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	work, err := orderdb.In(q.DB).Work(ctx)
	switch {
	case err != nil:
		return err
	case work.Epoch != q.epoch:
		return orderdb.ErrDeposed
	case !started.IsZero() && !started.Equal(work.Started):
		return errRestarted
	}
	*started = work.Started
	for s, due := range map[signal]bool{q.expire: work.Expired, q.settleAll: work.Unsettled, q.deliver: work.EventDue} {
		if due {
			s.raise()
		}
	}
	railway, now := q.config.Railway(), q.config.Now()
	for run, r := range q.byRun {
		switch {
		case r.scheduled:
		case len(r.waiting) > 0:
			r.review = r.stock.outdated(railway, run, now)
			q.schedule(r)
		case !r.stock.recent():
			delete(q.byRun, run)
		}
	}
	if work.Last > q.last {
		if err := q.fetch(ctx); err != nil {
			return err
		}
		q.last = max(q.last, work.Last)
	}
	return nil
}

// fetch reads the orders that have come. Numbers commit in order, so none can appear behind last.
func (q *queues) fetch(ctx context.Context) error {
	for {
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		orders, err := orderdb.In(q.DB).PendingOrders(query, q.last, fetchSize)
		if cancel(); err != nil {
			return err
		}
		for _, order := range orders {
			run := order.Legs[0].Run
			r := q.byRun[run]
			if r == nil {
				r = &queue{run: run, share: maxShare}
				q.byRun[run] = r
			}
			if q.last = order.Number; order.Status == orderdb.OrderQueued {
				r.queued = append(r.queued, order)
				q.queued++
			} else {
				r.waiting, r.review = append(r.waiting, order), true
				q.waitlisted.Add(1)
			}
			q.schedule(r)
		}
		if len(orders) < fetchSize {
			return nil
		}
	}
}

func (q *queues) schedule(r *queue) {
	if !r.scheduled && (len(r.queued) > 0 || r.review && len(r.waiting) > 0) {
		r.scheduled, q.ready = true, append(q.ready, r)
	}
}

// dispatch starts what batches it can, and reports whether some run is only waiting for its time.
func (q *queues) dispatch(ctx context.Context) (later bool) {
	var filling *batch
	now := time.Now()
	start := func(b *batch) { go func() { b.err = b.run(ctx); q.done <- b }() }
	q.ready = slices.DeleteFunc(q.ready, func(r *queue) bool {
		switch troubled := r.share < maxShare; {
		case now.Before(r.notBefore):
			later = true
			return false
		case troubled && q.troubled < maxBatches:
			q.troubled++
			b := &batch{desk: q.desk, troubled: true}
			b.add(r)
			start(b)
			return true
		case troubled || filling == nil && q.ordinary == maxBatches:
			return false
		case filling == nil:
			q.ordinary++
			filling = &batch{desk: q.desk}
		}
		if filling.add(r); filling.orders >= maxBatchOrders || len(filling.turns) == maxBatchRuns {
			start(filling)
			filling = nil
		}
		return true
	})
	if filling != nil {
		start(filling)
	}
	return later
}

// finish brings the queues in line with what a batch wrote.
func (q *queues) finish(b *batch) error {
	if b.troubled {
		q.troubled--
	} else {
		q.ordinary--
	}
	for _, t := range b.turns {
		r := t.queue
		before, waited := len(r.queued), len(r.waiting)
		for _, order := range t.queued {
			if order.Status == orderdb.OrderWaitlisted {
				// A seat may have been freed before anybody watched this run.
				r.waiting, r.review = append(r.waiting, order), r.review || waited == 0
			}
		}
		// The batch has marked each order that left. All are within its share, at the front.
		kept := slices.DeleteFunc(slices.Clone(t.queued), func(o *orderdb.Pending) bool { return o.Status != orderdb.OrderQueued })
		r.queued = r.queued[len(t.queued)-len(kept):]
		copy(r.queued, kept)
		r.waiting = slices.DeleteFunc(r.waiting, func(o *orderdb.Pending) bool { return o.Status != orderdb.OrderWaitlisted })
		q.queued += len(r.queued) - before
		q.waitlisted.Add(int64(len(r.waiting) - waited))

		switch {
		case errors.Is(b.err, orderdb.ErrOtherVersion) || errors.Is(b.err, errNoGrid):
			r.review, r.notBefore = true, time.Now().Add(5*retryAfter)
		case b.err != nil:
			r.review, r.share, r.notBefore = true, max(len(t.queued)/4, 1), time.Now().Add(retryAfter)
			if !b.contended() {
				r.notBefore = time.Now().Add(pollEvery)
			}
		case t.blocked:
			r.review, r.notBefore = true, time.Now().Add(retryAfter)
		default:
			r.share = min(r.share*4, maxShare)
		}
		r.scheduled = false
		q.schedule(r)
	}
	if errors.Is(b.err, orderdb.ErrDeposed) {
		return b.err
	}
	return nil
}
