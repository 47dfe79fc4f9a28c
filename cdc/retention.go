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

// Prune deletes the checkpoints and batches that a replay within the retention time does not need.
func Prune(ctx context.Context, db *source.DB, retention time.Duration) error {
	journal := state.JournalOf(db)
	checkpoints, err := journal.Checkpoints(ctx)
	if err != nil || len(checkpoints) == 0 {
		return err
	}
	oldest, unneeded := thin(checkpoints, db.Clock.Now(), retention)
	if err := journal.DeleteCheckpoints(ctx, unneeded...); err != nil {
		return err
	}
	return journal.Trim(ctx, oldest.Position)
}

// thin chooses the checkpoints to delete, and returns the oldest that stays. It keeps the last one
// before the retention time, a few evenly spaced after it, every one that a replay cannot cross,
// and the newest.
func thin(checkpoints []state.Checkpoint, now time.Time, retention time.Duration) (oldest state.Checkpoint, unneeded []state.CheckpointID) {
	age := func(c state.Checkpoint) time.Duration { return now.Sub(c.Position.AsOf()) }
	for len(checkpoints) > 1 && age(checkpoints[1]) > retention {
		unneeded = append(unneeded, checkpoints[0].ID)
		checkpoints = checkpoints[1:]
	}
	spacing := retention / checkpointsPerRetention
	lastKept := checkpoints[0]
	for i := 1; i < len(checkpoints)-1; i++ {
		c := checkpoints[i]
		if c.Base || c.Diverged || age(lastKept)-age(c) >= spacing {
			lastKept = c
		} else if age(checkpoints[i+1]) > inUseFor {
			unneeded = append(unneeded, c.ID)
		}
	}
	return checkpoints[0], unneeded
}
