package replica

import (
	"context"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// pullEvery lets batches grow with load. It is the most that this adds to a commit's delay.
	pullEvery = 3 * time.Millisecond
	// catchingUpBytes is the size of batch which shows that more is waiting, so there is no pause.
	catchingUpBytes = 64 << 10
)

// follow applies the source's changes to the copies, until ctx ends.
func (r *Replica) follow(ctx context.Context) {
	failures := pace.FailureLog{Log: r.log}
	marks := &journalMarks{barrier: source.Barrier{Source: r.Source}}
	for ctx.Err() == nil {
		pause, err := r.followOnce(ctx, marks)
		failures.Note(ctx, "cannot read changes", err)
		select {
		case <-ctx.Done():
		case <-r.installed:
		case <-time.After(pause):
		}
	}
}

// followOnce applies the next batch, if there is one, and says how long to pause afterwards.
func (r *Replica) followOnce(ctx context.Context, marks *journalMarks) (pause time.Duration, err error) {
	idleUntil := time.Now().Add(idleEvery)
	after := r.Position()
	if after.Time == 0 {
		// There is no copy to advance, but the loader needs to know whether the source has a fault.
		err = r.readListener(ctx)
		return time.Until(idleUntil), err
	}
	batch, err := r.fetchWithAsOf(ctx, after, marks)
	if err != nil || !after.Before(batch.End) {
		return time.Until(idleUntil), err
	}
	r.proofs.note(batch)
	r.update(func(copies *grid.Copies) {
		err = advance(copies, batch, after, forever)
		refresh(copies, batch)
		r.proofs.refreshFollowed(copies)
	})
	r.config.Applied(r.Source.Number, batch)
	if batch.Size() > catchingUpBytes {
		return 0, err
	}
	return pullEvery, err
}

// fetch returns the transactions after a position, from the listener's memory or else from the
// journal. The batch is empty if there are none yet.
func (r *Replica) fetch(ctx context.Context, after rail.Position) (cdc.Batch, error) {
	if batch, ok := r.pull(ctx, after); ok {
		return batch, nil
	}
	return r.readJournal(ctx, after)
}

// fetchWithAsOf is like fetch, but also finds the AsOf of a batch that comes from the journal.
func (r *Replica) fetchWithAsOf(ctx context.Context, after rail.Position, marks *journalMarks) (cdc.Batch, error) {
	if batch, ok := r.pull(ctx, after); ok {
		return batch, nil
	}
	batch, err := r.readJournal(ctx, after)
	if err != nil || r.copies.Fault() != "" {
		return batch, err
	}
	batch.AsOf = marks.passedBy(batch.End)
	if err := marks.send(ctx); err != nil {
		r.log.Debug("cannot commit a mark", "error", err) // the batch is right all the same
	}
	return batch, nil
}

// readJournal is what follows a failed pull, so it also finds out whether the listener has changed.
func (r *Replica) readJournal(ctx context.Context, after rail.Position) (cdc.Batch, error) {
	if err := r.readListener(ctx); err != nil {
		return cdc.Batch{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return cdc.ReadJournal(ctx, r.journal, after)
}

// readListener asks the source who its listener is, and whether that has recorded a fault. The
// copies do not answer during a fault, and the loader replaces them once it is mended.
func (r *Replica) readListener(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	current, err := r.journal.Listener(ctx)
	if err != nil {
		return err
	}
	r.currentListener.Store(&current)
	r.copies.SetFault(current.Fault)
	return nil
}
