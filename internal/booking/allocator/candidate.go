package allocator

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// leaseTerm is how long a dead or frozen allocator goes unreplaced. A longer term spares a busy node
// needless hand-overs, which are safe but reload the queues.
const leaseTerm = 3 * time.Second

// Candidate competes for the allocator's lease, and allocates for every source while it holds it. One
// process decides for all sources, because its claims are what keeps a passenger off two trains at once.
//
// The lease, a row in the first source, only chooses who allocates. Safety does not depend on it, or on
// any clock, but on fencing:
//
//   - Each new holder of the lease gets an epoch that is higher than all before it.
//   - Each source has a fence, a row with an epoch that only rises. A new allocator raises it to its own
//     before it reads the source's orders.
//   - A batch locks the fence and checks the epoch in the transaction that writes it. So raising the fence
//     waits for any batch that is being written, and every later batch of an older epoch fails.
//
// A node that freezes and wakes up therefore does no harm:
//
//	node A, epoch 7              a source                   node B
//	decides a batch, freezes     fence = 7
//	                                                        takes the expired lease, with epoch 8
//	                             fence = 8                  raises the fence
//	                                                        reads the same orders, decides and commits
//	wakes, writes its batch      refuses it: ErrDeposed
//	cannot renew, and stops
//
// Had A's write come before the fence rose, B would have read those orders as already decided.
type Candidate struct {
	config  *Config
	metrics *metrics
	// current is nil unless this node is the allocator.
	current atomic.Pointer[tenure]
}

// tenure is one unbroken time as the allocator.
type tenure struct {
	sources []*sourceAllocator // by source
}

// NewCandidate registers the allocator's metrics. Nothing happens until Run.
func NewCandidate(config Config) *Candidate {
	return &Candidate{config: &config, metrics: newMetrics(config.Metrics, len(config.Stores))}
}

// Run takes and renews the lease whenever it can, and allocates while it has it, until ctx ends.
func (c *Candidate) Run(ctx context.Context) {
	var epoch orderdb.AllocatorEpoch // zero while another node has the lease
	stop := func() {}
	defer func() { stop() }()
	for alive := true; alive; alive = pace.Sleep(ctx, leaseTerm/4) {
		query, cancel := context.WithTimeout(ctx, leaseTerm)
		next, err := c.config.Leases.HoldAllocator(query, c.config.Holder, leaseTerm)
		cancel()
		if err != nil {
			// The other sources go on selling while the first is down. If another node has taken
			// over meanwhile, their fences stop this one.
			c.config.Failures.Note(ctx, "cannot stand for allocator", err)
			continue
		}
		if next == epoch {
			continue
		}
		stop()
		epoch = next
		if epoch != 0 {
			stop = c.start(ctx, epoch)
		}
	}
}

// Resign lets another node take over at once. Call it after Run has returned.
func (c *Candidate) Resign(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaseTerm)
	defer cancel()
	_, err := c.config.Leases.HoldAllocator(ctx, c.config.Holder, 0)
	c.config.Failures.Note(ctx, "cannot hand over the queues", err)
}

// start begins a tenure. stop ends it and waits for its goroutines, and may be called more than once.
func (c *Candidate) start(ctx context.Context, epoch orderdb.AllocatorEpoch) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var (
		started    tenure
		claims     decide.Claims
		passengers = newPassengerTickets(c.config.Tickets, c.config.Cancelled, len(c.config.Stores))
	)
	for _, store := range c.config.Stores {
		started.sources = append(started.sources, newSourceAllocator(c.config, c.metrics, store, epoch, &claims, passengers))
	}
	c.current.Store(&started)
	c.metrics.allocating.Set(1)

	// Fence the last allocator out of every source before reading any passenger's tickets, so that
	// those reads see all that it sold. A source that does not answer in time must not hold up the
	// others, so its error is dropped here: it is fenced before its own queues are served.
	var running, fenced sync.WaitGroup
	fenced.Add(len(started.sources))
	for _, allocator := range started.sources {
		running.Go(func() {
			_ = allocator.fence(ctx, orderdb.OtherSourceTimeout)
			fenced.Done()
			fenced.Wait()
			allocator.run(ctx)
		})
	}
	return sync.OnceFunc(func() {
		c.current.Store(nil)
		cancel()
		running.Wait()
		c.metrics.allocating.Set(0)
	})
}

// Allocating reports whether this node is the allocator.
func (c *Candidate) Allocating() bool { return c.current.Load() != nil }

// allocatorOf returns nil unless this node allocates for the source.
func (c *Candidate) allocatorOf(source rail.Source) *sourceAllocator {
	if current := c.current.Load(); current != nil {
		return current.sources[source]
	}
	return nil
}

// Appended says that a source has new orders. Without it they are found at the next poll.
func (c *Candidate) Appended(source rail.Source) {
	if allocator := c.allocatorOf(source); allocator != nil {
		allocator.ordersAppended.Raise()
	}
}

// HasWaitlist reports whether this node keeps a waitlist in the source, and so needs calls of Touched.
func (c *Candidate) HasWaitlist(source rail.Source) bool {
	allocator := c.allocatorOf(source)
	return allocator != nil && allocator.waitlisted.Load() > 0
}

// Touched says that some program has changed the tickets or status of runs. It never blocks.
func (c *Candidate) Touched(source rail.Source, runs []rail.RunID) {
	if allocator := c.allocatorOf(source); allocator != nil {
		select {
		case allocator.touchedRuns <- runs:
		default: // every waitlist is reviewed within reviewEvery anyway
		}
	}
}
