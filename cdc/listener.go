package cdc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// HeartbeatEvery is how far as_of trails the clock.
	HeartbeatEvery   = 200 * time.Millisecond
	heartbeatTimeout = 5 * time.Second
	// checkTimeout bounds the queries before a stream starts: one connection can die while the lease lives.
	checkTimeout = 20 * time.Second
)

// Listener follows one source whenever no other listener does.
type Listener struct {
	Snapshots *Snapshots
	// Address is where the other nodes can pull from this listener.
	Address string
	Log     *slog.Logger

	feed    atomic.Pointer[feed]
	changes atomic.Uint64
}

// Run competes for the source, and follows it when it wins, until ctx ends.
func (l *Listener) Run(ctx context.Context) {
	const shortestPause = 50 * time.Millisecond
	var reported string
	for pause := shortestPause; ; pause = min(2*pause, time.Second) {
		began := time.Now()
		err := l.lead(ctx)
		if time.Since(began) > 5*time.Second {
			pause, reported = shortestPause, ""
		}
		if !sleep(ctx, pause) {
			return
		}
		if err.Error() != reported {
			reported = err.Error()
			l.Log.Warn("the listener will try again", "error", err)
		}
	}
}

// Since waits for transactions after a position. It fails with ErrNotLeading or ErrTooOld.
func (l *Listener) Since(ctx context.Context, after rail.Position) (Batch, error) {
	if f := l.feed.Load(); f != nil {
		return f.since(ctx, after)
	}
	return Batch{}, ErrNotLeading
}

// Leading reports whether this listener is streaming.
func (l *Listener) Leading() bool { return l.feed.Load() != nil }

// Changes returns how many row changes this listener has read.
func (l *Listener) Changes() uint64 { return l.changes.Load() }

// lead is one term as the source's listener. It always returns an error.
func (l *Listener) lead(ctx context.Context) error {
	lease, err := state.JournalOf(l.Snapshots.Source).AwaitLease(ctx, l.Address)
	if err != nil {
		return err
	}
	defer lease.Release()
	group, term := errgroup.WithContext(ctx)
	group.Go(func() error { return heartbeat(term, lease) })
	group.Go(func() error {
		// A fault that only an operator can mend keeps the lease, or the nodes would pass it around.
		for reported := ""; ; {
			err := l.follow(term, lease)
			setup := (*source.SetupError)(nil)
			if !errors.As(err, &setup) {
				return err
			}
			if setup.Error() != reported {
				reported = setup.Error()
				l.Log.Error("cannot follow the source", "error", err)
				if err := lease.SetFault(term, reported); err != nil {
					return err
				}
			}
			if !sleep(term, 500*time.Millisecond) {
				return context.Cause(term)
			}
		}
	})
	return group.Wait()
}

func heartbeat(ctx context.Context, lease *state.Lease) error {
	for alive := true; alive; alive = sleep(ctx, HeartbeatEvery) {
		beat, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		_, err := lease.Mark(beat)
		if cancel(); err != nil {
			return fmt.Errorf("heartbeat: %w", err)
		}
	}
	return context.Cause(ctx)
}

// Check is what a node asks of a source before it starts.
func Check(ctx context.Context, source *source.DB) error {
	if err := source.CheckServer(ctx); err != nil {
		return err
	}
	return checkClocks(ctx, source)
}

func (l *Listener) follow(ctx context.Context, lease *state.Lease) error {
	db := l.Snapshots.Source
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if err := db.CheckServer(checking); err != nil {
		return err
	}
	capture, err := db.CheckCapture(checking)
	if err != nil {
		return err
	}
	if err := l.retimeJournal(ctx, lease); err != nil {
		return err
	}
	s, err := openStream(ctx, lease)
	if err != nil {
		return err
	}
	defer source.Hangup(s.conn)
	s.decoder.key, s.decoder.capture = l.Snapshots.Key, capture
	s.decoder.now = db.Clock.Now
	slot, head, err := l.resume(ctx, s)
	if err != nil {
		return err
	}
	if err := s.start(ctx, slot, head); err != nil {
		return fmt.Errorf("start the stream: %w", err)
	}
	if err := lease.SetFault(ctx, ""); err != nil {
		return err
	}
	l.Log.Info("following the source", "epoch", lease.Epoch)
	l.feed.Store(s.feed)
	group, streaming := errgroup.WithContext(ctx)
	group.Go(func() error { return s.run(streaming, func(changes int) { l.changes.Add(uint64(changes)) }) })
	group.Go(func() error { return watchTime(streaming, db, s.feed) })
	err = group.Wait()
	l.feed.Store(nil)
	if errors.As(err, &unfollowable{}) {
		// The failure may have cut a journal write short, and that connection with it.
		return errors.Join(err, state.JournalOf(db).DoubtLineage(ctx, lease.Epoch, err.Error()+"; taking a new snapshot"))
	}
	return err
}

// resume returns where the stream continues, after a new snapshot if the journal cannot.
func (l *Listener) resume(ctx context.Context, s *stream) (slotName string, head rail.Position, err error) {
	source := l.Snapshots.Source
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	system, err := pglogrepl.IdentifySystem(checking, s.conn)
	if err != nil {
		return "", head, err
	}
	lineage := fmt.Sprintf("system %s, timeline %d, capture %s", system.SystemID, system.Timeline, s.decoder.capture.State)
	slot, err := source.Slot(checking)
	if err != nil {
		return "", head, err
	}
	if head, err = state.JournalOf(source).JournalHead(checking); err != nil {
		return "", head, err
	}
	checkpoints, err := state.JournalOf(source).Checkpoints(checking)
	if err != nil {
		return "", head, err
	}
	var reason string
	switch {
	case len(checkpoints) == 0 || head.LSN == 0:
		reason = "there is no checkpoint yet"
	case s.lease.Lineage == "":
		reason = "the stream could not be followed"
	case s.lease.Lineage != lineage:
		reason = fmt.Sprintf("the journal belongs to %s, and the database is now %s", s.lease.Lineage, lineage)
	case !slot.Exists || slot.Lost:
		reason = "the replication slot was dropped or invalidated"
	case slot.Confirmed > head.LSN || slot.Written < head.LSN:
		reason = "the slot and the journal disagree"
	case checkpoints[len(checkpoints)-1].Horizon > l.Snapshots.Horizon().Now:
		reason = "the railway's clock was set back"
	default:
		return slot.Name, head, nil
	}
	l.Log.Info("taking a snapshot", "reason", reason)
	if head, err = l.rebase(ctx, s, slot.Name, head, lineage); err != nil && ctx.Err() == nil {
		err = errors.Join(err, s.lease.SetFault(ctx, err.Error()))
	}
	return slot.Name, head, err
}

// rebase makes a new slot, and stores the tables as they stand where its stream begins.
func (l *Listener) rebase(ctx context.Context, s *stream, slot string, head rail.Position, lineage string) (rail.Position, error) {
	source := l.Snapshots.Source
	if err := s.lease.ClearLineage(ctx); err != nil {
		return head, err
	}
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := source.DropSlot(checking); err != nil {
		return head, err
	}
	now, err := source.StreamTime(checking)
	if err != nil {
		return head, err
	}
	var checkpoint state.Checkpoint
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() error { return source.CheckPlaces(reading) })
	group.Go(func() (err error) {
		checkpoint, err = l.Snapshots.take(reading, s.conn, slot, false, func(blocked string) error {
			l.Log.Warn(blocked)
			return s.lease.SetFault(ctx, blocked)
		})
		return err
	})
	if err := group.Wait(); err != nil {
		return head, errors.Join(err, state.JournalOf(source).DeleteCheckpoints(ctx, checkpoint.ID))
	}
	checkpoint.Position.Time, checkpoint.Base = max(now, head.Time+1), true
	head = checkpoint.Position
	return head, s.lease.Rebase(ctx, checkpoint, Batch{Prev: head, End: head}.Encode(), lineage)
}
