package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// CapturePrefix names the messages in the change stream that carry the capture state.
const CapturePrefix = "seatgrid capture"

// markSQL commits a message. Any commit that finished before it is earlier in the stream, so its
// arrival proves the stream complete up to now. The commit waits for no standby.
//
// The capture state goes ahead, outside the transaction: any other commit may be the first to pass
// the mark's position, and by then the listener must have checked the state.
const markSQL = `
	SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint,
	       (pg_logical_emit_message(false, '` + CapturePrefix + `', seatgrid.capture_state()) - '0/0')::bigint,
	       pg_logical_emit_message(true, 'seatgrid mark', ''), ` + commitLocally

// commitLocally keeps a transaction from waiting for a synchronous standby, which may be down.
// What it wrote is not missed after a failover, because a new timeline takes a new snapshot.
const commitLocally = `set_config('synchronous_commit', 'local', true)`

func scanMark(row pgx.Row) (p Position, err error) {
	err = row.Scan(&p.Time, &p.LSN, nil, nil)
	return p, err
}

// Barrier finds positions that cover everything committed so far. Concurrent callers share a
// commit, so that public queries cannot flood the source.
type Barrier struct {
	Source *Source

	mu      sync.Mutex
	next    *mark // not yet sent, so still good for a new caller
	marking bool
}

type mark struct {
	done     chan struct{}
	position Position
	err      error
}

// Position returns a position that follows every commit that finished before the call.
func (b *Barrier) Position(ctx context.Context) (Position, error) {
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
		return Position{}, ctx.Err()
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
		if m.position, m.err = scanMark(b.Source.Pool.QueryRow(ctx, markSQL)); m.err != nil {
			m.err = fmt.Errorf("source %d does not answer: %w", b.Source.Number+1, m.err)
		}
		cancel()
		close(m.done)
	}
}
