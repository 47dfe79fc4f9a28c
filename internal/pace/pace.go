// Package pace runs a node's recurring chores.
package pace

import (
	"context"
	"log/slog"
	"time"
)

// Sleep reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) (alive bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Complaints logs a failure once, not on every retry.
type Complaints struct {
	Log     *slog.Logger
	Message string
	last    string
}

// Note takes the outcome of one try.
func (c *Complaints) Note(ctx context.Context, err error) {
	switch {
	case err == nil || ctx.Err() != nil:
		c.last = ""
	case err.Error() != c.last:
		c.last = err.Error()
		c.Log.Warn(c.Message, "error", err)
	}
}

// Chore is work that repeats.
type Chore struct {
	// Name completes "cannot …" in the log.
	Name           string
	Every, Timeout time.Duration
	Do             func(context.Context) error
}

// Run does the chore after each pause, until ctx ends.
func (c Chore) Run(ctx context.Context, log *slog.Logger) {
	trouble := Complaints{Log: log, Message: "cannot " + c.Name}
	for Sleep(ctx, c.Every) {
		try, cancel := context.WithTimeout(ctx, c.Timeout)
		trouble.Note(ctx, c.Do(try))
		cancel()
	}
}
