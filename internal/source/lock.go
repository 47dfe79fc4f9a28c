package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Advisory locks. The high bytes spell "seat".
const (
	migrateLock int64 = 0x73656174_00000001 + iota
	PublishLock
	JoinLock
)

// Waits for a lock. Postgres reads a lock_timeout of zero as none.
const (
	WaitForever time.Duration = 0
	DontWait                  = time.Millisecond
)

// FrozenAfter is how long a process may sit silent on an import's locks before Postgres takes them away.
const FrozenAfter = 10 * time.Minute

var ErrLockBusy = errors.New("another process holds the lock")

// WithLock runs do under a cluster-wide lock, or returns errLockBusy after wait. The lock has a
// connection to itself, so do has the whole pool.
func (c *Cluster) WithLock(ctx context.Context, lock int64, wait time.Duration, do func() error) error {
	conn, err := pgx.ConnectConfig(ctx, c.First().Pool.Config().ConnConfig)
	if err != nil {
		return c.First().Wrap(err)
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, fmt.Sprintf(`SET statement_timeout = 0; SET lock_timeout = %d; SET idle_session_timeout = %d; SELECT pg_advisory_lock(%d)`,
		wait.Milliseconds(), FrozenAfter.Milliseconds(), lock))
	if SQLState(err) == LockNotAvailable {
		return ErrLockBusy
	} else if err != nil {
		return c.First().Wrap(err)
	}
	// Closing frees the lock too, but only after a moment in which our next call could find it busy.
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		_, _ = conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
	}()
	return do()
}
