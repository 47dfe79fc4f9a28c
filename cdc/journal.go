package cdc

import (
	"context"
	"errors"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// JournalEvery is how often the listener writes the journal, and so how often a reader at the
	// journal's head looks for more.
	JournalEvery = 100 * time.Millisecond
	// IdleJournalEvery is how often the listener writes it while there is nothing but heartbeats.
	IdleJournalEvery = time.Second
	// maxJournalLag is how far a journal that a listener is writing may trail the clock.
	maxJournalLag = 5 * IdleJournalEvery
)

var (
	// ErrStop is returned by a callback that has read enough.
	ErrStop = errors.New("stop")
	// ErrGap means that the journal does not continue from a position.
	ErrGap = errors.New("the journal has a gap")
)

// ReadJournal returns the journal's next stretch after a position, as one batch. The batch may begin
// before the position. At the journal's head it is empty, and at a gap its Prev is past the position.
func ReadJournal(ctx context.Context, journal state.Journal, after rail.Position) (Batch, error) {
	records, err := journal.Read(ctx, after, BatchBytes)
	if err != nil || len(records) == 0 {
		return EmptyBatch(after), err
	}
	joined, err := DecodeBatch(records[0])
	if err != nil {
		return Batch{}, err
	}
	for _, record := range records[1:] {
		// A damaged record or a gap ends the stretch. The next call begins there, and reports it.
		next, err := DecodeBatch(record)
		if err != nil || next.Prev != joined.End {
			break
		}
		joined.extend(next)
	}
	return joined, nil //nolint:nilerr // the next call reports a damaged record
}

// Walk passes f each transaction after a position, up to the journal's head, which it returns. It
// stops early with any error of f's, including ErrStop, or with ErrGap.
func Walk(ctx context.Context, db *source.DB, after rail.Position, f func(rail.Position, Changes) error) (rail.Position, error) {
	journal := state.JournalOf(db)
	for {
		batch, err := ReadJournal(ctx, journal, after)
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

// Follow is like Walk, but waits for more at the journal's head. It returns nil when f returns ErrStop.
func Follow(ctx context.Context, db *source.DB, after rail.Position, f func(rail.Position, Changes) error) error {
	for {
		head, err := Walk(ctx, db, after, f)
		if errors.Is(err, ErrStop) {
			return nil
		}
		if err != nil {
			return err
		}
		after = head
		if !pace.Sleep(ctx, JournalEvery) {
			return context.Cause(ctx)
		}
	}
}

// growing reports whether a journal's head is so recent that a listener must be writing it.
func growing(head rail.Position) bool { return time.Since(head.AsOf()) < maxJournalLag }
