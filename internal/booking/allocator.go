package booking

import (
	"context"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// leaseTerm is how long a dead or frozen allocator goes unreplaced. Raising it spares a busy node
// needless hand-overs, which are safe but reload the queues.
const leaseTerm = 3 * time.Second

// allocator is an office's time in charge of every queue. One process decides for all sources, so
// that it alone can keep a passenger off two trains at once.
type allocator struct {
	*Service
	epoch   orderdb.AllocatorEpoch
	desks   []*desk // by source
	claims  claims
	layouts layouts
}

// Allocate stands for allocator until ctx ends.
func (o *Service) Allocate(ctx context.Context) {
	var (
		epoch orderdb.AllocatorEpoch
		stop  = func() {}
	)
	defer func() { stop() }()
	for alive := true; alive; alive = pause(ctx, leaseTerm/4) {
		query, cancel := context.WithTimeout(ctx, leaseTerm)
		next, err := orderdb.LeasesOf(o.config.Cluster).HoldAllocator(query, o.holder, leaseTerm)
		cancel()
		// Without the first source an allocator carries on: each source's fence would stop it.
		if o.complain(ctx, "stand for allocator", err); err != nil || next == epoch {
			continue
		}
		if stop(); next != 0 {
			stop = o.startAllocator(ctx, next)
		}
		epoch = next
	}
}

// Resign lets another office take over at once. Call it after Allocate has returned.
func (o *Service) Resign(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaseTerm)
	defer cancel()
	_, err := orderdb.LeasesOf(o.config.Cluster).HoldAllocator(ctx, o.holder, 0)
	o.complain(ctx, "hand over the queues", err)
}

// Allocating reports whether this office is the allocator.
func (o *Service) Allocating() bool { return o.allocator.Load() != nil }

func (o *Service) startAllocator(ctx context.Context, epoch orderdb.AllocatorEpoch) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	a := &allocator{Service: o, epoch: epoch}
	for _, source := range o.config.Cluster.Sources {
		a.desks = append(a.desks, newDesk(a, source))
	}
	o.allocator.Store(a)
	o.metrics.allocating.Set(1)
	var tasks, fenced sync.WaitGroup
	fenced.Add(len(a.desks))
	for _, d := range a.desks {
		tasks.Go(func() {
			// The last allocator must have stopped selling everywhere before we look at anybody's tickets.
			fence, cancel := context.WithTimeout(ctx, sourcePatience)
			_ = orderdb.In(d.DB).Fence(fence, epoch) // serve tries again
			cancel()
			fenced.Done()
			fenced.Wait()
			d.run(ctx)
		})
	}
	return sync.OnceFunc(func() {
		o.allocator.Store(nil)
		cancel()
		tasks.Wait()
		o.metrics.allocating.Set(0)
	})
}

// HasWaitlist reports whether this office keeps a waitlist in the source, and so needs Touched.
func (o *Service) HasWaitlist(source rail.Source) bool {
	a := o.allocator.Load()
	return a != nil && a.desks[source].waitlisted.Load() > 0
}

// Touched says that some program has changed the tickets or status of runs.
func (o *Service) Touched(source rail.Source, runs []rail.RunID) {
	if a := o.allocator.Load(); a != nil {
		select {
		case a.desks[source].touched <- runs:
		default: // each waitlist is also reviewed in time
		}
	}
}
