package pace

import (
	"context"
	"errors"
	"sync"
)

// ErrQueueFull refuses work that would only wait behind too much other work.
var ErrQueueFull = errors.New("the queue is full; try again shortly")

// Batcher serves concurrent callers with one call of Do at a time. Callers who arrive while Do is
// running form the next batch, so batches grow as the database slows, and a lone caller never waits
// for company. The call of Do that serves a caller always begins after that caller has arrived.
//
// Set the exported fields before the first Call. A Batcher must not be copied after that.
type Batcher[In, Out any] struct {
	// Do returns one output for each input, in the same order, or an error for the whole batch. No
	// caller's context reaches it, so it must set a timeout of its own.
	Do func(inputs []In) ([]Out, error)
	// MaxSize is the most callers in one batch. Zero means no limit.
	MaxSize int
	// MaxWaiting is the most batches that may wait for Do. Zero means no limit.
	MaxWaiting int

	mu sync.Mutex
	// waiting holds the batches that Do has not been given yet. Only the last one takes new callers.
	waiting []*batch[In, Out]
	// running is true while a goroutine works through waiting. It is true whenever a batch waits.
	running bool
}

type batch[In, Out any] struct {
	inputs []In
	// outputs and err may be read once done is closed.
	outputs []Out
	err     error
	done    chan struct{}
}

// Call adds an input to the next batch and waits for its output. It fails with ErrQueueFull if too
// many batches are waiting. If ctx ends first, Call returns, but the input still goes to Do.
func (b *Batcher[In, Out]) Call(ctx context.Context, input In) (Out, error) {
	var none Out
	joined, index, err := b.join(input)
	if err != nil {
		return none, err
	}
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case <-joined.done:
	}
	if joined.err != nil {
		return none, joined.err
	}
	return joined.outputs[index], nil
}

// join returns the batch that the input went into, and its index there.
func (b *Batcher[In, Out]) join(input In) (*batch[In, Out], int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := len(b.waiting)
	if n == 0 || len(b.waiting[n-1].inputs) == b.MaxSize {
		if n > 0 && n == b.MaxWaiting {
			return nil, 0, ErrQueueFull
		}
		b.waiting = append(b.waiting, &batch[In, Out]{done: make(chan struct{})})
	}
	last := b.waiting[len(b.waiting)-1]
	last.inputs = append(last.inputs, input)
	if !b.running {
		b.running = true
		go b.run()
	}
	return last, len(last.inputs) - 1, nil
}

func (b *Batcher[In, Out]) run() {
	for next := b.take(); next != nil; next = b.take() {
		next.outputs, next.err = b.Do(next.inputs)
		close(next.done)
	}
}

// take removes the oldest waiting batch. If there is none it returns nil, and the caller must stop.
func (b *Batcher[In, Out]) take() *batch[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		b.running = false
		return nil
	}
	oldest := b.waiting[0]
	b.waiting[0] = nil // so that the array does not keep the batch alive
	b.waiting = b.waiting[1:]
	return oldest
}
