package cdc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/store"
)

func TestThinKeepsWhatAReplayNeeds(t *testing.T) {
	now := time.Now()
	// A checkpoint's id is its age in minutes. Eight hours of retention keep about one an hour.
	for name, c := range map[string]struct {
		ages, doomed           []store.CheckpointID
		oldest, base, diverged store.CheckpointID
	}{
		"the only one, however old":       {ages: []store.CheckpointID{9000}, oldest: 9000},
		"the last before the retention":   {ages: []store.CheckpointID{700, 600, 500, 400}, oldest: 500, doomed: []store.CheckpointID{700, 600}},
		"evenly spaced, and the newest":   {ages: []store.CheckpointID{200, 170, 140, 110, 100}, oldest: 200, doomed: []store.CheckpointID{170, 110}},
		"those that a replay cannot pass": {ages: []store.CheckpointID{50, 40, 30, 20, 10}, base: 40, diverged: 30, oldest: 50, doomed: []store.CheckpointID{20}},
		"one that nodes may be loading":   {ages: []store.CheckpointID{30, 20, 10, 1}, oldest: 30, doomed: []store.CheckpointID{20}},
	} {
		var checkpoints []store.Checkpoint
		for _, age := range c.ages {
			checkpoints = append(checkpoints, store.Checkpoint{
				ID: age, Position: At(now.Add(-time.Duration(age) * time.Minute).UnixMicro()), Base: age == c.base, Diverged: age == c.diverged,
			})
		}
		oldest, doomed := thin(checkpoints, now, 8*time.Hour)
		assert.Equal(t, c.oldest, oldest.ID, name)
		assert.Equal(t, c.doomed, doomed, name)
	}
}
