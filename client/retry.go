package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"
)

// The client retries by itself, and not through internal/pace, because it keeps to the standard library.
const (
	firstPause = 50 * time.Millisecond
	// longestPause is the most that one retry waits. A node that asks for more has its error returned.
	longestPause = 10 * time.Second
)

// retry runs try until it succeeds, fails for good, or has had its attempts. After a transient failure
// it moves to another node, and pauses for as long as the node asked or else for a growing backoff.
func (c *Client) retry(ctx context.Context, try func(node string) error) error {
	c.loadNodesOnce(ctx)
	backoff := firstPause
	for attempt := 1; ; attempt++ {
		node := c.nodes.current()
		err := try(node)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		asked, transient := retryAfter(err)
		if !transient {
			return err
		}
		c.failOver(ctx, node)
		giveUp := attempt >= c.options.Attempts || asked > longestPause
		if giveUp || !sleep(ctx, cmp.Or(asked, backoff)) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		}
		backoff = min(3*backoff, longestPause)
	}
}

// retryAfter reports whether another try may fare better, and how long the node asked the client to wait.
func retryAfter(err error) (pause time.Duration, transient bool) {
	p, refused := errors.AsType[*Problem](err)
	if !refused {
		_, transient = errors.AsType[*UnreachableError](err)
		return 0, transient
	}
	switch p.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return p.RetryAfter, true
	}
	return 0, false
}

// sleep reports whether it paused for the whole time. It does not begin a pause that would outlast ctx,
// so that the caller can return the node's error in place of a timeout.
func sleep(ctx context.Context, pause time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
