package grid

import (
	"encoding"
	"encoding/binary"
	"sync"

	"github.com/seatgrid/seatgrid/internal/clock"
)

// Position is a point in one source's change stream.
type Position struct {
	// Time is in Unix microseconds. It only orders positions: Copy.AsOf says how fresh one is.
	Time int64
	LSN  uint64
	// Part is zero between transactions, and counts the parts of an oversized one.
	Part uint32
}

// Covers reports whether p includes all that o does.
func (p Position) Covers(o Position) bool { return p.Time >= o.Time && p.LSN >= o.LSN }

// Later returns the earliest position that covers both.
func (p Position) Later(o Position) Position {
	return Position{Time: max(p.Time, o.Time), LSN: max(p.LSN, o.LSN)}
}

const positionBytes = 20

func appendPosition(b []byte, p Position) []byte {
	return le.AppendUint32(le.AppendUint64(le.AppendUint64(b, uint64(p.Time)), p.LSN), p.Part)
}

func decodePosition(b []byte) Position {
	return Position{Time: int64(le.Uint64(b)), LSN: le.Uint64(b[8:]), Part: le.Uint32(b[16:])}
}

var le = binary.LittleEndian

// Edition names the static facts that entries refer to. A copy answers only questions of its own
// Version, so no answer mixes two, and only once it has come as far as the question's Reach.
type Edition struct {
	Version uint32
	Reach   int32
}

const editionBytes = 8

func appendEdition(b []byte, e Edition) []byte {
	return le.AppendUint32(le.AppendUint32(b, e.Version), uint32(e.Reach))
}

func decodeEdition(b []byte) Edition { return Edition{le.Uint32(b), int32(le.Uint32(b[4:]))} }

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
	Position Position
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
	Edition Edition
	// Adrift is set once the stream no longer continues from Position. The copy is still right as
	// of that position, so it answers until it is replaced or too old.
	Adrift bool
}

// Present reports whether the copy holds data.
func (c *Copy) Present() bool { return c.Entries[0] != nil }

// Warm reports whether the copy is following the stream.
func (c *Copy) Warm() bool { return c.Present() && !c.Adrift }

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

// Shelf holds this node's copies of one source. One lock covers them all, so that a query takes
// it once and sees no batch half applied.
type Shelf struct {
	mu     sync.RWMutex
	copies Copies
	fault  string
}

// View runs f with the copies locked for reading.
func (s *Shelf) View(f func(*Copies)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	f(&s.copies)
}

// Update runs f with the copies locked for writing.
func (s *Shelf) Update(f func(*Copies)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.copies)
}

// Warm returns the partitions that are following the stream.
func (s *Shelf) Warm() (set PartitionSet) {
	s.View(func(cs *Copies) { set = cs.Warm() })
	return set
}

// SetFault stops the shelf from answering, because its source cannot be trusted. "" lifts it, and
// drops the copies from before, which may have missed changes.
func (s *Shelf) SetFault(cause string) {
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
func (s *Shelf) Fault() (cause string) {
	s.View(func(*Copies) { cause = s.fault })
	return cause
}
