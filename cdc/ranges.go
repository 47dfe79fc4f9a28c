package cdc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// RangeError is a request for a part of the journal that does not exist. Its text says which parts do.
type RangeError struct{ error }

func (e RangeError) Unwrap() error { return e.error }

// CheckpointsAt returns, for each source, the checkpoint from which the journal leads to a position.
func CheckpointsAt(ctx context.Context, sources []*source.DB, at []rail.Position) ([]state.Checkpoint, error) {
	var found []state.Checkpoint
	for i, db := range sources {
		checkpoints, err := checkpointsFrom(ctx, state.JournalOf(db), at[i])
		if err != nil {
			return nil, err
		}
		if len(checkpoints) == 0 {
			return nil, withRanges(ctx, sources, outOfRange(at[i]))
		}
		found = append(found, checkpoints[0])
	}
	return found, nil
}

// ReplayStarts returns, for each source, the checkpoint with which to begin a replay from a position
// up to the present. Such a replay cannot cross a gap.
func ReplayStarts(ctx context.Context, sources []*source.DB, from []rail.Position) ([]state.Checkpoint, error) {
	var starts []state.Checkpoint
	for i, db := range sources {
		checkpoints, err := checkpointsFrom(ctx, state.JournalOf(db), from[i])
		if err != nil {
			return nil, err
		}
		if len(checkpoints) == 0 {
			return nil, withReplayRange(ctx, sources, outOfRange(from[i]))
		}
		start := checkpoints[0]
		for _, later := range checkpoints[1:] {
			if later.Base {
				return nil, withReplayRange(ctx, sources, gapBefore(later.Position))
			}
			if later.Diverged { // an earlier start would bring back the differences that verify found
				start = later
			}
		}
		starts = append(starts, start)
	}
	return starts, nil
}

// GapBefore returns the error for a reader that would have to cross the gap that ends at a position.
func GapBefore(ctx context.Context, sources []*source.DB, end rail.Position) error {
	return withRanges(ctx, sources, gapBefore(end))
}

// checkpointsFrom returns the last checkpoint at or before a position, and all later ones. It
// returns none if the journal does not hold the position.
func checkpointsFrom(ctx context.Context, journal state.Journal, at rail.Position) ([]state.Checkpoint, error) {
	held, err := holds(ctx, journal, at)
	if err != nil || !held {
		return nil, err
	}
	checkpoints, err := journal.Checkpoints(ctx)
	if err != nil {
		return nil, err
	}
	first := lastUpTo(checkpoints, at)
	if first < 0 {
		return nil, nil
	}
	return checkpoints[first:], nil
}

// lastUpTo returns the index of the last checkpoint at or before a position, or -1.
func lastUpTo(checkpoints []state.Checkpoint, at rail.Position) int {
	return sort.Search(len(checkpoints), func(i int) bool { return at.Before(checkpoints[i].Position) }) - 1
}

// holds reports whether a journal holds a position. It waits for one that is about to be written.
func holds(ctx context.Context, journal state.Journal, at rail.Position) (bool, error) {
	for {
		spans, err := journal.Spans(ctx)
		if err != nil || len(spans) == 0 {
			return false, err
		}
		head := spans[len(spans)-1].To
		comingSoon := at.Time > head.Time && growing(head) && time.Until(at.AsOf()) <= maxJournalLag
		if !comingSoon {
			return slices.ContainsFunc(spans, func(s state.Span) bool { return !at.Before(s.From) && at.Time <= s.To.Time }), nil
		}
		if !pace.Sleep(ctx, JournalEvery) {
			return false, ctx.Err()
		}
	}
}

// commonSpans returns the stretches of time that every source's journal holds. Any time within them
// can be asked of the whole cluster.
func commonSpans(ctx context.Context, sources []*source.DB) ([]state.Span, error) {
	common := []state.Span{{To: At(math.MaxInt64)}}
	for _, db := range sources {
		spans, err := state.JournalOf(db).Spans(ctx)
		if err != nil {
			return nil, err
		}
		common = intersect(common, spans)
	}
	return common, nil
}

func intersect(these, those []state.Span) (both []state.Span) {
	for _, a := range these {
		for _, b := range those {
			from := max(a.From.Time, b.From.Time)
			to := min(a.To.Time, b.To.Time)
			if from <= to {
				both = append(both, state.Span{From: At(from), To: At(to)})
			}
		}
	}
	return both
}

// withRanges adds to a cause the times that the journals do hold.
func withRanges(ctx context.Context, sources []*source.DB, cause error) error {
	spans, err := commonSpans(ctx, sources)
	if err != nil {
		return errors.Join(cause, err)
	}
	return rangeError(cause, "the journal holds", spans)
}

// withReplayRange adds to a cause the times from which the journals lead to the present.
func withReplayRange(ctx context.Context, sources []*source.DB, cause error) error {
	spans, err := commonSpans(ctx, sources)
	if err != nil {
		return errors.Join(cause, err)
	}
	lastSpan := spans[max(len(spans)-1, 0):]
	return rangeError(cause, "a replay can start from", lastSpan)
}

func rangeError(cause error, introduction string, spans []state.Span) error {
	if len(spans) == 0 {
		return emptyJournal(cause)
	}
	ranges := make([]string, len(spans))
	for i, span := range spans {
		ranges[i] = Stamp(span.From) + " to " + Stamp(span.To)
	}
	return RangeError{fmt.Errorf("%w; %s %s", cause, introduction, strings.Join(ranges, " and "))}
}

func emptyJournal(cause error) error {
	return RangeError{fmt.Errorf("%w; the journal holds nothing yet, and begins when `seatgrid serve` first runs", cause)}
}

func outOfRange(at rail.Position) error { return fmt.Errorf("%s is out of range", Stamp(at)) }

func gapBefore(end rail.Position) error { return fmt.Errorf("%w before %s", ErrGap, Stamp(end)) }
