package cdc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/state"
)

func TestThinKeepsWhatAReplayNeeds(t *testing.T) {
	now := time.Now()
	// A checkpoint's id is its age in minutes. Eight hours of retention keep about one an hour.
	for name, c := range map[string]struct {
		ages, unneeded         []state.CheckpointID
		oldest, base, diverged state.CheckpointID
	}{
		"the only one, however old":       {ages: []state.CheckpointID{9000}, oldest: 9000},
		"the last before the retention":   {ages: []state.CheckpointID{700, 600, 500, 400}, oldest: 500, unneeded: []state.CheckpointID{700, 600}},
		"evenly spaced, and the newest":   {ages: []state.CheckpointID{200, 170, 140, 110, 100}, oldest: 200, unneeded: []state.CheckpointID{170, 110}},
		"those that a replay cannot pass": {ages: []state.CheckpointID{50, 40, 30, 20, 10}, base: 40, diverged: 30, oldest: 50, unneeded: []state.CheckpointID{20}},
		"one that nodes may be loading":   {ages: []state.CheckpointID{30, 20, 10, 1}, oldest: 30, unneeded: []state.CheckpointID{20}},
	} {
		var checkpoints []state.Checkpoint
		for _, age := range c.ages {
			checkpoints = append(checkpoints, state.Checkpoint{
				ID: age, Position: At(now.Add(-time.Duration(age) * time.Minute).UnixMicro()), Base: age == c.base, Diverged: age == c.diverged,
			})
		}
		oldest, unneeded := thin(checkpoints, now, 8*time.Hour)
		assert.Equal(t, c.oldest, oldest.ID, name)
		assert.Equal(t, c.unneeded, unneeded, name)
	}
}
