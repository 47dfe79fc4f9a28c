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

// Scratch is one source's copies in a grid that stands in the past. It writes nothing to the source,
// and is not safe for concurrent use. All its copies stand at one position.
type Scratch struct {
	// ClockOffset is how far the railway's clock then stood from the real one.
	ClockOffset time.Duration

	cluster *source.Cluster
	journal state.Journal
	copies  *grid.SourceCopies
	// batch is the last one read. It is kept because PlayTo may take it in many small steps.
	batch cdc.Batch
	// loaded is the position of the checkpoint that the copies were built from.
	loaded rail.Position
	// diverged holds the later checkpoints that the journal does not lead to, oldest first.
	diverged []state.Checkpoint
}

// LoadScratch fills copies with a source as it stood at a position, starting from a checkpoint before it.
func LoadScratch(ctx context.Context, cluster *source.Cluster, number rail.Source, copies *grid.SourceCopies, checkpoint state.Checkpoint, at rail.Position) (*Scratch, error) {
	s := &Scratch{cluster: cluster, journal: state.JournalOf(cluster.Sources[number]), copies: copies}
	railwayTime := checkpoint.Horizon.Add(keptFor).Time()
	if offset := railwayTime.Sub(checkpoint.Position.AsOf()); offset.Abs() > clockMargin {
		s.ClockOffset = offset
	}
	if err := s.load(ctx, checkpoint, at); err != nil {
		return nil, err
	}
	return s, s.PlayTo(ctx, at, func(cdc.Batch) {})
}

// Edition returns the timetable version and window that the copies have reached.
func (s *Scratch) Edition() (e rail.Edition) {
	s.copies.View(func(copies *grid.Copies) { e = copies[0].Edition })
	return e
}

func (s *Scratch) position() (at rail.Position) {
	s.copies.View(func(copies *grid.Copies) { at = copies[0].Position })
	return at
}

// PlayTo advances the copies to a position, or to the end of the journal, and tells applied of what
// it plays. Where verify found that the journal had missed something, it goes on from that checkpoint.
func (s *Scratch) PlayTo(ctx context.Context, until rail.Position, applied func(cdc.Batch)) error {
	for {
		at := s.position()
		if !at.Before(s.batch.End) {
			more, err := s.readBatch(ctx, at)
			if err != nil || !more {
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
		played, err := between(s.batch, at, until)
		if err != nil || played.End == at {
			return err
		}
		s.copies.Update(func(copies *grid.Copies) { err = advance(copies, played, at, forever) })
		if err != nil {
			return fmt.Errorf("play the journal: %w", err)
		}
		applied(played)
	}
}

// between returns a batch's transactions after one position and up to another. It goes further to
// finish a transaction that it has begun, because copies do not answer between the parts of one.
func between(batch cdc.Batch, after, until rail.Position) (cdc.Batch, error) {
	result := cdc.EmptyBatch(after)
	err := batch.Each(func(at rail.Position, changes cdc.Changes) error {
		unfinished := result.End.Part != 0
		if after.Before(at) && (unfinished || !until.Before(at)) {
			result.Add(at, changes)
		}
		return nil
	})
	return result, err
}

// load replaces the copies with ones built from a checkpoint and the journal up to a position.
func (s *Scratch) load(ctx context.Context, checkpoint state.Checkpoint, until rail.Position) error {
	built, err := loadCheckpoint(ctx, s.journal, checkpoint, grid.Everything())
	if err != nil {
		return err
	}
	if err := catchUp(ctx, built, until, journalFetcher(s.journal)); err != nil {
		return err
	}
	s.copies.Update(func(serving *grid.Copies) { *serving = *built })
	s.loaded = checkpoint.Position
	s.batch = cdc.Batch{}
	s.diverged = nil
	return nil
}

// readBatch reads what follows a position, and reports false at the end of the journal.
func (s *Scratch) readBatch(ctx context.Context, after rail.Position) (more bool, err error) {
	s.batch, err = cdc.ReadJournal(ctx, s.journal, after)
	if err != nil || s.batch.End == after {
		return false, err
	}
	checkpoints, err := s.journal.Checkpoints(ctx)
	if err != nil {
		return false, err
	}
	s.diverged = slices.DeleteFunc(checkpoints, func(c state.Checkpoint) bool { return !c.Diverged || !s.loaded.Before(c.Position) })
	return true, nil
}
