package allocator

import (
	"context"
	"errors"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// A batch takes no further run once it has this many orders, or this many runs.
	maxBatchOrders = 2000
	maxBatchRuns   = 200
	// maxBatches is the most shared batches that a source has under way, and also the most isolated ones.
	maxBatches = 3
	// fetchEvery spaces the reads of new orders in a rush, so that batches are worth their commit.
	fetchEvery = 10 * time.Millisecond
	fetchSize  = 20_000
)

var errRestarted = errors.New("the database has restarted")

// queues holds one source's pending orders, and schedules their batches. Only the goroutine in serve
// touches it.
type queues struct {
	allocator *sourceAllocator
	byRun     map[rail.RunID]*runQueue
	// ready is the runs that wait for a batch, the longest waiting first.
	ready []*runQueue
	// last is the number up to which every pending order has been fetched.
	last orderdb.Number
	// queued counts the queued orders of all runs.
	queued int
	// serverStart is when the Postgres server that the orders were read from started. It is zero before the first poll.
	serverStart time.Time

	// These count the batches under way. done has room for them all, so no batch ever blocks on it.
	sharedBatches, isolatedBatches int
	done                           chan *batch
}

func newQueues(allocator *sourceAllocator) *queues {
	return &queues{allocator: allocator, byRun: map[rail.RunID]*runQueue{}, done: make(chan *batch, 2*maxBatches)}
}

// serve fences the source, reads its pending orders, and keeps deciding them. It returns when ctx ends
// or when what it has read may no longer be true, and in either case only after its last batch has ended.
func (q *queues) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		for q.sharedBatches+q.isolatedBatches > 0 {
			q.finish(<-q.done)
		}
		q.allocator.waitlisted.Store(0)
		q.allocator.gauges.set(0, 0)
	}()
	if err := q.allocator.fence(ctx); err != nil {
		return err
	}
	var (
		// appended is nil from one fetch until mayFetch fires.
		appended        = q.allocator.ordersAppended
		mayFetch, retry <-chan time.Time
		poll            = time.After(0)
	)
	for {
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-poll:
			poll = time.After(orderdb.PollEvery)
			err = q.poll(ctx)
		case <-appended:
			appended = nil
			mayFetch = time.After(fetchEvery)
			err = q.fetch(ctx)
		case <-mayFetch:
			appended = q.allocator.ordersAppended
		case runs := <-q.allocator.touchedRuns:
			q.reviewWaitlists(runs)
		case b := <-q.done:
			q.finish(b)
			if errors.Is(b.err, orderdb.ErrDeposed) {
				err = b.err
			}
		case <-retry:
		}
		if err != nil {
			return err
		}
		if delayed := q.dispatch(ctx); delayed {
			retry = time.After(retryAfter)
		}
		q.allocator.gauges.set(q.queued, int(q.allocator.waitlisted.Load()))
	}
}

// poll finds the work that time brings, and any work whose notice was lost.
func (q *queues) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	work, err := q.allocator.store.Work(ctx)
	switch {
	case err != nil:
		return err
	case work.Epoch != q.allocator.epoch:
		return orderdb.ErrDeposed
	case !q.serverStart.IsZero() && !q.serverStart.Equal(work.Started):
		return errRestarted // after a failover, orders that are in memory may be gone from the database
	}
	q.serverStart = work.Started
	q.allocator.noteProgress()
	if work.Expired {
		q.allocator.holdsExpired.Raise()
	}
	if work.Unsettled {
		q.allocator.ordersUnsettled.Raise()
	}
	if work.EventDue || work.WebhooksEnabled != q.allocator.config.Settings().Terms.Notify {
		q.allocator.webhooksDue.Raise()
	}
	q.visitIdleRuns()
	if work.Last > q.last {
		if err := q.fetch(ctx); err != nil {
			return err
		}
		q.last = max(q.last, work.Last) // any order that fetch did not return is no longer pending
	}
	return nil
}

// visitIdleRuns schedules the waitlists that time may have moved, and forgets runs with nothing left to remember.
func (q *queues) visitIdleRuns() {
	railway, now := q.allocator.config.Railway(), q.allocator.config.Now()
	for run, queue := range q.byRun {
		switch {
		case queue.scheduled:
		case len(queue.waitlisted) > 0:
			queue.needsReview = time.Since(queue.stockReadAt) > reviewEvery || queue.stock.WaitlistMayMove(railway, run, now)
			q.schedule(queue)
		case !queue.stockIsRecent():
			delete(q.byRun, run)
		}
	}
}

func (q *queues) reviewWaitlists(runs []rail.RunID) {
	for _, run := range runs {
		if queue := q.byRun[run]; queue != nil && len(queue.waitlisted) > 0 {
			queue.needsReview = true
			q.schedule(queue)
		}
	}
}

// fetch reads the orders that follow q.last. Numbers commit in order, so none can appear behind it later.
func (q *queues) fetch(ctx context.Context) error {
	for {
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		orders, err := q.allocator.store.PendingOrders(query, q.last, fetchSize)
		cancel()
		if err != nil {
			return err
		}
		q.allocator.noteProgress()
		for _, order := range orders {
			q.add(order)
		}
		if len(orders) < fetchSize {
			return nil
		}
	}
}

func (q *queues) add(order *orderdb.Pending) {
	run := order.Legs[0].Run
	queue := q.byRun[run]
	if queue == nil {
		queue = &runQueue{run: run, share: maxShare}
		q.byRun[run] = queue
	}
	if order.Status == orderdb.Queued {
		queue.queued = append(queue.queued, order)
		q.queued++
	} else {
		queue.waitlisted = append(queue.waitlisted, order)
		queue.needsReview = true
		q.allocator.waitlisted.Add(1)
	}
	q.last = order.Number
	q.schedule(queue)
}

func (q *queues) schedule(queue *runQueue) {
	if !queue.scheduled && queue.hasWork() {
		queue.scheduled = true
		q.ready = append(q.ready, queue)
	}
}

// dispatch puts as many ready runs into batches as the limits allow. It reports whether some run was
// passed over because its notBefore has not come.
func (q *queues) dispatch(ctx context.Context) (delayed bool) {
	var (
		now     = time.Now()
		filling *batch // the shared batch that has room, if any
		left    = q.ready[:0]
	)
	for _, queue := range q.ready {
		switch {
		case now.Before(queue.notBefore):
			delayed = true
			left = append(left, queue)
		case queue.isolated() && q.isolatedBatches < maxBatches:
			q.isolatedBatches++
			alone := &batch{isolated: true}
			alone.add(queue)
			q.start(ctx, alone)
		case queue.isolated(), filling == nil && q.sharedBatches == maxBatches:
			left = append(left, queue)
		default:
			if filling == nil {
				q.sharedBatches++
				filling = &batch{}
			}
			filling.add(queue)
			if filling.orders >= maxBatchOrders || len(filling.runs) == maxBatchRuns {
				q.start(ctx, filling)
				filling = nil
			}
		}
	}
	if filling != nil {
		q.start(ctx, filling)
	}
	clear(q.ready[len(left):])
	q.ready = left
	return delayed
}

func (q *queues) start(ctx context.Context, b *batch) {
	go func() {
		b.err = q.allocator.execute(ctx, b)
		q.done <- b
	}()
}

// finish brings the queues in line with what a batch wrote, and schedules its runs again.
func (q *queues) finish(b *batch) {
	if b.isolated {
		q.isolatedBatches--
	} else {
		q.sharedBatches--
	}
	for _, run := range b.runs {
		queue := run.queue
		queuedBefore, waitlistedBefore := len(queue.queued), len(queue.waitlisted)
		queue.removeDecided(run.core.Queued)
		q.queued += len(queue.queued) - queuedBefore
		q.allocator.waitlisted.Add(int64(len(queue.waitlisted) - waitlistedBefore))

		queue.planNextBatch(&run.core, b.err)
		queue.scheduled = false
		q.schedule(queue)
	}
}
