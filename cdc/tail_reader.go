package cdc

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// errLastPart ends the look ahead through a transaction.
var errLastPart = errors.New("the last part of the transaction")

// tailReader reads one source's journal for a Tail, one batch ahead. It keeps track of the
// timetable's version, without which the run ids in a change cannot be put into words.
type tailReader struct {
	db      *source.DB
	journal state.Journal
	// from and to are the ends of the range, and both are inclusive.
	from, to rail.Position
	// after is how far the journal has been read. It may begin before from.
	after rail.Position
	// current is the transaction that after is in, or at the end of.
	current Transaction
	// queue holds what has been read and is within the range, but has not been handed on.
	queue []Transaction
	// nextPoll is when a journal that had nothing more is worth another look.
	nextPoll time.Time
	// done is set once nothing more will be added to the queue.
	done bool
}

// seek finds where to begin, and the timetable's version there. Only a checkpoint states the version,
// so if there was an import since the checkpoint before the range, reading must begin at that one.
func (r *tailReader) seek(ctx context.Context) error {
	r.after = At(r.from.Time - 1) // before every part of an oversized transaction
	checkpoints, before, err := r.takeVersionAt(ctx, r.after)
	if err != nil || before < 0 {
		return err
	}
	laterVersion, err := r.versionAtFirstOf(ctx, checkpoints[before+1:])
	if err != nil {
		return err
	}
	if laterVersion != r.current.Version {
		r.after = checkpoints[before].Position
	}
	return nil
}

// takeVersionAt sets the current version to that of the last checkpoint up to a position. It returns
// all the checkpoints and that one's index. If the index is -1, the version is the oldest one's.
func (r *tailReader) takeVersionAt(ctx context.Context, at rail.Position) (checkpoints []state.Checkpoint, index int, err error) {
	checkpoints, err = r.journal.Checkpoints(ctx)
	if err != nil {
		return nil, 0, err
	}
	if len(checkpoints) == 0 {
		return nil, 0, fmt.Errorf("the checkpoints of %s have been deleted", r.db.Name)
	}
	index = lastUpTo(checkpoints, at)
	r.current.Version, err = r.versionAtFirstOf(ctx, checkpoints[max(index, 0):])
	return checkpoints, index, err
}

// versionAtFirstOf returns the version at the first of some checkpoints, or at present if there is none.
func (r *tailReader) versionAtFirstOf(ctx context.Context, checkpoints []state.Checkpoint) (rail.Version, error) {
	if len(checkpoints) == 0 {
		edition, err := r.db.Edition(ctx)
		return edition.Version, err
	}
	const anyPartition = 0 // they all hold the edition
	var version rail.Version
	err := ReadCheckpoint(ctx, r.journal, checkpoints[0].ID, anyPartition, noteVersion(&version))
	return version, err
}

// noteVersion returns a function that keeps version up to date with the changes that it is given.
func noteVersion(version *rail.Version) func(*Change) {
	return func(c *Change) {
		if c.Op == SetEdition {
			*version = c.Edition.Version
		}
	}
}

// fill reads until it has something to hand on, or is at the end of the range or of the journal.
func (r *tailReader) fill(ctx context.Context) error {
	for len(r.queue) == 0 && !r.done && !time.Now().Before(r.nextPoll) {
		began := r.after
		if err := r.readBatch(ctx); err != nil && !errors.Is(err, ErrStop) {
			return err
		}
		if !r.after.Before(r.to) {
			r.done = true
		}
		if r.after == began {
			r.nextPoll = time.Now().Add(JournalEvery)
		}
	}
	return nil
}

func (r *tailReader) readBatch(ctx context.Context) error {
	batch, err := ReadJournal(ctx, r.journal, r.after)
	if err != nil {
		return err
	}
	if r.after.Before(batch.Prev) {
		if err := r.crossGap(ctx, batch.Prev); err != nil {
			return err
		}
	}
	if r.done {
		return nil
	}
	return batch.Each(func(at rail.Position, changes Changes) error { return r.take(ctx, at, changes) })
}

// crossGap moves on to the end of a gap, and queues the gap if it overlaps the range.
func (r *tailReader) crossGap(ctx context.Context, end rail.Position) error {
	if r.from.Time < end.Time && r.after.Time < r.to.Time {
		gap := Transaction{Source: r.db.Number, At: end, GapFrom: r.after}
		if r.after.Before(r.from) {
			gap.GapFrom = r.from
		}
		r.queue = append(r.queue, gap)
	}
	r.after = end
	r.done = r.to.Before(end)
	_, _, err := r.takeVersionAt(ctx, end)
	return err
}

// take queues a transaction or a part of one. It returns ErrStop if the rest of the batch has to
// wait, or is past the range.
func (r *tailReader) take(ctx context.Context, at rail.Position, changes Changes) error {
	if !r.after.Before(at) {
		return nil
	}
	if r.current.At.Before(at) {
		if err := r.beginTransaction(ctx, at, changes); err != nil {
			return err
		}
	}
	if r.to.Before(r.current.At) {
		r.done = true
		return ErrStop
	}
	r.after = at
	r.current.Changes = changes
	if len(changes) > 0 && !r.current.At.Before(r.from) {
		r.queue = append(r.queue, r.current)
	}
	return nil
}

// beginTransaction sets r.current from a transaction's first part. It looks ahead through the other
// parts for the end and the version, because an import writes its runs before it names the timetable
// that they belong to. It returns ErrStop if the last part is not journalled yet.
func (r *tailReader) beginTransaction(ctx context.Context, at rail.Position, changes Changes) error {
	next := Transaction{Source: r.db.Number, Was: r.current.Version, Version: r.current.Version}
	var change Change
	scan := func(at rail.Position, changes Changes) error {
		if err := changes.Each(&change, noteVersion(&next.Version)); err != nil {
			return err
		}
		next.At = at
		if at.Part == 0 {
			return errLastPart
		}
		return nil
	}
	err := scan(at, changes)
	if err == nil {
		_, err = Walk(ctx, r.db, at, scan)
	}
	switch {
	case err == nil:
		return ErrStop
	case errors.Is(err, errLastPart), errors.Is(err, ErrGap):
		r.current = next
		return nil
	}
	return err
}
