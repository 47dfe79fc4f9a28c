package replica

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Scratch is one source's copies in a grid that stands in the past. It only reads.
type Scratch struct {
	// ClockOffset is how far the railway's clock then stood from the real one.
	ClockOffset time.Duration

	cluster *source.Cluster
	source  *source.DB
	shelf   *grid.SourceCopies
	batch   cdc.Batch // the last one read, which playing takes in many small steps
	// diverged is the checkpoints after loaded that the journal does not lead to.
	loaded   rail.Position
	diverged []state.Checkpoint
}

// LoadScratch fills a shelf with a source as it stood at a position, starting from a checkpoint before it.
func LoadScratch(ctx context.Context, cluster *source.Cluster, source rail.Source, shelf *grid.SourceCopies, checkpoint state.Checkpoint, at rail.Position) (*Scratch, error) {
	s := &Scratch{cluster: cluster, source: cluster.Sources[source], shelf: shelf}
	if offset := checkpoint.Horizon.Add(keptFor).Time().Sub(checkpoint.Position.AsOf()); offset.Abs() > clockMargin {
		s.ClockOffset = offset
	}
	if err := s.load(ctx, checkpoint, at); err != nil {
		return nil, err
	}
	return s, s.PlayTo(ctx, at, func(cdc.Batch) {})
}

func (s *Scratch) load(ctx context.Context, checkpoint state.Checkpoint, until rail.Position) error {
	copies, err := loadCheckpoint(ctx, s.source, checkpoint, grid.Everything())
	if err != nil {
		return err
	}
	if err := catchUp(ctx, copies, until, journalOf(s.source)); err != nil {
		return err
	}
	s.shelf.Update(func(serving *grid.Copies) { *serving = *copies })
	s.loaded, s.batch, s.diverged = checkpoint.Position, cdc.Batch{}, nil
	return nil
}

// read takes the journal's next batch, which is empty at its end.
func (s *Scratch) read(ctx context.Context, at rail.Position) (err error) {
	if s.batch, err = cdc.ReadJournal(ctx, state.JournalOf(s.source), at); err != nil || s.batch.End == at {
		return err
	}
	checkpoints, err := state.JournalOf(s.source).Checkpoints(ctx)
	s.diverged = slices.DeleteFunc(checkpoints, func(c state.Checkpoint) bool { return !c.Diverged || !s.loaded.Before(c.Position) })
	return err
}

// Edition returns the timetable version and window that the copies have reached.
func (s *Scratch) Edition() (e rail.Edition) {
	s.shelf.View(func(copies *grid.Copies) {
		e = rail.Edition{Version: copies[0].Edition.Version, LastDay: copies[0].Edition.LastDay}
	})
	return e
}

// PlayTo advances the copies to a position, or to the end of the journal. It finishes a
// transaction that it has begun, and tells applied of what it plays. Where the cluster was mended
// from the tables, it takes the same checkpoint.
func (s *Scratch) PlayTo(ctx context.Context, until rail.Position, applied func(cdc.Batch)) error {
	for {
		var at rail.Position
		s.shelf.View(func(copies *grid.Copies) { at = copies[0].Position })
		if !at.Before(s.batch.End) {
			if err := s.read(ctx, at); err != nil || s.batch.End == at {
				return err
			}
		}
		if len(s.diverged) > 0 && !at.Before(s.diverged[0].Position) {
			if err := s.load(ctx, s.diverged[0], at); err != nil {
				return err
			}
			continue
		}
		if at.Before(s.batch.Prev) {
			if until.Before(s.batch.Prev) {
				return nil
			}
			return cdc.GapBefore(ctx, s.cluster.Sources, s.batch.Prev)
		}
		played := cdc.Batch{Prev: at, End: at}
		err := s.batch.Each(func(next rail.Position, changes cdc.Changes) error {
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
