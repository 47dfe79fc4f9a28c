package pace

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Backoff says how long to pause between attempts. Each pause is twice the last, up to Longest.
type Backoff struct {
	First time.Duration
	// Longest may be left zero, for pauses that all equal First.
	Longest time.Duration
}

// Retry calls attempt until it returns nil or a [Permanent] error, or until ctx ends. It always
// calls it at least once. It returns the last attempt's error even when ctx has ended, because that
// tells more than "deadline exceeded" does.
func Retry(ctx context.Context, pauses Backoff, attempt func() error) error {
	var last error
	policy := &backoff.ExponentialBackOff{
		InitialInterval: pauses.First,
		MaxInterval:     max(pauses.Longest, pauses.First),
		Multiplier:      2,
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		last = attempt()
		return struct{}{}, last
	}, backoff.WithBackOff(policy), backoff.WithMaxElapsedTime(0))
	if permanent := new(backoff.PermanentError); errors.As(last, &permanent) {
		return err
	}
	return last
}

// Permanent marks an error that another attempt cannot mend. Retry then stops, and returns the
// error without the mark. Permanent(nil) is nil.
func Permanent(err error) error { return backoff.Permanent(err) }

// ResetBackoff is returned by an attempt that worked for a good while before it failed, such as a
// long-lived connection. Retry makes the next attempt after the given pause, and then starts again
// from its shortest pause.
func ResetBackoff(pause time.Duration) error { return &backoff.RetryAfterError{Duration: pause} }
