package pace

import (
	"context"
	"time"
)

// Signal wakes one loop. However often it is raised while the loop is busy, the loop wakes once.
type Signal chan struct{}

// NewSignal returns a signal that has not been raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns when the signal is raised, or after the timeout. It reports false if ctx has ended.
func (s Signal) Wait(ctx context.Context, timeout time.Duration) (alive bool) {
	select {
	case <-ctx.Done():
	case <-s:
	case <-time.After(timeout):
	}
	return ctx.Err() == nil
}
