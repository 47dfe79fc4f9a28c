package listener

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// maxUnjournalledBytes stops the stream while the journal cannot keep up.
	maxUnjournalledBytes = 32 << 20
	// The feed keeps this much of what is already journalled, for readers that lag a little.
	keptBytes   = 8 << 20
	keptBatches = 8192
)

// errTooOld tells a reader to read the journal instead.
var errTooOld = errors.New("the position is no longer in memory")

// feed holds the latest transactions in memory, for nodes to pull and for the journal. It keeps
// nothing for the sake of a reader, so a slow node delays nobody: it falls back to the journal.
type feed struct {
	mu sync.Mutex
	// batches are closed, and never change. Each one's Prev is the End of the one before.
	batches []cdc.Batch
	// open follows the last of batches, and takes new transactions. It is closed when it is full, or
	// when somebody wants what it holds.
	open cdc.Batch
	// journalled is how many of batches, from the first, are in the journal.
	journalled int
	// journalledBytes is the size of those batches, and unjournalledBytes that of the other closed ones.
	journalledBytes, unjournalledBytes int
	// changesWaiting is true while more than empty transactions may be waiting for the journal.
	changesWaiting bool
	// changed is closed when a transaction arrives or the journal advances. It is nil while nobody waits.
	changed chan struct{}
}

func newFeed(head rail.Position) *feed { return &feed{open: cdc.EmptyBatch(head)} }

// end returns the position of the latest transaction.
func (f *feed) end() rail.Position {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.open.End
}

// add appends a transaction, with which the stream is complete up to asOf. It waits while the
// journal is too far behind.
func (f *feed) add(ctx context.Context, at rail.Position, changes cdc.Changes, asOf clock.Instant) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.unjournalledBytes > maxUnjournalledBytes {
		if err := f.waitLocked(ctx); err != nil {
			return err
		}
	}
	f.open.Add(at, changes)
	f.open.AsOf = asOf
	if f.open.Size() >= cdc.BatchBytes {
		f.closeBatchLocked()
	}
	if len(changes) > 0 {
		f.changesWaiting = true
	}
	f.wakeLocked()
	return nil
}

// since waits for transactions after a position. The batch may begin before that position.
func (f *feed) since(ctx context.Context, after rail.Position) (cdc.Batch, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !after.Before(f.open.End) {
		if err := f.waitLocked(ctx); err != nil {
			return cdc.Batch{}, err
		}
	}
	f.closeBatchLocked()
	if len(f.batches) == 0 || after.Before(f.batches[0].Prev) {
		return cdc.Batch{}, errTooOld
	}
	first, endsThere := slices.BinarySearchFunc(f.batches, after, func(b cdc.Batch, p rail.Position) int { return b.End.Compare(p) })
	if endsThere {
		first++
	}
	batch, _ := cdc.Join(f.batches[first:])
	return batch, nil
}

// unjournalled returns the next batch for the journal, and how many of the feed's batches it joins.
// That is zero if there is nothing to write. Empty transactions alone are written only if evenIdle.
func (f *feed) unjournalled(evenIdle bool) (batch cdc.Batch, joined int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closeBatchLocked()
	waiting := f.batches[f.journalled:]
	if len(waiting) == 0 || !f.changesWaiting && !evenIdle {
		return cdc.Batch{}, 0
	}
	batch, joined = cdc.Join(waiting)
	f.changesWaiting = joined < len(waiting)
	return batch, joined
}

// confirm notes that what unjournalled returned is now in the journal, and drops the oldest batches.
// It reports whether a whole batch is still waiting.
func (f *feed) confirm(batch cdc.Batch, joined int) (behind bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.journalled += joined
	f.journalledBytes += batch.Size()
	f.unjournalledBytes -= batch.Size()
	for f.journalled > keptBatches || f.journalledBytes > keptBytes {
		f.journalledBytes -= f.batches[0].Size()
		f.journalled--
		f.batches[0] = cdc.Batch{} // so that the array does not keep its bytes alive
		f.batches = f.batches[1:]
	}
	f.wakeLocked()
	return f.unjournalledBytes >= cdc.BatchBytes
}

// closeBatchLocked moves the open batch to the closed ones, unless it is empty.
func (f *feed) closeBatchLocked() {
	if f.open.Size() == 0 {
		return
	}
	f.batches = append(f.batches, f.open)
	f.unjournalledBytes += f.open.Size()
	f.open = cdc.Batch{Prev: f.open.End, End: f.open.End, AsOf: f.open.AsOf}
}

// waitLocked releases the lock until something changes or ctx ends, and then takes it again.
func (f *feed) waitLocked(ctx context.Context) error {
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

func (f *feed) wakeLocked() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}
