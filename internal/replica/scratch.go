package replica

import (
	"context"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/store"
	"github.com/seatgrid/seatgrid/timetable"
)

// Scratch is one source's copies in a grid that stands in the past. It only reads.
type Scratch struct {
	// ClockOffset is how far the railway's clock then stood from the real one.
	ClockOffset time.Duration

	source *store.Source
	shelf  *grid.Shelf
	batch  cdc.Batch // the last one read, which playing takes in many small steps
}

// LoadScratch fills a shelf with the source as it stood at a position.
func LoadScratch(ctx context.Context, source *store.Source, shelf *grid.Shelf, at store.Position) (*Scratch, error) {
	checkpoint, err := cdc.CheckpointAt(ctx, source, at)
	if err != nil {
		return nil, err
	}
	copies, err := loadCheckpoint(ctx, source, checkpoint, grid.Everything())
	if err != nil {
		return nil, err
	}
	if err := catchUp(ctx, copies, at, journalOf(source)); err != nil {
		return nil, err
	}
	shelf.Update(func(serving *grid.Copies) { *serving = *copies })
	s := &Scratch{source: source, shelf: shelf}
	if offset := checkpoint.Horizon.Add(keptFor).Time().Sub(checkpoint.Position.AsOf()); offset.Abs() > clockMargin {
		s.ClockOffset = offset
	}
	return s, s.PlayTo(ctx, at, func(cdc.Batch) {})
}

// Edition returns the timetable version and window that the copies have reached.
func (s *Scratch) Edition() (e timetable.Edition) {
	s.shelf.View(func(copies *grid.Copies) {
		e = timetable.Edition{Version: timetable.Version(copies[0].Edition.Version), LastDay: timetable.Date(copies[0].Edition.Reach)}
	})
	return e
}

// PlayTo advances the copies to a position, or to the end of the journal. It finishes a
// transaction that it has begun, and tells applied of what it plays.
func (s *Scratch) PlayTo(ctx context.Context, until store.Position, applied func(cdc.Batch)) (err error) {
	for {
		var at store.Position
		s.shelf.View(func(copies *grid.Copies) { at = store.Position(copies[0].Position) })
		if !at.Before(s.batch.End) {
			if s.batch, err = cdc.ReadJournal(ctx, s.source, at); err != nil || s.batch.End == at {
				return err
			}
		}
		if at.Before(s.batch.Prev) {
			if until.Before(s.batch.Prev) {
				return nil
			}
			return cdc.GapBefore(ctx, s.source, s.batch.Prev)
		}
		played := cdc.Batch{Prev: at, End: at}
		err := s.batch.Each(func(next store.Position, changes cdc.Changes) error {
			if at.Before(next) && (played.End.Part != 0 || !until.Before(next)) {
				played.Add(next, changes)
			}
			return nil
		})
		if err != nil || played.End == at {
			return err
		}
		if s.shelf.Update(func(copies *grid.Copies) { err = advance(copies, played, at, forever) }); err != nil {
			return fmt.Errorf("play the journal: %w", err)
		}
		applied(played)
	}
}
