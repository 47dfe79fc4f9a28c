package listener

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// checkClocks refuses a node whose clock nothing confirms. If Postgres's clock differs, the end of
// the journal decides, because the nodes that write it have kept the time since before either moved.
func checkClocks(ctx context.Context, db *source.DB) error {
	machine, postgres, err := db.ReadClocks(ctx)
	if err != nil {
		return err
	}
	if clock.Agree(machine, postgres) {
		return nil
	}
	head, err := state.JournalOf(db).Head(ctx)
	if err != nil {
		return err
	}
	if machine.Sub(head.AsOf()).Abs() <= source.MaxLead {
		return nil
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
	if err != nil {
		return false, err
	}
	return p.AsOf().Sub(postgres) > source.MaxLead, nil
}

// watchTime ends a stream whose positions turn out to be in the future, as happens when every clock
// was ahead and has been put right. The next stream begins with retimeJournal.
func watchTime(ctx context.Context, db *source.DB, f *feed) error {
	for pace.Sleep(ctx, time.Second) {
		// If Postgres's clock cannot be read, the heartbeat fails too, and reports it.
		if future, _ := inTheFuture(ctx, db, f.end()); future {
			return errors.New("the journal's times are in the future")
		}
	}
	return context.Cause(ctx)
}

// retimeJournal brings positions that are in the future back to the present. Times never fall along
// the journal, so otherwise every later commit would share the wrong time, and nothing could be found
// or pruned by its age. The changes and their order stay as they are; their true times are not known.
func (t *term) retimeJournal(ctx context.Context) error {
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	head, err := t.journal.Head(checking)
	if err != nil {
		return err
	}
	future, err := inTheFuture(checking, t.db, head)
	if err != nil {
		return err
	}
	if !future {
		return nil
	}
	checkpoints, err := t.journal.Checkpoints(checking)
	if err != nil {
		return err
	}
	now, err := t.db.StreamTime(checking)
	if err != nil {
		return err
	}
	t.log.Warn("the journal's times are in the future, and are being set to the present", "latest", cdc.Stamp(head))
	return t.lease.Retime(ctx, retimingTo(now, checkpoints), checkpoints)
}

// retimingTo moves every position after now to now. Their LSNs keep them in order, except across a
// fresh start of the journal (a Base checkpoint), where LSNs may fall.
// So each fresh start adds a microsecond.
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
	moveBatch := func(record []byte) ([]byte, error) {
		batch, err := cdc.DecodeBatch(record)
		if err != nil {
			return nil, err
		}
		moved := cdc.EmptyBatch(move(batch.Prev))
		err = batch.Each(func(at rail.Position, changes cdc.Changes) error {
			moved.Add(move(at), changes)
			return nil
		})
		return moved.Encode(), err
	}
	return state.Retiming{After: now, Position: move, Batch: moveBatch}
}
