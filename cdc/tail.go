package cdc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Transaction is what Tail reads: a transaction, one part of an oversized one, or a gap.
type Transaction struct {
	Source rail.Source
	// At is the position at its end, the same for all its parts.
	At      rail.Position
	Changes Changes
	// Was and Version are the timetable's version before and after it.
	Was, Version rail.Version
	// GapFrom is set for a gap, whose changes from there up to At are unknown.
	GapFrom rail.Position
}

// Tail reads the journals of a cluster's sources as one, in order of commit time.
type Tail struct {
	// From and To hold a position for each source, and both are inclusive. Nil stands for the start
	// of the journal, and for now.
	From, To []rail.Position
	// Follow goes on past now, up to To or for ever.
	Follow bool
	Each   func(*Transaction) error
	// Idle is called before each wait.
	Idle func() error
	// Short is told of a journal that no listener is writing, and that ends before To.
	Short func(source rail.Source, end rail.Position)
}

// Run reads until the end of the range, or until a call fails.
func (t Tail) Run(ctx context.Context, sources []*source.DB) error {
	readers, err := t.open(ctx, sources)
	if err != nil {
		return err
	}
	for {
		var first *tailReader
		for _, r := range readers {
			if err := r.fill(ctx); err != nil {
				return err
			}
			if len(r.queue) > 0 && (first == nil || r.queue[0].At.Time < first.queue[0].At.Time) {
				first = r
			}
		}
		// A journal that is growing may yet bring an earlier commit. One that has stalled holds nobody up.
		wait := false
		for _, r := range readers {
			switch {
			case r.done || len(r.queue) > 0:
			case first == nil:
				wait = wait || t.Follow || growing(r.after)
			default:
				wait = wait || r.after.Time < first.queue[0].At.Time && growing(r.after)
			}
		}
		switch {
		case wait:
			if err = t.Idle(); err == nil && !sleep(ctx, journalEvery) {
				err = context.Cause(ctx)
			}
		case first != nil:
			err, first.queue = t.Each(&first.queue[0]), first.queue[1:]
		default:
			for _, r := range readers {
				if !r.done && r.after.Time < r.to.Time {
					t.Short(r.source.Number, r.after)
				}
			}
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// open checks the range against all the journals together, because a position of one source may
// fall where another has a gap.
func (t Tail) open(ctx context.Context, sources []*source.DB) (readers []*tailReader, err error) {
	start, end := int64(math.MaxInt64), int64(0)
	for i, source := range sources {
		r := &tailReader{source: source, to: At(math.MaxInt64)}
		spans, err := state.JournalOf(source).JournalSpans(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
		if len(spans) == 0 {
			return nil, rangeError(fmt.Errorf("%s has no snapshot", source.Name), "", nil, nil)
		}
		head := spans[len(spans)-1].To
		r.from, start, end = spans[0].From, min(start, spans[0].From.Time), max(end, head.Time)
		if t.From != nil {
			if r.from = t.From[i]; r.from.LSN == anyLSN {
				r.from.LSN = 0
			}
		}
		if !t.Follow {
			now, err := source.StreamTime(ctx)
			if err != nil {
				return nil, err
			}
			r.to = At(max(now, head.Time)) // whatever the clocks say, all that is journalled is in the past
			if growing(head) {
				end = max(end, now)
			}
		}
		if t.To != nil && t.To[i].Before(r.to) {
			r.to = t.To[i]
		}
		readers = append(readers, r)
	}
	from, to := latest(t.From), latest(t.To)
	switch {
	case t.From != nil && t.To != nil && to.Time < from.Time:
		return nil, fmt.Errorf("the range ends at %s, before it begins at %s; swap its ends", Stamp(to), Stamp(from))
	case t.From != nil && (from.Time < start || from.Time > end && !t.Follow):
		return nil, withRanges(ctx, sources, outOfRange(from))
	case t.To != nil && to.Time < start:
		return nil, withRanges(ctx, sources, outOfRange(to))
	}
	for _, r := range readers {
		if err := r.seek(ctx); err != nil {
			return nil, err
		}
	}
	return readers, nil
}

func latest(positions []rail.Position) (last rail.Position) {
	for _, p := range positions {
		last.Time = max(last.Time, p.Time)
	}
	return last
}

// tailReader reads one source, a batch ahead.
type tailReader struct {
	source   *source.DB
	from, to rail.Position
	// after is how far it has read, and current the transaction that this is in or at the end of.
	after   rail.Position
	current Transaction
	queue   []Transaction
	// rested is when a journal that had nothing more is worth another look.
	rested time.Time
	done   bool
}

// seek finds where to begin. Only a checkpoint says which timetable was in force, so after an import
// the journal has to be read from there.
func (r *tailReader) seek(ctx context.Context) error {
	checkpoints, err := state.JournalOf(r.source).Checkpoints(ctx)
	if err != nil {
		return err
	}
	r.after = At(r.from.Time - 1) // before every part of an oversized transaction
	i := lastUpTo(checkpoints, r.after)
	if err := r.adopt(ctx, checkpoints, i); err != nil || i < 0 {
		return err
	}
	edition, err := r.source.Edition(ctx)
	later := edition.Version
	if i+1 < len(checkpoints) {
		later, err = versionOf(ctx, r.source, checkpoints[i+1])
	}
	if later != r.current.Version {
		r.after = checkpoints[i].Position
	}
	return err
}

// adopt takes the version of the i-th checkpoint, or of the oldest for -1.
func (r *tailReader) adopt(ctx context.Context, checkpoints []state.Checkpoint, i int) (err error) {
	if len(checkpoints) == 0 {
		return fmt.Errorf("the checkpoints of %s have been deleted", r.source.Name)
	}
	r.current.Version, err = versionOf(ctx, r.source, checkpoints[max(i, 0)])
	return err
}

func versionOf(ctx context.Context, source *source.DB, c state.Checkpoint) (v rail.Version, err error) {
	err = ReadCheckpoint(ctx, source, c.ID, 0, noteVersion(&v))
	return v, err
}

func noteVersion(v *rail.Version) func(*Change) {
	return func(c *Change) {
		if c.Op == SetEdition {
			*v = c.Edition.Version
		}
	}
}

// fill reads until it has something to hand on, or is at the end of the range or of the journal.
func (r *tailReader) fill(ctx context.Context) error {
	for len(r.queue) == 0 && !r.done && time.Since(r.rested) >= 0 {
		began := r.after
		batch, err := ReadJournal(ctx, r.source, r.after)
		if err == nil && r.after.Before(batch.Prev) {
			err = r.crossGap(ctx, batch.Prev)
		}
		if err == nil && !r.done {
			err = batch.Each(func(at rail.Position, changes Changes) error { return r.take(ctx, at, changes) })
		}
		if err != nil && !errors.Is(err, ErrStop) {
			return fmt.Errorf("%s: %w", r.source.Name, err)
		}
		if r.done = r.done || !r.after.Before(r.to); r.after == began {
			r.rested = time.Now().Add(journalEvery)
		}
	}
	return nil
}

func (r *tailReader) crossGap(ctx context.Context, end rail.Position) error {
	if r.from.Time < end.Time && r.after.Time < r.to.Time {
		gap := Transaction{Source: r.source.Number, At: end, GapFrom: r.after}
		if r.after.Before(r.from) {
			gap.GapFrom = r.from
		}
		r.queue = append(r.queue, gap)
	}
	r.after, r.done = end, r.to.Before(end)
	checkpoints, err := state.JournalOf(r.source).Checkpoints(ctx)
	if err != nil {
		return err
	}
	return r.adopt(ctx, checkpoints, lastUpTo(checkpoints, end))
}

// take queues a transaction or part. It returns ErrStop if the rest of the batch has to wait.
func (r *tailReader) take(ctx context.Context, at rail.Position, changes Changes) error {
	if !r.after.Before(at) {
		return nil
	}
	if r.current.At.Before(at) {
		if err := r.begin(ctx, at, changes); err != nil {
			return err
		}
	}
	if r.done = r.to.Before(r.current.At); r.done {
		return ErrStop
	}
	if r.after, r.current.Changes = at, changes; len(changes) > 0 && !r.current.At.Before(r.from) {
		r.queue = append(r.queue, r.current)
	}
	return nil
}

// begin looks through a whole transaction for its end and its version, since an import writes its
// runs before it names the timetable that they belong to.
func (r *tailReader) begin(ctx context.Context, at rail.Position, changes Changes) error {
	next := Transaction{Source: r.source.Number, Was: r.current.Version, Version: r.current.Version}
	var change Change
	look := func(at rail.Position, changes Changes) error {
		if err := changes.Each(&change, noteVersion(&next.Version)); err != nil {
			return err
		}
		if next.At = at; at.Part == 0 {
			return ErrStop
		}
		return nil
	}
	err := look(at, changes)
	if err == nil {
		_, err = Walk(ctx, r.source, at, look)
	}
	switch {
	case err == nil:
		return ErrStop // its last part is not journalled yet
	case errors.Is(err, ErrStop), errors.Is(err, ErrGap):
		r.current = next
		return nil
	}
	return err
}
