package cdc

import (
	"context"
	"time"

	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// checkpointsPerRetention trades disk for the length of journal that a replay must read.
	checkpointsPerRetention = 8
	// inUseFor protects a checkpoint that nodes may still be loading after the next one appears.
	inUseFor = 5 * time.Minute
)

// Prune drops the journal and checkpoints that a replay of the last `retention` does not need.
func Prune(ctx context.Context, source *source.DB, retention time.Duration) error {
	checkpoints, err := state.JournalOf(source).Checkpoints(ctx)
	if err != nil || len(checkpoints) == 0 {
		return err
	}
	oldest, doomed := thin(checkpoints, source.Clock.Now(), retention)
	if err := state.JournalOf(source).DeleteCheckpoints(ctx, doomed...); err != nil {
		return err
	}
	return state.JournalOf(source).TrimJournal(ctx, oldest.Position)
}

// thin keeps the last checkpoint before the retention time, a few evenly spaced after it, every one
// that a replay cannot cross, and the newest.
func thin(checkpoints []state.Checkpoint, now time.Time, retention time.Duration) (oldest state.Checkpoint, doomed []state.CheckpointID) {
	for len(checkpoints) > 1 && now.Sub(checkpoints[1].Position.AsOf()) > retention {
		doomed, checkpoints = append(doomed, checkpoints[0].ID), checkpoints[1:]
	}
	kept := checkpoints[0]
	for i := 1; i < len(checkpoints)-1; i++ {
		switch c := checkpoints[i]; {
		case c.Base || c.Diverged || c.Position.AsOf().Sub(kept.Position.AsOf()) >= retention/checkpointsPerRetention:
			kept = c
		case now.Sub(checkpoints[i+1].Position.AsOf()) > inUseFor:
			doomed = append(doomed, c.ID)
		}
	}
	return checkpoints[0], doomed
}
