package orderdb

import (
	"context"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
)

// briefLockWait is an item for a statement's FROM. It makes the statement fail soon if a row is locked.
const briefLockWait = `set_config('lock_timeout', '50ms', true)`

// retryWhileLocked repeats a statement that has briefLockWait, until it gets its locks or ctx ends. The pauses
// take no connection, so callers who wait for one train's tickets leave the pool to everybody else.
func retryWhileLocked(ctx context.Context, statement func() error) error {
	return pace.Retry(ctx, pace.Backoff{First: 20 * time.Millisecond, Longest: time.Second}, func() error {
		err := statement()
		if source.SQLState(err) == pgerrcode.LockNotAvailable {
			return err
		}
		return pace.Permanent(err)
	})
}
