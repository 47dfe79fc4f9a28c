package grid

import (
	"encoding"
	"encoding/binary"
	"sync"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const positionBytes = 20

func appendPosition(b []byte, p rail.Position) []byte {
	return le.AppendUint32(le.AppendUint64(le.AppendUint64(b, uint64(p.Time)), p.LSN), p.Part)
}

func decodePosition(b []byte) rail.Position {
	return rail.Position{Time: int64(le.Uint64(b)), LSN: le.Uint64(b[8:]), Part: le.Uint32(b[16:])}
}

var le = binary.LittleEndian

const editionBytes = 8

func appendEdition(b []byte, e rail.Edition) []byte {
	return le.AppendUint32(le.AppendUint32(b, uint32(e.Version)), uint32(e.LastDay))
}

func decodeEdition(b []byte) rail.Edition {
	return rail.Edition{Version: rail.Version(le.Uint32(b)), LastDay: rail.Date(le.Uint32(b[4:]))}
}

// Kind is a kind of entry. A copy holds one table of each kind.
type Kind uint8

// Kinds is how many kinds of entry there are.
const Kinds = 2

// Entries is one kind's table within a copy. The shelf's lock guards it.
type Entries interface {
	Len() int
	// Get finds an entry as Olric does, by the hash of its key.
	Get(Hash) (key string, value []byte, ok bool)
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// Copy is one source's share of one partition, complete up to Position. The zero Copy is absent.
type Copy struct {
	Entries  [Kinds]Entries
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
	AsOf    clock.Instant
	Edition rail.Edition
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
type SourceCopies struct {
	mu     sync.RWMutex
	copies Copies
	fault  string
}

// View runs f with the copies locked for reading.
func (s *SourceCopies) View(f func(*Copies)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	f(&s.copies)
}

// Update runs f with the copies locked for writing.
func (s *SourceCopies) Update(f func(*Copies)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.copies)
}

// Warm returns the partitions that are following the stream.
func (s *SourceCopies) Warm() (set PartitionSet) {
	s.View(func(cs *Copies) { set = cs.Warm() })
	return set
}

// SetFault stops the shelf from answering, because its source cannot be trusted. "" lifts it, and
// drops the copies from before, which may have missed changes.
func (s *SourceCopies) SetFault(cause string) {
	if s.Fault() != cause {
		s.Update(func(cs *Copies) {
			if s.fault != "" && cause == "" {
				*cs = Copies{}
			}
			s.fault = cause
		})
	}
}

// Fault returns why the shelf does not answer, or "".
func (s *SourceCopies) Fault() (cause string) {
	s.View(func(*Copies) { cause = s.fault })
	return cause
}
