package allocator

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Candidate competes for the lease of each source's allocator, and allocates for a source while it holds
// that lease. It also takes a lease from a node that has at least two more, which spreads the sources evenly.
//
// A lease, a row in its own source, only chooses who allocates. Safety does not depend on it, or on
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
	config     *Config
	metrics    *metrics
	passengers *passengerTickets
	// allocators has an entry for each source, which is nil unless this node is its allocator.
	allocators []atomic.Pointer[sourceAllocator]
	// balancing lets the node take one lease at a time from a live holder. Otherwise it would take them all at once.
	balancing sync.Mutex
}

// NewCandidate registers the allocator's metrics. Nothing happens until Run.
func NewCandidate(config Config) *Candidate {
	sources := len(config.Stores)
	return &Candidate{
		config:     &config,
		metrics:    newMetrics(config.Metrics, sources),
		passengers: newPassengerTickets(config.Tickets, config.Cancelled, sources),
		allocators: make([]atomic.Pointer[sourceAllocator], sources),
	}
}

// Run competes for every source's lease, each on its own, until ctx ends.
func (c *Candidate) Run(ctx context.Context) {
	var sources sync.WaitGroup
	for _, store := range c.config.Stores {
		sources.Go(func() { c.compete(ctx, store) })
	}
	sources.Wait()
}

// Resign lets other nodes take over at once. Call it after Run has returned.
func (c *Candidate) Resign(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaseTerm)
	defer cancel()
	var sources sync.WaitGroup
	for _, store := range c.config.Stores {
		sources.Go(func() {
			lease, err := store.OpenLease(ctx, c.config.Holder)
			if err == nil {
				defer lease.Close()
				err = lease.Release(ctx)
			}
			c.config.Failures.Note(ctx, "cannot hand over the queues", err)
		})
	}
	sources.Wait()
}

// AllocatesFor reports whether this node is a source's allocator.
func (c *Candidate) AllocatesFor(source rail.Source) bool { return c.allocatorOf(source) != nil }

// allocatorOf returns nil unless this node allocates for the source.
func (c *Candidate) allocatorOf(source rail.Source) *sourceAllocator {
	return c.allocators[source].Load()
}

// SoldIn records what a source's allocator on another node has just sold. It counts against those
// passengers if the source goes down before the grid has the tickets.
func (c *Candidate) SoldIn(source rail.Source, sales orderdb.PassengerRides) {
	c.passengers.rememberSales(source, sales)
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
