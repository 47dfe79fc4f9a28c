package cdc

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// batchBytes is about the most that a reader gets at once, and so applies under one lock.
	batchBytes = 512 << 10
	// maxUnjournalledBytes stops the stream while the journal cannot keep up.
	maxUnjournalledBytes = 32 << 20
	// The feed keeps this much that is already journalled, for readers that lag a little.
	keptBytes, keptBatches = 8 << 20, 8192
)

var (
	// ErrTooOld sends a reader to the journal.
	ErrTooOld = errors.New("the position is no longer in memory")
	// ErrNotLeading means that this listener is not streaming.
	ErrNotLeading = errors.New("this node is not the source's listener")
)

// feed holds the latest transactions for nodes to pull. A slow node delays nobody: it falls back
// to the journal.
type feed struct {
	mu      sync.Mutex
	batches []Batch // chained; the first `journalled` of them are in the journal
	open    Batch
	// changed is closed, and cleared, when a transaction arrives or the journal advances.
	changed chan struct{}

	journalled                         int
	journalledBytes, unjournalledBytes int
	// eventful is set while more than heartbeats await the journal.
	eventful bool
}

func newFeed(head rail.Position) *feed { return &feed{open: Batch{Prev: head, End: head}} }

// await releases the lock until something changes.
func (f *feed) await(ctx context.Context) error {
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	changed := f.changed
	f.mu.Unlock()
	defer f.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (f *feed) announce() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

func (f *feed) cut() {
	if f.open.Size() > 0 {
		f.batches = append(f.batches, f.open)
		f.unjournalledBytes += f.open.Size()
		f.open = Batch{Prev: f.open.End, End: f.open.End, AsOf: f.open.AsOf}
	}
}

// end returns the position of the latest transaction.
func (f *feed) end() rail.Position {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.open.End
}

// add appends a transaction, which completes the stream up to asOf.
func (f *feed) add(ctx context.Context, at rail.Position, changes Changes, asOf clock.Instant) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.unjournalledBytes > maxUnjournalledBytes {
		if err := f.await(ctx); err != nil {
			return err
		}
	}
	f.open.Add(at, changes)
	f.open.AsOf = asOf
	if f.open.Size() >= batchBytes {
		f.cut()
	}
	f.eventful = f.eventful || len(changes) > 0
	f.announce()
	return nil
}

// join returns the batches from the i-th on as one, up to about batchBytes, and how many it took.
func (f *feed) join(i int) (Batch, int) {
	joined, n := f.batches[i], 1
	joined.body = slices.Clip(joined.body)
	for ; i+n < len(f.batches) && joined.Size()+f.batches[i+n].Size() <= batchBytes; n++ {
		joined.extend(f.batches[i+n])
	}
	return joined, n
}

// since waits for transactions after a position. The batch may begin before it.
func (f *feed) since(ctx context.Context, after rail.Position) (Batch, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !after.Before(f.open.End) {
		if err := f.await(ctx); err != nil {
			return Batch{}, err
		}
	}
	f.cut()
	if len(f.batches) == 0 || after.Before(f.batches[0].Prev) {
		return Batch{}, ErrTooOld
	}
	i, exact := slices.BinarySearchFunc(f.batches, after, func(b Batch, p rail.Position) int { return b.End.Compare(p) })
	if exact {
		i++
	}
	joined, _ := f.join(i)
	return joined, nil
}

// unjournalled returns the next batch for the journal and the n to confirm it with, or n = 0.
// Heartbeats alone wait until evenIdle.
func (f *feed) unjournalled(evenIdle bool) (_ Batch, n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cut(); f.journalled == len(f.batches) || !f.eventful && !evenIdle {
		return Batch{}, 0
	}
	joined, n := f.join(f.journalled)
	f.eventful = f.journalled+n < len(f.batches)
	return joined, n
}

// confirm notes that the batch is in the journal, and reports whether the journal is falling behind.
func (f *feed) confirm(b Batch, n int) (more bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.journalled += n
	f.journalledBytes += b.Size()
	f.unjournalledBytes -= b.Size()
	for f.journalled > keptBatches || f.journalledBytes > keptBytes {
		f.journalledBytes -= f.batches[0].Size()
		f.batches[0] = Batch{}
		f.batches, f.journalled = f.batches[1:], f.journalled-1
	}
	f.announce()
	return f.unjournalledBytes >= batchBytes
}
