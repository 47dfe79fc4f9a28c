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

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

var (
	// ErrStop ends a walk through the journal without an error.
	ErrStop = errors.New("stop")
	// ErrGap means that the journal does not continue from a position.
	ErrGap = errors.New("the journal has a gap")
)

// ReadJournal returns the journal's next stretch after a position: an empty batch at the head, and
// one whose Prev is past the position at a gap.
func ReadJournal(ctx context.Context, source *source.DB, after rail.Position) (Batch, error) {
	records, err := state.JournalOf(source).ReadJournal(ctx, after, batchBytes)
	joined := Batch{Prev: after, End: after}
	for i := 0; i < len(records) && err == nil; i++ {
		var next Batch
		switch next, err = DecodeBatch(records[i]); {
		case i == 0:
			joined = next
		case next.Prev != joined.End:
			return joined, nil
		default:
			joined.extend(next)
		}
	}
	return joined, err
}

// Walk passes f each transaction after a position, up to the journal's head, and returns the last
// position that it reached. A gap on the way is an ErrGap.
func Walk(ctx context.Context, db *source.DB, after rail.Position, f func(rail.Position, Changes) error) (rail.Position, error) {
	for {
		batch, err := ReadJournal(ctx, db, after)
		if err != nil || batch.End == after {
			return after, err
		}
		if after.Before(batch.Prev) {
			return after, GapBefore(ctx, []*source.DB{db}, batch.Prev)
		}
		err = batch.Each(func(at rail.Position, changes Changes) error {
			if after.Before(at) {
				return f(at, changes)
			}
			return nil
		})
		if err != nil {
			return after, err
		}
		after = batch.End
	}
}

// Follow is Walk that waits at the head, until f returns ErrStop or fails.
func Follow(ctx context.Context, source *source.DB, after rail.Position, f func(rail.Position, Changes) error) (err error) {
	for err == nil {
		if after, err = Walk(ctx, source, after, f); err == nil && !sleep(ctx, journalEvery) {
			err = context.Cause(ctx)
		}
	}
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

// anyLSN makes a position of a time: it follows every commit up to that time.
const anyLSN = math.MaxInt64

// At returns the position that stands for a time.
func At(micros int64) rail.Position { return rail.Position{Time: micros, LSN: anyLSN} }

// ParseMoment reads a position token or an RFC 3339 time as a position in each source. A source
// that a token does not name is taken at the token's time.
func ParseMoment(text string, sources int) ([]rail.Position, error) {
	text = strings.TrimSpace(text)
	positions := make([]rail.Position, sources)
	moment, err := time.Parse(time.RFC3339Nano, strings.Replace(strings.ToUpper(text), " ", "T", 1))
	latest := moment.UnixMicro()
	if err != nil {
		if positions, err = rail.ParseToken(text, sources); err != nil {
			return nil, fmt.Errorf("%.80q is neither a position nor an RFC 3339 time such as 2027-01-10T10:03:00+08:00", text)
		}
		for _, p := range positions {
			latest = max(latest, p.Time)
		}
	}
	for i := range positions {
		if positions[i].Time == 0 {
			positions[i] = At(latest)
		}
	}
	return positions, nil
}

// patience is how far a journal that a listener is writing may trail the clock.
const patience = 5 * idleJournalEvery

// growing reports whether a journal that ends at a position is worth waiting for.
func growing(end rail.Position) bool { return time.Since(end.AsOf()) < patience }

// holds reports whether a source's journal holds a position. It waits for one that is about to come.
func holds(ctx context.Context, source *source.DB, at rail.Position) (bool, error) {
	for {
		spans, err := state.JournalOf(source).JournalSpans(ctx)
		if err != nil || len(spans) == 0 {
			return false, err
		}
		if end := spans[len(spans)-1].To; at.Time <= end.Time || !growing(end) || time.Until(at.AsOf()) > patience {
			return slices.ContainsFunc(spans, func(s state.Span) bool { return !at.Before(s.From) && at.Time <= s.To.Time }), nil
		}
		sleep(ctx, journalEvery)
	}
}

// lastUpTo returns the index of the last checkpoint at or before a position, or -1.
func lastUpTo(checkpoints []state.Checkpoint, at rail.Position) int {
	return sort.Search(len(checkpoints), func(i int) bool { return at.Before(checkpoints[i].Position) }) - 1
}

// checkpointsFrom returns the last checkpoint at or before a position and all later ones, or none
// if the journal does not hold the position.
func checkpointsFrom(ctx context.Context, source *source.DB, at rail.Position) ([]state.Checkpoint, error) {
	if held, err := holds(ctx, source, at); !held {
		return nil, err
	}
	checkpoints, err := state.JournalOf(source).Checkpoints(ctx)
	if i := lastUpTo(checkpoints, at); i >= 0 {
		return checkpoints[i:], err
	}
	return nil, err
}

// CheckpointsAt returns, for each source, the checkpoint from which the journal leads to a position.
func CheckpointsAt(ctx context.Context, sources []*source.DB, at []rail.Position) (found []state.Checkpoint, err error) {
	for i, source := range sources {
		checkpoints, err := checkpointsFrom(ctx, source, at[i])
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

// ReplayStarts returns, for each source, the checkpoint that a replay from a position up to now begins with.
func ReplayStarts(ctx context.Context, sources []*source.DB, from []rail.Position) (starts []state.Checkpoint, err error) {
	refuse := func(cause error) error {
		spans, err := commonSpans(ctx, sources)
		return rangeError(cause, "a replay can start from", spans[max(len(spans)-1, 0):], err)
	}
	for i, source := range sources {
		checkpoints, err := checkpointsFrom(ctx, source, from[i])
		if err != nil {
			return nil, err
		}
		if len(checkpoints) == 0 {
			return nil, refuse(outOfRange(from[i]))
		}
		starts = append(starts, checkpoints[0])
		for _, later := range checkpoints[1:] {
			if later.Base {
				return nil, refuse(gapBefore(later.Position))
			}
			if later.Diverged { // starting before it would bring back what verify found
				starts[i] = later
			}
		}
	}
	return starts, nil
}

// RangeError is a request for a part of the journal that does not exist.
type RangeError struct{ error }

func (e RangeError) Unwrap() error { return e.error }

// commonSpans returns the stretches of time that every source's journal holds, so that their ends
// are good for the whole cluster.
func commonSpans(ctx context.Context, sources []*source.DB) ([]state.Span, error) {
	common := []state.Span{{To: At(math.MaxInt64)}}
	for _, source := range sources {
		spans, err := state.JournalOf(source).JournalSpans(ctx)
		if err != nil {
			return nil, err
		}
		var next []state.Span
		for _, a := range common {
			for _, b := range spans {
				if from, to := max(a.From.Time, b.From.Time), min(a.To.Time, b.To.Time); from <= to {
					next = append(next, state.Span{From: At(from), To: At(to)})
				}
			}
		}
		common = next
	}
	return common, nil
}

// rangeError adds to a cause the spans that would do, unless reading them failed.
func rangeError(cause error, lead string, spans []state.Span, failed error) error {
	if failed != nil {
		return errors.Join(cause, failed)
	}
	if len(spans) == 0 {
		return RangeError{fmt.Errorf("%w; the journal holds nothing yet, and begins when `seatgrid serve` first runs", cause)}
	}
	ranges := make([]string, len(spans))
	for i, span := range spans {
		ranges[i] = Stamp(span.From) + " to " + Stamp(span.To)
	}
	return RangeError{fmt.Errorf("%w; %s %s", cause, lead, strings.Join(ranges, " and "))}
}

func withRanges(ctx context.Context, sources []*source.DB, cause error) error {
	spans, err := commonSpans(ctx, sources)
	return rangeError(cause, "the journal holds", spans, err)
}

// Stamp spells a position's time in full, so that ParseMoment reads it back.
func Stamp(p rail.Position) string { return p.AsOf().Format("2006-01-02T15:04:05.000000Z") }

func outOfRange(at rail.Position) error { return fmt.Errorf("%s is out of range", Stamp(at)) }

func gapBefore(end rail.Position) error { return fmt.Errorf("%w before %s", ErrGap, Stamp(end)) }

// GapBefore is the error for a reader that would have to cross the gap that ends at a position.
func GapBefore(ctx context.Context, sources []*source.DB, end rail.Position) error {
	return withRanges(ctx, sources, gapBefore(end))
}
