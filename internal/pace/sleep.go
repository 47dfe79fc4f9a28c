package pace

import (
	"context"
	"log/slog"
	"time"
)

// Sleep waits for d. It reports false if ctx ends first, or had ended already.
func Sleep(ctx context.Context, d time.Duration) (alive bool) {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}

// Chore is work that repeats in the background.
type Chore struct {
	// Name completes "cannot …" in the log.
	Name string
	// Every is the pause before each call of Do.
	Every time.Duration
	// Timeout bounds one call of Do.
	Timeout time.Duration
	Do      func(context.Context) error
}

// Run does the chore after each pause, until ctx ends. A failure is logged and does not stop it.
func (c Chore) Run(ctx context.Context, log *slog.Logger) {
	failures := FailureLog{Log: log}
	for Sleep(ctx, c.Every) {
		attempt, cancel := context.WithTimeout(ctx, c.Timeout)
		failures.Note(ctx, "cannot "+c.Name, c.Do(attempt))
		cancel()
	}
}
