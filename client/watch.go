package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"iter"
	"time"
)

// silenceTimeout ends a stream. A live node sends something every ten seconds.
const silenceTimeout = 25 * time.Second

var (
	errSilent = errors.New("the stream has gone silent")
	// errStopped says that the caller has left its loop. It never reaches the caller.
	errStopped = errors.New("the loop has ended")
)

// Watch yields the answer to a query, and again whenever it changes. When its node fails it resumes
// on another, never with an older answer. It ends with the loop, or after yielding an error: ctx's,
// a refusal, or the last of its attempts to find a node that can vouch for the counts.
func (c *Client) Watch(ctx context.Context, q Query, f Freshness) iter.Seq2[Availability, error] {
	return func(yield func(Availability, error) bool) {
		r := get("/v1/availability/watch", c.writes.addTo(queryParameters(q), f))
		stopped := false
		// watchOn returns nil if the stream worked before it broke, which earns a new round of attempts.
		watchOn := func(node string) error {
			worked := false
			err := c.readEvents(ctx, node, r, func(answer Availability) bool {
				worked = true
				r.header.Set("Last-Event-ID", string(answer.Position))
				return yield(answer, nil)
			})
			if errors.Is(err, errStopped) {
				stopped = true
				return nil
			}
			if _, transient := retryAfter(err); transient && worked {
				c.failOver(ctx, node)
				return nil
			}
			return err
		}
		for {
			err := c.retry(ctx, watchOn)
			if stopped {
				return
			}
			if err != nil {
				yield(Availability{}, err)
				return
			}
			sleep(ctx, firstPause)
		}
	}
}

// readEvents delivers the answers of one stream of server-sent events, and returns why it ended.
func (c *Client) readEvents(ctx context.Context, node string, r request, deliver func(Availability) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.options.Timeout, func() { cancel(errSilent) })
	defer watchdog.Stop()
	body, err := c.open(ctx, node, r)
	if err != nil {
		return err
	}
	defer body.Close()

	lines := bufio.NewReader(body)
	isProblem := false
	for {
		// The watchdog runs only while reading, so that a slow caller does not end the stream.
		watchdog.Reset(silenceTimeout)
		line, err := lines.ReadBytes('\n')
		watchdog.Stop()
		if err != nil {
			return unreachable(ctx, node, err)
		}
		if bytes.HasPrefix(line, []byte("event: problem")) {
			isProblem = true
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		if isProblem {
			p, err := decode[Problem](data)
			if err != nil {
				return err
			}
			return &p
		}
		answer, err := decode[Availability](data)
		if err != nil {
			return err
		}
		if !deliver(answer) {
			return errStopped
		}
	}
}
