package allocator

import (
	"context"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const batchTimeout = 30 * time.Second

// batch is the fronts of some runs' queues, which are decided together and written in one commit. It
// runs in a goroutine of its own, and reports back by setting err and the Status of each order that it
// has moved, or found moved.
type batch struct {
	runs []*batchedRun
	// orders counts the queued orders of all runs.
	orders int
	// isolated says that the batch has a single run, which is recovering from a failed batch:
	// its share of orders grows back with each success.
	isolated bool
	err      error
}

// batchedRun pairs a run's queue with the orders that a batch has taken from it.
type batchedRun struct {
	queue *runQueue
	core  decide.RunBatch
}

func (b *batch) add(queue *runQueue) {
	front := queue.queued[:min(len(queue.queued), queue.share)]
	b.runs = append(b.runs, &batchedRun{
		queue: queue,
		core:  decide.RunBatch{Run: queue.run, Stock: &queue.stock, Queued: front, Waitlisted: queue.waitlisted},
	})
	b.orders += len(front)
	queue.needsReview = false
}

// execute decides and writes a batch, and announces the outcome or prepares for another attempt.
func (a *sourceAllocator) execute(ctx context.Context, b *batch) error {
	attempt, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	written, err := a.decideAndWrite(attempt, b)
	if err != nil || len(written.Decisions) == 0 {
		a.withdrawClaim(attempt, written.Claim)
	}
	if err == nil {
		a.announce(ctx, written.Decisions)
		return nil
	}

	a.retries.Inc()
	for _, run := range b.runs {
		run.queue.forgetStock() // it lacks the seats that this batch chose, and may be why the batch failed
	}
	a.config.Failures.Note(ctx, "cannot allocate seats", a.learnFromFailure(attempt, b, written, err))
	return err
}

// decideAndWrite takes the steps that package decide describes. With an error, it returns as much of the
// write as it had prepared.
func (a *sourceAllocator) decideAndWrite(ctx context.Context, b *batch) (write orderdb.Batch, err error) {
	railway := a.config.Railway()
	if railway == nil {
		return write, orderdb.ErrOtherVersion
	}
	settings := a.config.Settings()
	conditions := decide.Conditions{
		Railway: railway, Now: a.config.Now(), WaitlistCutoff: settings.WaitlistCutoff, WaitlistLimit: settings.WaitlistLimit,
	}
	for _, run := range b.runs {
		run.core.Conditions = conditions
		run.core.SoldElsewhere = a.config.SoldElsewhere(railway, run.core.Run)
	}
	write = orderdb.Batch{Epoch: a.epoch, Version: railway.Edition.Version, Terms: settings.Terms}
	if err := a.loadStock(ctx, b, railway); err != nil {
		return write, err
	}

	claim := a.claims.Open()
	defer claim.Release()
	for _, run := range b.runs {
		run.core.Claim(claim)
	}
	if write.Claim, err = a.shareClaim(ctx, claim); err != nil {
		return write, err
	}
	if err := a.passengers.read(ctx, railway, a.store.Source(), claim); err != nil {
		return write, err
	}
	for _, run := range b.runs {
		write.Decisions = run.core.Decide(write.Decisions, claim)
	}
	if len(write.Decisions) == 0 {
		return write, nil
	}
	if err := a.store.Decide(ctx, write); err != nil {
		return write, err
	}
	if write.Claim != 0 { // other sources exist, and will need these sales if this one goes down now
		sales := claim.Sales()
		a.passengers.rememberSales(a.store.Source(), sales)
		a.config.Sold(a.store.Source(), sales)
	}
	return write, nil
}

// loadStock reads the tickets of those runs that cannot be decided from memory.
func (a *sourceAllocator) loadStock(ctx context.Context, b *batch, railway *compute.Railway) error {
	var (
		stale []*runQueue
		ids   []rail.RunID
	)
	for _, run := range b.runs {
		if !run.queue.stockIsRecent() || !run.core.StockSuffices() {
			stale = append(stale, run.queue)
			ids = append(ids, run.queue.run)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	tickets, err := a.store.RunTickets(ctx, ids)
	if err != nil {
		return err
	}
	for i, queue := range stale {
		if tickets[i].Version != railway.Edition.Version {
			return orderdb.ErrOtherVersion
		}
		queue.stock.Load(railway, &a.layouts, &tickets[i])
		queue.stockReadAt = time.Now()
	}
	return nil
}

// announce marks the orders of committed decisions, and wakes whatever waits for them.
func (a *sourceAllocator) announce(ctx context.Context, decisions []orderdb.Decision) {
	var decided []orderdb.ID
	outcomes := map[orderdb.Status]float64{}
	for _, decision := range decisions {
		decision.Order.Status = decision.Status
		id := decision.Order.ID
		if id.IsPart() {
			a.settler.settleInBackground(ctx, id.Head()) // callers know only the head
			continue
		}
		decided = append(decided, id)
		outcomes[decision.Status]++
	}
	for status, count := range outcomes {
		a.config.Outcomes.WithLabelValues(string(status)).Add(count)
	}
	if len(decided) > 0 {
		a.config.Decided(decided...)
		a.webhooksDue.Raise()
	}
}
