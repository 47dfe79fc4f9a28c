package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
)

// ErrLockBusy means that another process held a lock for the whole of Lock.Wait.
var ErrLockBusy = errors.New("another process holds the lock")

// Lock describes a Postgres advisory lock. Each package defines its own.
type Lock struct {
	// Key identifies the lock within a database. It must be the same in every release, so that old and
	// new processes exclude each other. The high bytes of seatgrid's keys spell "seat" in ASCII.
	Key int64
	// Wait is how long to wait for another holder, in whole milliseconds. Zero waits without limit.
	Wait time.Duration
	// MaxHold is how long Postgres lets one process hold the lock. It frees the lock of a frozen process.
	MaxHold time.Duration
}

// WithLock runs do while it holds a lock in this database, or returns ErrLockBusy. The lock has a
// connection of its own, so do can use the whole pool.
func (s *DB) WithLock(ctx context.Context, lock Lock, do func() error) error {
	conn, err := pgx.ConnectConfig(ctx, s.Pool.Config().ConnConfig)
	if err != nil {
		return s.Wrap(err)
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, fmt.Sprintf(`SET statement_timeout = 0; SET lock_timeout = %d; SET idle_session_timeout = %d; SELECT pg_advisory_lock(%d)`,
		lock.Wait.Milliseconds(), lock.MaxHold.Milliseconds(), lock.Key))
	if SQLState(err) == pgerrcode.LockNotAvailable {
		return ErrLockBusy
	}
	if err != nil {
		return s.Wrap(err)
	}
	// Closing frees the lock too, but only after a moment in which our next call could find it busy.
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		_, _ = conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
	}()
	return do()
}
