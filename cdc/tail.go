package cdc

import (
	"context"
	"fmt"
	"math"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Transaction is what Tail reads: a transaction, one part of an oversized one, or a gap.
type Transaction struct {
	Source rail.Source
	// At is the position at the transaction's end, and is the same for all its parts.
	At      rail.Position
	Changes Changes
	// Was and Version are the timetable's version before and after the transaction.
	Was, Version rail.Version
	// GapFrom is set only for a gap. The changes from there up to At are unknown.
	GapFrom rail.Position
}

// Tail reads the journals of a cluster's sources as one, in order of commit time.
type Tail struct {
	// From and To hold a position for each source, and both are inclusive. A nil From is the start of
	// the journal. A nil To is now, or never if Follow is set.
	From, To []rail.Position
	// Follow goes on past the present, and waits even for a journal that nobody is writing.
	Follow bool
	// Each takes every transaction that changes something, and every gap.
	Each func(*Transaction) error
	// Idle is called before each wait, so that the caller can flush its output.
	Idle func() error
	// Short is told of a journal that no listener is writing, and that ends before the range does.
	Short func(source rail.Source, end rail.Position)
}

// Run reads until the end of the range, or until a call fails.
func (t Tail) Run(ctx context.Context, sources []*source.DB) error {
	readers, err := t.open(ctx, sources)
	if err != nil {
		return err
	}
	for {
		earliest, err := earliestReader(ctx, readers)
		if err != nil {
			return err
		}
		switch {
		case t.mustWait(readers, earliest):
			if err := t.Idle(); err != nil {
				return err
			}
			if !pace.Sleep(ctx, JournalEvery) {
				return context.Cause(ctx)
			}
		case earliest != nil:
			if err := t.Each(&earliest.queue[0]); err != nil {
				return err
			}
			earliest.queue = earliest.queue[1:]
		default:
			t.reportShortJournals(readers)
			return nil
		}
	}
}

// earliestReader fills the readers, and returns the one whose next transaction is the earliest. It
// returns nil if none has any.
func earliestReader(ctx context.Context, readers []*tailReader) (earliest *tailReader, _ error) {
	for _, r := range readers {
		if err := r.fill(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", r.db.Name, err)
		}
		if len(r.queue) > 0 && (earliest == nil || r.queue[0].At.Time < earliest.queue[0].At.Time) {
			earliest = r
		}
	}
	return earliest, nil
}

// mustWait reports whether a journal that has nothing to read may yet bring what comes next. One that
// has stalled does not hold up the transactions of the others.
func (t Tail) mustWait(readers []*tailReader, earliest *tailReader) bool {
	for _, r := range readers {
		if r.done || len(r.queue) > 0 {
			continue
		}
		if earliest == nil && t.Follow {
			return true
		}
		mayComeFirst := earliest == nil || r.after.Time < earliest.queue[0].At.Time
		if mayComeFirst && growing(r.after) {
			return true
		}
	}
	return false
}

func (t Tail) reportShortJournals(readers []*tailReader) {
	for _, r := range readers {
		if !r.done && r.after.Time < r.to.Time {
			t.Short(r.db.Number, r.after)
		}
	}
}

// open returns a reader for each source. It checks the range against all the journals together,
// because a position of one source may fall where another has a gap.
func (t Tail) open(ctx context.Context, sources []*source.DB) ([]*tailReader, error) {
	var readers []*tailReader
	oldest, newest := int64(math.MaxInt64), int64(0)
	for i, db := range sources {
		r, held, err := t.newReader(ctx, i, db)
		if err != nil {
			return nil, err
		}
		readers = append(readers, r)
		oldest = min(oldest, held.From.Time)
		newest = max(newest, held.To.Time)
	}
	from, to := At(latestTime(t.From)), At(latestTime(t.To))
	switch {
	case t.From != nil && t.To != nil && to.Time < from.Time:
		return nil, fmt.Errorf("the range ends at %s, before it begins at %s; swap its ends", Stamp(to), Stamp(from))
	case t.From != nil && (from.Time < oldest || from.Time > newest && !t.Follow):
		return nil, withRanges(ctx, sources, outOfRange(from))
	case t.To != nil && to.Time < oldest:
		return nil, withRanges(ctx, sources, outOfRange(to))
	}
	for _, r := range readers {
		if err := r.seek(ctx); err != nil {
			return nil, err
		}
	}
	return readers, nil
}

// newReader returns the reader of the i-th source, and the times that its journal holds or is about to.
func (t Tail) newReader(ctx context.Context, i int, db *source.DB) (_ *tailReader, held state.Span, _ error) {
	journal := state.JournalOf(db)
	spans, err := journal.Spans(ctx)
	if err != nil {
		return nil, held, fmt.Errorf("%s: %w", db.Name, err)
	}
	if len(spans) == 0 {
		return nil, held, emptyJournal(fmt.Errorf("%s has no snapshot", db.Name))
	}
	held = state.Span{From: spans[0].From, To: spans[len(spans)-1].To}
	r := &tailReader{db: db, journal: journal, from: held.From, to: At(math.MaxInt64)}
	if t.From != nil {
		r.from = t.From[i]
		if r.from.LSN == anyLSN {
			r.from.LSN = 0 // a range that begins at a time includes the commits at that time
		}
	}
	if !t.Follow {
		now, err := db.StreamTime(ctx)
		if err != nil {
			return nil, held, err
		}
		r.to = At(max(now, held.To.Time)) // whatever the clocks say, all that is journalled is in the past
		if growing(held.To) {
			held.To = r.to
		}
	}
	if t.To != nil && t.To[i].Before(r.to) {
		r.to = t.To[i]
	}
	return r, held, nil
}
