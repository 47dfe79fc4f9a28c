package allocator

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// leaseTerm is how long a dead or frozen allocator goes unreplaced. A longer term spares a busy node
	// needless hand-overs, which are safe but reload the queues.
	leaseTerm = 3 * time.Second
	// maxStall is how long an allocator keeps its lease although its own queries get nowhere.
	maxStall = 2 * leaseTerm
)

var errStalled = errors.New("this node's queries get no answer, so it leaves the source to another")

// compete takes and renews one source's lease whenever it can, and allocates while it has it, until ctx ends.
func (c *Candidate) compete(ctx context.Context, store orderdb.Store) {
	lease, err := store.OpenLease(ctx, c.config.Holder)
	if err != nil {
		c.config.Failures.Note(ctx, "cannot stand for allocator", err)
		return
	}
	defer lease.Close()

	var epoch orderdb.AllocatorEpoch // zero while another node has the lease
	stop := func() {}
	defer func() { stop() }()
	// The pauses vary, so that the sources take turns at Candidate.balancing.
	for alive := true; alive; alive = pace.Sleep(ctx, leaseTerm/5+rand.N(leaseTerm/10)) {
		if allocator := c.allocatorOf(store.Source()); allocator != nil && allocator.stalled() {
			c.config.Failures.Note(ctx, "cannot allocate seats", errStalled)
			stop()
			epoch = 0
			c.standAside(ctx, store, lease)
		}
		balancing := c.config.Railway() != nil && c.balancing.TryLock()
		query, cancel := context.WithTimeout(ctx, leaseTerm)
		next, err := lease.Hold(query, orderdb.Bid{Node: c.config.Node(), Term: leaseTerm, OtherLeases: c.leasesBesides(store), Balance: balancing})
		cancel()
		// After an error the allocator goes on. If another node has taken over, the fence stops this one.
		c.config.Failures.Note(ctx, "cannot stand for allocator", err)
		if err == nil && next != epoch {
			stop()
			epoch = next
			if epoch != 0 {
				stop = c.start(ctx, store, epoch)
			}
		}
		if balancing {
			c.balancing.Unlock()
		}
	}
}

// standAside gives the lease up, and waits until the source answers this node's ordinary queries again.
// The lease has a connection of its own, so a node that can do nothing else could otherwise keep it.
func (c *Candidate) standAside(ctx context.Context, store orderdb.Store, lease *orderdb.Lease) {
	query, cancel := context.WithTimeout(ctx, leaseTerm)
	c.config.Failures.Note(ctx, "cannot hand over the queues", lease.Release(query))
	cancel()
	for pace.Sleep(ctx, leaseTerm/3) {
		query, cancel := context.WithTimeout(ctx, leaseTerm)
		_, err := store.Work(query)
		cancel()
		if err == nil {
			return
		}
	}
}

// leasesBesides counts the other sources that this node allocates for.
func (c *Candidate) leasesBesides(store orderdb.Store) (leases int) {
	for _, other := range c.config.Stores {
		if other.Source() != store.Source() && c.AllocatesFor(other.Source()) {
			leases++
		}
	}
	return leases
}

// start runs a source's allocator. stop ends it and waits for its goroutines, and may be called more than once.
func (c *Candidate) start(ctx context.Context, store orderdb.Store, epoch orderdb.AllocatorEpoch) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	allocator := newSourceAllocator(c.config, c.metrics, store, epoch, c.passengers)
	current := &c.allocators[store.Source()]
	current.Store(allocator)
	allocator.gauges.allocating.Set(1)

	var running sync.WaitGroup
	running.Go(func() { allocator.run(ctx) })
	return sync.OnceFunc(func() {
		current.Store(nil)
		cancel()
		running.Wait()
		allocator.gauges.allocating.Set(0)
	})
}
