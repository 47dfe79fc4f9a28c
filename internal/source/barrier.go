package source

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Barrier finds positions that cover everything committed so far. Concurrent callers share a
// commit, so that public queries cannot flood the source.
type Barrier struct {
	Source *DB

	mu      sync.Mutex
	next    *mark // not yet sent, so still good for a new caller
	marking bool
}

type mark struct {
	done     chan struct{}
	position rail.Position
	err      error
}

// Position returns a position that follows every commit that finished before the call.
func (b *Barrier) Position(ctx context.Context) (rail.Position, error) {
	b.mu.Lock()
	if b.next == nil {
		b.next = &mark{done: make(chan struct{})}
	}
	m := b.next
	if !b.marking {
		b.marking = true
		go b.run()
	}
	b.mu.Unlock()
	select {
	case <-ctx.Done():
		return rail.Position{}, ctx.Err()
	case <-m.done:
		return m.position, m.err
	}
}

func (b *Barrier) run() {
	for {
		b.mu.Lock()
		m := b.next
		b.next, b.marking = nil, m != nil
		b.mu.Unlock()
		if m == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		if m.position, m.err = b.Source.CommitMark(ctx, b.Source.Pool); m.err != nil {
			m.err = fmt.Errorf("source %d does not answer: %w", b.Source.Number+1, m.err)
		}
		cancel()
		close(m.done)
	}
}
