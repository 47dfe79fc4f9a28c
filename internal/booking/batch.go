package booking

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const batchTimeout = 30 * time.Second

// batch decides the front of some runs' queues, and writes the result in one commit. It sets the
// Status of each order that it has moved, or found moved.
type batch struct {
	*desk
	turns    []*turn
	orders   int
	troubled bool
	err      error
}

func (b *batch) add(r *queue) {
	share := min(len(r.queued), r.share)
	b.turns = append(b.turns, &turn{queue: r, queued: r.queued[:share], waiting: r.waiting})
	b.orders += share
	r.review = false
}

// contended reports whether the batch lost to another writer, which is no fault.
func (b *batch) contended() bool {
	return errors.Is(b.err, orderdb.ErrSeatTaken) || errors.Is(b.err, orderdb.ErrSeatLocked) || errors.Is(b.err, orderdb.ErrOrderChanged)
}

func (b *batch) run(life context.Context) error {
	ctx, cancel := context.WithTimeout(life, batchTimeout)
	defer cancel()
	decisions, err := b.decide(ctx)
	if b.err = err; err != nil {
		b.metrics.retries.Inc()
		for _, t := range b.turns {
			t.queue.stock.readAt = time.Time{}
		}
		switch {
		case errors.Is(err, orderdb.ErrOrderChanged):
			b.complain(life, "read orders", b.rereadOrders(ctx))
		case errors.Is(err, orderdb.ErrSeatLocked) && b.troubled:
			b.turns[0].queue.stock.shun(decisions)
		case !b.contended() && !errors.Is(err, orderdb.ErrOtherVersion):
			b.complain(life, "allocate seats", err)
		}
		return err
	}
	var decided []orderdb.OrderID
	outcomes := map[orderdb.OrderStatus]float64{}
	for _, d := range decisions {
		d.Order.Status = d.Status
		if id := d.Order.ID; !id.IsPart() {
			decided = append(decided, id)
			outcomes[d.Status]++
		} else {
			// If too many are under way, the next poll finds it.
			b.settling.TryGo(func() error {
				b.complain(life, "settle an order", b.settleInTime(life, id.Head()))
				return nil
			})
		}
	}
	for status, n := range outcomes {
		b.metrics.outcomes.WithLabelValues(string(status)).Add(n)
	}
	if len(decided) > 0 {
		b.spread(0, decided...)
		b.deliver.raise()
	}
	return nil
}

func (b *batch) decide(ctx context.Context) (decisions []orderdb.Decision, err error) {
	railway := b.config.Railway()
	if railway == nil {
		return nil, orderdb.ErrOtherVersion
	}
	now, settings := b.config.Now(), b.settings.Load()
	for _, t := range b.turns {
		t.railway, t.now, t.waitlistFrom, t.waitlistLimit = railway, now, now.Add(settings.WaitlistCutoff), settings.QueueLimit
	}
	if err := b.readStock(ctx, railway); err != nil {
		return nil, err
	}
	claim := b.claims.open(b.Number)
	defer claim.close()
	for _, t := range b.turns {
		t.claim(claim)
	}
	if err := b.readRides(ctx, railway, claim); err != nil {
		return nil, err
	}
	for _, t := range b.turns {
		decisions = t.decide(decisions, claim)
	}
	if len(decisions) == 0 {
		return nil, nil
	}
	err = orderdb.In(b.DB).Decide(ctx, b.epoch, railway.Edition.Version, b.terms(), decisions)
	claim.written = err == nil
	return decisions, err
}

// readStock reads the tickets of the runs that cannot do with what they remember.
func (b *batch) readStock(ctx context.Context, railway *compute.Railway) error {
	stale := slices.DeleteFunc(slices.Clone(b.turns), (*turn).ample)
	if len(stale) == 0 {
		return nil
	}
	runs := make([]rail.RunID, len(stale))
	for i, t := range stale {
		runs[i] = t.queue.run
	}
	tickets, err := orderdb.In(b.DB).RunTickets(ctx, runs)
	for i := range tickets {
		if tickets[i].Version != railway.Edition.Version {
			return orderdb.ErrOtherVersion
		}
		stale[i].queue.stock.load(railway, b.layouts.of, &tickets[i])
	}
	return err
}

// rereadOrders finds the orders that were cancelled while they waited here, or that an earlier batch
// did write although it seemed to fail.
func (b *batch) rereadOrders(ctx context.Context) error {
	var orders []*orderdb.Pending
	for _, t := range b.turns {
		orders = append(append(orders, t.queued...), t.waiting...)
	}
	return orderdb.In(b.DB).RereadStatuses(ctx, orders)
}
