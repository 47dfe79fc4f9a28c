package cdc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/store"
)

var (
	// ErrStop ends a walk through the journal without an error.
	ErrStop = errors.New("stop")
	// ErrGap means that the journal does not continue from a position.
	ErrGap = errors.New("the journal has a gap")
)

// ReadJournal returns the journal's next stretch after a position: an empty batch at the head, and
// one whose Prev is past the position at a gap.
func ReadJournal(ctx context.Context, source *store.Source, after store.Position) (Batch, error) {
	records, err := source.ReadJournal(ctx, after, batchBytes)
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
func Walk(ctx context.Context, source *store.Source, after store.Position, f func(store.Position, Changes) error) (store.Position, error) {
	for {
		batch, err := ReadJournal(ctx, source, after)
		if err != nil || batch.End == after {
			return after, err
		}
		if after.Before(batch.Prev) {
			return after, GapBefore(ctx, source, batch.Prev)
		}
		err = batch.Each(func(at store.Position, changes Changes) error {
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
func Follow(ctx context.Context, source *store.Source, after store.Position, f func(store.Position, Changes) error) (err error) {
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

// ParseMoment reads a position token or an RFC 3339 time as a position in each source. A source
// that a token does not name is taken at the token's time.
func ParseMoment(text string, sources int) ([]store.Position, error) {
	text = strings.TrimSpace(text)
	positions := make([]store.Position, sources)
	moment, err := time.Parse(time.RFC3339Nano, strings.Replace(strings.ToUpper(text), " ", "T", 1))
	latest := moment.UnixMicro()
	if err != nil {
		if positions, err = store.ParseToken(text, sources); err != nil {
			return nil, fmt.Errorf("%.80q is neither a position nor an RFC 3339 time such as 2027-01-10T10:03:00+08:00", text)
		}
		for _, p := range positions {
			latest = max(latest, p.Time)
		}
	}
	for i := range positions {
		if positions[i].Time == 0 {
			positions[i] = store.Position{Time: latest, LSN: math.MaxInt64}
		}
	}
	return positions, nil
}

// SpanAt returns the unbroken stretch of the journal that holds a position, or an error that lists
// the stretches that exist.
func SpanAt(ctx context.Context, source *store.Source, at store.Position) (store.Span, error) {
	// While nothing is sold the journal trails the clock, and "now" deserves an answer.
	for patience := at.AsOf().Add(2 * idleJournalEvery); ; sleep(ctx, journalEvery) {
		spans, err := source.JournalSpans(ctx)
		if err != nil {
			return store.Span{}, err
		}
		for _, span := range spans {
			if span.From.Time <= at.Time && at.Time <= span.To.Time {
				return span, nil
			}
		}
		if left := time.Until(patience); left < 0 || left > 3*idleJournalEvery {
			return store.Span{}, outOfRange(ctx, source, fmt.Errorf("%s is out of range", stamp(at)))
		}
	}
}

// CheckpointAt returns the last checkpoint at or before a position that the journal holds.
func CheckpointAt(ctx context.Context, source *store.Source, at store.Position) (found store.Checkpoint, err error) {
	if _, err := SpanAt(ctx, source, at); err != nil {
		return found, err
	}
	checkpoints, err := source.Checkpoints(ctx)
	for _, c := range checkpoints {
		if !at.Before(c.Position) {
			found = c
		}
	}
	if err == nil && found.ID == 0 {
		err = outOfRange(ctx, source, fmt.Errorf("%s is out of range", stamp(at)))
	}
	return found, err
}

// ReplayStart returns the checkpoint that a replay from a position up to now begins with.
func ReplayStart(ctx context.Context, source *store.Source, from store.Position) (store.Checkpoint, error) {
	start, err := CheckpointAt(ctx, source, from)
	if err != nil {
		return start, err
	}
	checkpoints, err := source.Checkpoints(ctx)
	for _, later := range checkpoints {
		switch {
		case !start.Position.Before(later.Position):
		case later.Base:
			return start, GapBefore(ctx, source, later.Position)
		case later.Diverged: // starting before it would bring back what verify found
			start = later
		}
	}
	return start, err
}

// RangeError is a request for a part of the journal that does not exist.
type RangeError struct{ error }

func (e RangeError) Unwrap() error { return e.error }

// outOfRange adds the ranges that exist to an error.
func outOfRange(ctx context.Context, source *store.Source, cause error) error {
	spans, err := source.JournalSpans(ctx)
	if err != nil {
		return errors.Join(cause, err)
	}
	ranges := make([]string, len(spans))
	for i, span := range spans {
		ranges[i] = fmt.Sprintf("%s to %s", stamp(span.From), stamp(span.To))
	}
	if len(spans) == 0 {
		ranges = []string{"nothing yet; it begins when `seatgrid serve` first runs"}
	}
	return RangeError{fmt.Errorf("%w; the journal of source %d holds %s", cause, source.Number+1, strings.Join(ranges, ", and "))}
}

func stamp(p store.Position) string { return p.AsOf().Format("2006-01-02T15:04:05.000000Z") }

// GapBefore is the error for a replay that would have to cross the gap that ends at a position.
func GapBefore(ctx context.Context, source *store.Source, end store.Position) error {
	return outOfRange(ctx, source, fmt.Errorf("%w before %s", ErrGap, stamp(end)))
}
