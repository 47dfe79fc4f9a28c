package grid

import (
	"encoding"
	"sync"
	"sync/atomic"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Kind is a kind of entry. A copy holds one table of each kind.
type Kind uint8

// Kinds is how many kinds of entry there are: runs (package compute) and passengers (package index).
const Kinds = 2

// Entries is one kind's table within a copy. The locks of SourceCopies guard it.
type Entries interface {
	Len() int
	// Get finds an entry as Olric does, by the hash of its key.
	Get(Hash) (key string, value []byte, ok bool)
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// Copy is one source's share of one partition, complete up to Position. The zero Copy is absent.
type Copy struct {
	Entries [Kinds]Entries
	// Position is the last change applied. While its Part is not zero, the copy is in the middle of a
	// large transaction and answers nothing.
	Position rail.Position
	// AsOf is how fresh the copy is: it holds every commit that finished before then. It is zero
	// from when the copy is loaded until a batch brings proof, and such a copy answers no read that
	// limits staleness.
	//
	// The proof compares no two clocks, so none can fake it:
	//
	//	listener  notes its instant L, then commits a mark
	//	node      notes its instant N, and asks for the next batch
	//	listener  receives that at R, sees its mark in the stream, and replies with the batch, L and R
	//	node      applies the batch, and sets AsOf to N + (L - R)
	//
	// From then on the copy ages by the node's own count of time passing.
	AsOf clock.Instant
	// Edition is the timetable that the source was following at Position.
	Edition rail.Edition
	// Followed is how far the source had come with the railway's own databases at Position, or nil.
	// FollowedAsOf is to those databases what AsOf is to the source.
	Followed     *Followed
	FollowedAsOf clock.Instant
	// Revised is the position at which a delay, skipped stop or cancellation last changed anywhere in the
	// source, or that of the checkpoint that had it. It is zero if there has been none.
	Revised rail.Position
	// Detached is set once the stream no longer continues from Position. The copy is still right as
	// of that position, so it answers until it is replaced or too old.
	Detached bool
}

// Present reports whether the copy holds data.
func (c *Copy) Present() bool { return c.Entries[0] != nil }

// Warm reports whether the copy is following the stream.
func (c *Copy) Warm() bool { return c.Present() && !c.Detached }

// Copies has a place for each partition.
type Copies [Partitions]Copy

// Warm returns the partitions that are following the stream.
func (cs *Copies) Warm() (set PartitionSet) {
	for p := range cs {
		if cs[p].Warm() {
			set.Add(Partition(p))
		}
	}
	return set
}

// SourceCopies holds this node's copies of one source. One lock covers them all, so that a query takes
// it once and sees no batch half applied.
//
// A long read must not take that lock, because a sync.RWMutex admits no new reader while a writer waits:
//
//	transfer  takes the read lock, and encodes a copy for 20 ms
//	batch     asks for the write lock, and waits for the transfer
//	query     asks for the read lock, and waits for the batch, and so for the transfer
//
// So writers take a second lock first, and a long read takes only that one. The batch still waits for
// the transfer, but where no query notices.
type SourceCopies struct {
	// changing is taken before mu. Changing the fields takes both, and reading them takes either.
	changing sync.Mutex
	mu       sync.RWMutex
	copies   Copies
	fault    string
	// followed is read without a lock.
	followed atomic.Pointer[Followed]
}

// View runs f, which must be brief and must not change the copies.
func (s *SourceCopies) View(f func(*Copies)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	f(&s.copies)
}

// Scan is View for an f that may take milliseconds. It delays Update and other scans, but never a query.
func (s *SourceCopies) Scan(f func(*Copies)) {
	s.changing.Lock()
	defer s.changing.Unlock()
	f(&s.copies)
}

// Update runs f, which may change the copies. Queries wait for it.
func (s *SourceCopies) Update(f func(*Copies)) {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.copies)
	s.noteFollowed()
}

// Warm returns the partitions that are following the stream.
func (s *SourceCopies) Warm() (set PartitionSet) {
	s.View(func(cs *Copies) { set = cs.Warm() })
	return set
}

// SetFault stops the copies from answering, because their source cannot be trusted. An empty cause
// lifts the fault, and drops the copies, which may have missed changes.
func (s *SourceCopies) SetFault(cause string) {
	if s.Fault() == cause {
		return
	}
	s.Update(func(cs *Copies) {
		if s.fault != "" && cause == "" {
			*cs = Copies{}
		}
		s.fault = cause
	})
}

// Fault returns why the copies do not answer, or "".
func (s *SourceCopies) Fault() (cause string) {
	s.View(func(*Copies) { cause = s.fault })
	return cause
}
