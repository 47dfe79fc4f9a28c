package booking

import (
	"context"
	"errors"
	"sync"
)

// ErrQueueFull refuses work that would only wait behind too much other work.
var ErrQueueFull = errors.New("the queue is full; try again shortly")

const (
	groupSize = 1000
	maxGroups = 20
)

// batcher runs one query at a time, for all the callers who came during the one before. Groups
// therefore grow as the database slows.
type batcher[In, Out any] struct {
	life context.Context
	do   func(context.Context, []In) ([]Out, error)

	mu      sync.Mutex
	waiting []*group[In, Out]
	running bool
}

type group[In, Out any] struct {
	in   []In
	out  []Out
	err  error
	done chan struct{}
}

func (b *batcher[In, Out]) call(ctx context.Context, in In) (out Out, err error) {
	b.mu.Lock()
	if n := len(b.waiting); n == 0 || len(b.waiting[n-1].in) == groupSize {
		if n == maxGroups {
			b.mu.Unlock()
			return out, ErrQueueFull
		}
		b.waiting = append(b.waiting, &group[In, Out]{done: make(chan struct{})})
	}
	g := b.waiting[len(b.waiting)-1]
	i := len(g.in)
	g.in = append(g.in, in)
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()
	select {
	case <-ctx.Done():
		return out, ctx.Err()
	case <-g.done:
	}
	if g.err != nil {
		return out, g.err
	}
	return g.out[i], nil
}

func (b *batcher[In, Out]) run() {
	for {
		b.mu.Lock()
		if b.running = len(b.waiting) > 0; !b.running {
			b.mu.Unlock()
			return
		}
		g := b.waiting[0]
		b.waiting[0], b.waiting = nil, b.waiting[1:]
		b.mu.Unlock()
		ctx, cancel := context.WithTimeout(b.life, queryTimeout)
		g.out, g.err = b.do(ctx, g.in)
		cancel()
		close(g.done)
	}
}
