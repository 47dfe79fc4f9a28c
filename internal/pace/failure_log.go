package pace

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// FailureLog logs failures as warnings without flooding the log. It is safe for concurrent use, and
// must not be copied after its first use.
type FailureLog struct {
	Log *slog.Logger
	// Every chooses what is left out. Zero suits a loop that retries one thing: a failure is logged
	// only if it differs from the outcome before it. A positive value suits many callers, whose
	// failures all differ: at most one is logged in each such period.
	Every time.Duration

	mu sync.Mutex
	// last is the text of the latest failure, or "" if a success has followed it.
	last     string
	loggedAt time.Time
}

// Note takes the outcome of one attempt, which is nil for a success, and reports whether it logged
// it. A failure after ctx has ended is not logged, because the cause is then the shutdown itself.
func (f *FailureLog) Note(ctx context.Context, message string, err error) (logged bool) {
	if err != nil && ctx.Err() != nil {
		return false
	}
	if !f.admit(message, err) {
		return false
	}
	f.Log.Warn(message, "error", err)
	return true
}

// admit records an outcome, and reports whether it is one to log.
func (f *FailureLog) admit(message string, err error) bool {
	if f.Every > 0 && err == nil {
		return false // before the lock, so that successful callers do not contend for it
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err == nil:
		f.last = ""
		return false
	case f.Every > 0:
		due := time.Since(f.loggedAt) >= f.Every
		if due {
			f.loggedAt = time.Now()
		}
		return due
	default:
		previous := f.last
		f.last = message + ": " + err.Error()
		return f.last != previous
	}
}
