package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// A write never waits inside Postgres for a ticket's row lock. It would keep a pooled connection meanwhile,
// and the gates of one train could then take them all. It passes over a locked row, and is tried again.

const (
	// maxLockWait is far longer than any sale or gate keeps a row locked.
	maxLockWait   = 2 * time.Second
	minLockPause  = 2 * time.Millisecond
	lockedRunLife = 15 * time.Second
)

// ErrTicketLocked means that another transaction has kept the ticket's row locked. It is a kind of ErrTicketChanging.
var ErrTicketLocked = fmt.Errorf("an open transaction has locked the ticket: %w", ErrTicketChanging)

// ifFree limits a write to the ticket $1 of a table, in its version $2. Its row must not be locked, and its
// run must not be cancelled unless $5 allows that.
func ifFree(table string) string {
	return ` WHERE id = $1 AND xmin = $2 AND ($5 OR (SELECT status FROM seatgrid.runs WHERE id = t.run_id) <> 'cancelled')
		AND (SELECT true FROM seatgrid.` + table + ` WHERE id = $1 LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)`
}

// lockWait paces the attempts at one write. The zero value is ready.
type lockWait struct{ began time.Time }

// pause waits as long again as all pauses so far, or returns an error once the write should be given up.
func (w *lockWait) pause(ctx context.Context) error {
	if w.began.IsZero() {
		w.began = time.Now()
	}
	waited := time.Since(w.began)
	if waited >= maxLockWait {
		return ErrTicketLocked
	}
	pace.Sleep(ctx, max(minLockPause, min(waited, maxLockWait-waited)))
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ErrTicketLocked // so that a provisional check does not take the lock for an outage
	}
	return ctx.Err()
}

// lockedRun is a run whose ticket could not be written because of a lock.
type lockedRun struct {
	run rail.RunID
	at  time.Time
}

// LockedRun returns the last run for which a call failed with ErrTicketLocked, if that was just now.
func (s *Service) LockedRun() (run rail.RunID, found bool) {
	last := s.lastLocked.Load()
	if last == nil || time.Since(last.at) > lockedRunLife {
		return 0, false
	}
	return last.run, true
}
