package upstream

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// MaxChanges bounds the queue. The stream is not read while the queue is full.
	MaxChanges = 100_000
	// maxWait is how long a snapshot is kept open for a stream that is behind.
	maxWait = 5 * time.Second
)

// Change says that a watched row was inserted, updated or deleted.
type Change struct {
	// Watch is the Route's.
	Watch int
	// Key has the text of each of the key's columns, joined by KeySeparator.
	Key string
	xid uint32
}

// KeySeparator cannot occur in a Postgres text.
const KeySeparator = "\x00"

// Queue holds the changes that the stream has brought, until a snapshot sees them. One goroutine takes from it.
type Queue struct {
	// Changed is raised when a transaction with changes has arrived.
	Changed pace.Signal
	// advanced is raised by anything that the stream says, and taken by Take.
	advanced, taken pace.Signal

	mu      sync.Mutex
	changes []Change
	// commits has the id of each transaction that has arrived whole, until a snapshot has seen it.
	commits []uint32
	// reached is a point of the WAL. Every commit before it has arrived.
	reached uint64
	// repeats counts the times that Postgres has named reached again, with nothing new to send.
	repeats int

	// complete is the latest snapshot that Take was given, if the queue then had every commit that it saw.
	complete *Snapshot
}

// NewQueue returns the queue of a stream that starts after an LSN. The queue raises changed.
func NewQueue(after uint64, changed pace.Signal) *Queue {
	return &Queue{Changed: changed, advanced: pace.NewSignal(), taken: pace.NewSignal(), reached: after}
}

// add waits while the queue is full.
func (q *Queue) add(ctx context.Context, change Change) error {
	for {
		q.mu.Lock()
		room := len(q.changes) < MaxChanges
		if room {
			q.changes = append(q.changes, change)
		}
		q.mu.Unlock()
		if room {
			return nil
		}
		q.Changed.Raise()
		q.advanced.Raise()
		if !q.taken.Wait(ctx, time.Second) {
			return context.Cause(ctx)
		}
	}
}

func (q *Queue) commit(xid uint32, end uint64) {
	q.mu.Lock()
	q.commits = append(q.commits, xid)
	q.reached = max(q.reached, end)
	q.repeats = 0
	hasChanges := len(q.changes) > 0
	q.mu.Unlock()
	q.advanced.Raise()
	if hasChanges {
		q.Changed.Raise()
	}
}

func (q *Queue) keepalive(lsn uint64) {
	q.mu.Lock()
	if lsn > q.reached {
		q.reached = lsn
		q.repeats = 0
	} else {
		q.repeats++
	}
	q.mu.Unlock()
	q.advanced.Raise()
}

// Reached returns a point of the WAL before which every commit has arrived.
func (q *Queue) Reached() uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reached
}

// Pending reports whether the queue has changes.
func (q *Queue) Pending() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.changes) > 0
}

// Take removes and returns the changes that a snapshot sees, which conn must have open. It first waits for the
// stream to bring all of them, and complete reports whether it has. It gives up if the queue fills, and then returns
// those that it has. If the stream is merely slow, it returns none.
func (q *Queue) Take(ctx context.Context, conn *Conn, s *Snapshot) (changes []Change, complete bool, err error) {
	complete, err = q.await(ctx, conn, s)
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil || !complete && len(q.changes) < MaxChanges {
		return nil, false, err
	}
	q.complete = nil
	if complete {
		q.complete = s
	}
	changes = make([]Change, 0, len(q.changes))
	q.changes = slices.DeleteFunc(q.changes, func(change Change) bool {
		seen := s.sees(change.xid)
		if seen {
			changes = append(changes, change)
		}
		return seen
	})
	q.commits = slices.DeleteFunc(q.commits, s.sees)
	q.taken.Raise()
	return changes, complete, nil
}

// await reports whether every commit that a snapshot sees has arrived. Any one of three things shows that:
//
//  1. The stream has passed the end of the WAL as it was in memory. This is the usual case on a busy server.
//  2. Every transaction that has finished since the last complete snapshot has arrived. This covers an idle server.
//  3. The stream has sent all that was on disk after flushDelay. What is left in memory then belongs to open
//     transactions, and Postgres is in no hurry to flush it.
func (q *Queue) await(ctx context.Context, conn *Conn, s *Snapshot) (complete bool, err error) {
	began := time.Now()
	var flushed uint64 // it stays zero until flushDelay has passed
	for time.Since(began) < maxWait+conn.wal.flushDelay() {
		q.mu.Lock()
		complete = q.reached >= s.inserted || q.hasAllFinished(s) || flushed != 0 && q.hasSentAll(flushed, conn.wal)
		full := len(q.changes) >= MaxChanges
		q.mu.Unlock()
		if complete || full {
			return complete, nil
		}
		if flushed == 0 && time.Since(began) > conn.wal.flushDelay() {
			if err := conn.scanRow(ctx, `SELECT (pg_current_wal_flush_lsn() - '0/0')::bigint`, nil, &flushed); err != nil {
				return false, err
			}
			q.mu.Lock()
			q.repeats = 0
			q.mu.Unlock()
			continue
		}
		if !q.advanced.Wait(ctx, 50*time.Millisecond) {
			return false, context.Cause(ctx)
		}
	}
	return false, nil
}

func (q *Queue) hasAllFinished(s *Snapshot) bool {
	if q.complete == nil {
		return false
	}
	missing := s.finished() - q.complete.finished()
	if missing > int64(len(q.commits)) {
		return false
	}
	for _, xid := range q.commits {
		if s.sees(xid) && !q.complete.sees(xid) {
			missing--
		}
	}
	return missing == 0
}

// hasSentAll allows for a flush that ends with a page, in the middle of a record. The stream then stops
// short of it, and names the same position in each reply.
func (q *Queue) hasSentAll(flushed uint64, wal walSettings) bool {
	const longestRecord = 64 << 10 // of an ordinary write
	return q.reached >= flushed || flushed%wal.pageBytes == 0 && flushed-q.reached < longestRecord && q.repeats >= 2
}
