package listener

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// startingPoint is what a new stream has to continue from.
type startingPoint struct {
	// lineage names the database's present history: its system, its timeline and what it publishes.
	// An LSN means the same thing only within one lineage.
	lineage     string
	slot        source.Slot
	head        rail.Position
	checkpoints []state.Checkpoint
}

// resume returns the slot to stream and the position to stream from. That is the journal's head if
// the slot continues it, and otherwise the position of a new snapshot.
func (t *term) resume(ctx context.Context, conn *pgconn.PgConn, capture source.Capture) (slot string, head rail.Position, err error) {
	start, err := t.readStartingPoint(ctx, conn, capture)
	if err != nil {
		return "", rail.Position{}, err
	}
	reason := start.reasonForSnapshot(t.lease.Lineage, t.listener.Snapshots.Horizon)
	if reason == "" {
		return start.slot.Name, start.head, nil
	}
	t.log.Info("taking a snapshot", "reason", reason)
	head, err = t.restartJournal(ctx, conn, start)
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, t.lease.SetFault(ctx, err.Error()))
	}
	return start.slot.Name, head, err
}

func (t *term) readStartingPoint(ctx context.Context, conn *pgconn.PgConn, capture source.Capture) (start startingPoint, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	system, err := pglogrepl.IdentifySystem(ctx, conn)
	if err != nil {
		return start, err
	}
	start.lineage = fmt.Sprintf("system %s, timeline %d, capture %s", system.SystemID, system.Timeline, capture.State)
	if start.slot, err = t.db.Slot(ctx); err != nil {
		return start, err
	}
	if start.head, err = t.journal.Head(ctx); err != nil {
		return start, err
	}
	start.checkpoints, err = t.journal.Checkpoints(ctx)
	return start, err
}

// reasonForSnapshot says why the stream cannot continue the journal, or returns "" if it can.
func (s startingPoint) reasonForSnapshot(journalLineage string, horizon func() Horizon) string {
	switch {
	case len(s.checkpoints) == 0 || s.head.LSN == 0:
		return "there is no checkpoint yet"
	case journalLineage == "":
		return "the stream could not be followed"
	case journalLineage != s.lineage:
		return fmt.Sprintf("the journal belongs to %s, and the database is now %s", journalLineage, s.lineage)
	case !s.slot.Exists || s.slot.Lost:
		return "the replication slot was dropped or invalidated"
	case s.slot.Confirmed > s.head.LSN || s.slot.Written < s.head.LSN:
		return "the slot and the journal disagree"
	case s.checkpoints[len(s.checkpoints)-1].Horizon > horizon().Now:
		// The checkpoint leaves out rides that, by the railway's clock, have not ended yet.
		// The checkpoint leaves out rides that had ended then, and that now lie ahead again.
		return "the railway's clock was set back"
	}
	return ""
}

// restartJournal makes a new slot, stores the tables as they stand where its stream begins, and
// returns that position. This leaves a gap in the journal, so every copy is loaded again.
func (t *term) restartJournal(ctx context.Context, conn *pgconn.PgConn, start startingPoint) (rail.Position, error) {
	// If this listener dies half way, the next one must not take the new slot for the old one.
	if err := t.lease.ClearLineage(ctx); err != nil {
		return rail.Position{}, err
	}
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := t.db.DropSlot(checking); err != nil {
		return rail.Position{}, err
	}
	now, err := t.db.StreamTime(checking)
	if err != nil {
		return rail.Position{}, err
	}

	reportBlocked := func(cause string) error {
		t.log.Warn(cause)
		return t.lease.SetFault(ctx, cause)
	}
	var checkpoint state.Checkpoint
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() error { return t.db.CheckPlaces(reading) })
	group.Go(func() (err error) {
		checkpoint, err = t.listener.Snapshots.take(reading, conn, newSlot{name: start.slot.Name, blocked: reportBlocked})
		return err
	})
	if err := group.Wait(); err != nil {
		return rail.Position{}, errors.Join(err, t.journal.DeleteCheckpoints(ctx, checkpoint.ID))
	}

	// The LSN may be lower than the old head's, after a restore. A later time keeps positions rising.
	checkpoint.Position.Time = max(now, start.head.Time+1)
	checkpoint.Base = true
	opening := cdc.EmptyBatch(checkpoint.Position)
	return checkpoint.Position, t.lease.Rebase(ctx, checkpoint, opening.Encode(), start.lineage)
}
