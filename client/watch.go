package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"iter"
	"time"
)

// silence ends a stream. A live node sends something every ten seconds.
const silence = 25 * time.Second

var (
	errSilent  = errors.New("the stream has gone silent")
	errStopped = errors.New("the loop has ended")
)

// Watch yields the answer to a query, and again whenever it changes. When its node fails it resumes
// on another, never with an older answer. It ends with the loop, or after yielding an error: ctx's,
// a refusal, or the last of its attempts to find a node that can vouch for the counts.
func (c *Client) Watch(ctx context.Context, q Query, f Freshness) iter.Seq2[Availability, error] {
	return func(yield func(Availability, error) bool) {
		r := get("/v1/availability/watch", c.writes.ask(q.parameters(), f))
		for stopped := false; ; {
			err := c.retry(ctx, func(node string) error {
				heard := false
				err := c.listen(ctx, node, r, func(answer Availability) bool {
					heard = true
					r.header.Set("Last-Event-ID", string(answer.Position))
					return yield(answer, nil)
				})
				if stopped = errors.Is(err, errStopped); stopped {
					return nil
				}
				if _, transient := retryAfter(err); transient && heard {
					c.leave(ctx, node)
					return nil // a stream that worked earns a new round of attempts
				}
				return err
			})
			switch {
			case stopped:
				return
			case err != nil:
				yield(Availability{}, err)
				return
			}
			sleep(ctx, firstPause)
		}
	}
}

// listen reads one stream of events, and returns why it ended.
func (c *Client) listen(ctx context.Context, node string, r request, deliver func(Availability) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.options.Timeout, func() { cancel(errSilent) })
	defer watchdog.Stop()
	body, err := c.open(ctx, node, r)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines, failing := bufio.NewReader(body), false; ; {
		watchdog.Reset(silence)
		line, err := lines.ReadBytes('\n')
		if watchdog.Stop(); err != nil {
			return unreachable(ctx, node, err)
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if failing = failing || bytes.HasPrefix(line, []byte("event: problem")); !isData {
			continue
		}
		if failing {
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
