package listener

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/replication"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// HeartbeatEvery is how often the listener commits a mark, and so how far as_of trails the clock.
	HeartbeatEvery   = 200 * time.Millisecond
	heartbeatTimeout = 5 * time.Second
	// checkTimeout bounds the queries before a stream starts. Their connection can die while the
	// lease's connection lives, and the listener would then hold the lease and do nothing.
	checkTimeout = 20 * time.Second
	// steadyTerm is how long a term must last for its end to count as a new failure.
	steadyTerm = 5 * time.Second
	// setupCheckEvery is how often a source that is set up wrongly is checked again.
	setupCheckEvery = 500 * time.Millisecond
)

// betweenTerms spaces out the attempts of a listener whose terms keep failing.
var betweenTerms = pace.Backoff{First: 50 * time.Millisecond, Longest: time.Second}

// errNotStreaming means that another node holds the lease, or that this one has not started yet.
var errNotStreaming = errors.New("this node is not the source's listener")

// Listener follows one source whenever no other listener does.
//
// # Fencing
//
// The lease is an advisory lock in the source, which Postgres takes away from a session that is
// silent for [state.LeaseSilence]. A listener that was frozen or cut off does not know that it has
// lost the lease, so safety does not rest on the lock. It rests on these invariants:
//
//  1. Whoever wins the lock first ends the former listener's sessions and raises the epoch, a
//     number in the source. It does both on the lock's own session, so only a holder can.
//  2. Every write to the journal checks the writer's epoch, and locks the epoch's row until it
//     commits. So the write either commits before the takeover, or fails with [state.ErrFenced].
//  3. A listener reads the journal's head only after its takeover. By 2, nobody else can move it.
//  4. Postgres is acknowledged only up to what is journalled, so the slot still has all that follows.
//  5. A position depends on the stream, not on who reads it. So what a former listener has
//     served, or still serves, is what the new one serves under those positions. decoder.raiseTime
//     has the one exception, which costs a reload and no wrong answer.
//
// For example, with transactions at positions p1, p2 and p3:
//
//	A, at epoch 7, journals p1 and acknowledges it.
//	A receives p2, and node N pulls it. The journal still ends at p1.
//	A freezes. Two seconds later, Postgres ends its session and frees the lock.
//	B wins the lock, ends A's other sessions, sets epoch 8, and reads the head: p1.
//	B streams from p1, and receives p2 again, then p3.
//	N asks B for what follows p2, and gets p3. It has nothing to load again.
//	A wakes and tries to journal p2. Its session is gone, and so is epoch 7. A's term ends.
type Listener struct {
	Snapshots *Snapshots
	// Address is where the other nodes can pull from this listener.
	Address string
	Log     *slog.Logger

	// feed is nil unless this listener is streaming.
	feed atomic.Pointer[feed]
	// changes counts the row changes of all terms.
	changes atomic.Uint64
}

// Check is what a node requires of a source before it starts.
func Check(ctx context.Context, db *source.DB) error {
	if err := db.CheckServer(ctx); err != nil {
		return err
	}
	return checkClocks(ctx, db)
}

// Run competes for the source's lease, and follows the source whenever it holds it, until ctx ends.
func (l *Listener) Run(ctx context.Context) {
	const message = "the listener will try again"
	failures := pace.FailureLog{Log: l.Log}
	// A term always ends in an error, so Retry returns only when ctx ends.
	_ = pace.Retry(ctx, betweenTerms, func() error {
		began := time.Now()
		err := l.serveTerm(ctx)
		steady := time.Since(began) > steadyTerm
		if steady {
			failures.Note(ctx, message, nil)
		}
		failures.Note(ctx, message, err)
		if steady {
			return pace.ResetBackoff(betweenTerms.First)
		}
		return err
	})
}

// Since waits for transactions after a position, and returns them in a batch that may begin before
// it. It fails with errNotStreaming, or if the position is no longer in memory. The caller should
// then read the journal.
func (l *Listener) Since(ctx context.Context, after rail.Position) (cdc.Batch, error) {
	if f := l.feed.Load(); f != nil {
		return f.since(ctx, after)
	}
	return cdc.Batch{}, errNotStreaming
}

// Streaming reports whether this listener holds the lease and is receiving the stream.
func (l *Listener) Streaming() bool { return l.feed.Load() != nil }

// Changes returns how many row changes this listener has read.
func (l *Listener) Changes() uint64 { return l.changes.Load() }

// term is one tenure of the lease.
type term struct {
	listener *Listener
	lease    *state.Lease
	db       *source.DB
	journal  state.Journal
	log      *slog.Logger
}

// serveTerm waits for the lease, and follows the source until that fails. It always returns an error.
func (l *Listener) serveTerm(ctx context.Context) error {
	lease, err := l.Snapshots.Journal.AwaitLease(ctx, l.Address)
	if err != nil {
		return err
	}
	defer lease.Release()
	t := &term{listener: l, lease: lease, db: l.Snapshots.Source, journal: l.Snapshots.Journal, log: l.Log}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return t.heartbeat(ctx) })
	group.Go(func() error { return t.followOnceSetUp(ctx) })
	return group.Wait()
}

func (t *term) heartbeat(ctx context.Context) error {
	for {
		beat, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		_, err := t.lease.Mark(beat)
		cancel()
		if err != nil {
			return fmt.Errorf("heartbeat: %w", err)
		}
		if !pace.Sleep(ctx, HeartbeatEvery) {
			return context.Cause(ctx)
		}
	}
}

// followOnceSetUp keeps the lease through a fault that only an operator can mend. No other node
// could do better, and they would only pass the lease around.
func (t *term) followOnceSetUp(ctx context.Context) error {
	var storedFault string
	for {
		err := t.follow(ctx)
		setup, isSetup := errors.AsType[*source.SetupError](err)
		if !isSetup {
			return err
		}
		if setup.Error() != storedFault {
			storedFault = setup.Error()
			t.log.Error("cannot follow the source", "error", err)
			if err := t.lease.SetFault(ctx, storedFault); err != nil {
				return err
			}
		}
		if !pace.Sleep(ctx, setupCheckEvery) {
			return context.Cause(ctx)
		}
	}
}

// follow checks the source, starts a stream, and runs it. It always returns an error.
func (t *term) follow(ctx context.Context) error {
	capture, err := t.checkSource(ctx)
	if err != nil {
		return err
	}
	if err := t.retimeJournal(ctx); err != nil {
		return err
	}
	conn, err := replication.Open(ctx, t.lease.Replication)
	if err != nil {
		return err
	}
	defer source.Hangup(conn.PG)
	slot, head, err := t.resume(ctx, conn.PG, capture)
	if err != nil {
		return err
	}
	s, err := t.startStream(ctx, conn, slot, head, capture)
	if err != nil {
		return fmt.Errorf("start the stream: %w", err)
	}
	if err := t.lease.SetFault(ctx, ""); err != nil {
		return err
	}
	t.log.Info("following the source", "epoch", t.lease.Epoch)

	t.listener.feed.Store(s.feed)
	err = s.run(ctx)
	t.listener.feed.Store(nil)

	if needsSnapshot(err) {
		// This goes through the pool, because the failure may have cut a write to the journal
		// short, and closed the lease's own connection with it.
		recorded := t.journal.DoubtLineage(ctx, t.lease.Epoch, err.Error()+"; taking a new snapshot")
		return errors.Join(err, recorded)
	}
	return err
}

// checkSource checks the server's settings and the publication, and returns what is published.
func (t *term) checkSource(ctx context.Context) (source.Capture, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if err := t.db.CheckServer(ctx); err != nil {
		return source.Capture{}, err
	}
	return t.db.CheckCapture(ctx)
}
