package cdc

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// checkClocks refuses a node whose clock nothing confirms. If Postgres's differs, the end of the
// journal decides, because the nodes that write it have kept the time since before either moved.
func checkClocks(ctx context.Context, db *source.DB) error {
	machine, postgres, err := db.ReadClocks(ctx)
	if err != nil || clock.Agree(machine, postgres) {
		return err
	}
	head, err := state.JournalOf(db).JournalHead(ctx)
	if err != nil || machine.Sub(head.AsOf()).Abs() <= source.MaxLead {
		return err
	}
	return &source.SetupError{
		Problem: fmt.Sprintf("the clocks of this node and %s differ by more than %s", db.Name, clock.MaxSkew),
		Fix:     "synchronise both with NTP",
	}
}

// inTheFuture reports whether a position is ahead of both this node's clock and Postgres's.
func inTheFuture(ctx context.Context, db *source.DB, p rail.Position) (bool, error) {
	if p.Time <= db.LatestTime() {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, postgres, err := db.ReadClocks(ctx)
	return err == nil && p.AsOf().Sub(postgres) > source.MaxLead, err
}

// watchTime ends a stream whose positions turn out to be in the future, as happens when every clock
// was ahead and has been put right. The next stream begins with retimeJournal.
func watchTime(ctx context.Context, source *source.DB, f *feed) error {
	for sleep(ctx, time.Second) {
		// A failure to read the clock is left to the heartbeat to report.
		if future, _ := inTheFuture(ctx, source, f.end()); future {
			return errors.New("the journal's times are in the future")
		}
	}
	return context.Cause(ctx)
}

// retimeJournal brings positions that are in the future back to the present. Times never fall along
// the journal, so otherwise every later commit would share the wrong time, and nothing could be found
// or pruned by its age. The changes and their order stay as they are; their true times are not known.
func (l *Listener) retimeJournal(ctx context.Context, lease *state.Lease) error {
	source := l.Snapshots.Source
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	head, err := state.JournalOf(source).JournalHead(checking)
	if err != nil {
		return err
	}
	if future, err := inTheFuture(checking, source, head); !future {
		return err
	}
	checkpoints, err := state.JournalOf(source).Checkpoints(checking)
	if err != nil {
		return err
	}
	now, err := source.StreamTime(checking)
	if err != nil {
		return err
	}
	l.Log.Warn("the journal's times are in the future, and are being set to the present", "latest", Stamp(head))
	return lease.Retime(ctx, retimingTo(now, checkpoints), checkpoints)
}

// retimingTo moves every position after now to now. LSNs keep those in order, except across a fresh
// start of the journal, where they may fall. So each fresh start adds a microsecond.
func retimingTo(now int64, checkpoints []state.Checkpoint) state.Retiming {
	var freshStarts []int64
	for _, c := range checkpoints {
		if c.Base && c.Position.Time > now {
			freshStarts = append(freshStarts, c.Position.Time)
		}
	}
	move := func(p rail.Position) rail.Position {
		moved := p
		moved.Time = min(p.Time, now)
		for _, start := range freshStarts {
			if start <= p.Time {
				moved.Time++
			}
		}
		return moved
	}
	return state.Retiming{
		After:    now,
		Position: move,
		Batch: func(data []byte) ([]byte, error) {
			batch, err := DecodeBatch(data)
			if err != nil {
				return nil, err
			}
			moved := Batch{Prev: move(batch.Prev), End: move(batch.Prev)}
			err = batch.Each(func(at rail.Position, changes Changes) error {
				moved.Add(move(at), changes)
				return nil
			})
			return moved.Encode(), err
		},
	}
}
