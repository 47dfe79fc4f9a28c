package grid

import (
	"iter"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

const (
	// Partitions is fixed, because checkpoints are stored by partition.
	Partitions = 251
	// maxNodes lets a set of peers fit one word.
	maxNodes = 64
	// WarmCopies is how many nodes own each partition.
	WarmCopies = 2
	// DMap is the name of the grid's one Olric map.
	DMap = "seatgrid"
)

// Partition is a share of all entries. Olric gives whole partitions to nodes.
type Partition uint8

// Hash is Olric's hash of a key.
type Hash uint64

// HashKey hashes a key of up to 24 bytes as Olric does, without allocating.
func HashKey(key []byte) Hash {
	var text [len(DMap) + 24]byte
	prefixed := append(text[:0], DMap...)
	return Hash(xxhash.Sum64(append(prefixed, key...)))
}

// Partition returns where Olric places the key.
func (h Hash) Partition() Partition { return Partition(h % Partitions) }

// Slot spreads the keys of one partition evenly over a table of n slots.
func (h Hash) Slot(n int) int { return int((uint64(h) >> 32) * uint64(n) >> 32) }

// PartitionSet is a set of partitions.
type PartitionSet [4]uint64

// Add puts p in the set.
func (s *PartitionSet) Add(p Partition) { s[p>>6] |= 1 << (p & 63) }

// Has reports whether p is in the set.
func (s PartitionSet) Has(p Partition) bool { return s[p>>6]&(1<<(p&63)) != 0 }

// Without returns the partitions of s that o lacks.
func (s PartitionSet) Without(o PartitionSet) PartitionSet {
	for i := range s {
		s[i] &^= o[i]
	}
	return s
}

// Within returns the partitions that s and o share.
func (s PartitionSet) Within(o PartitionSet) PartitionSet { return s.Without(s.Without(o)) }

// With returns the partitions of either set.
func (s PartitionSet) With(o PartitionSet) PartitionSet {
	for i := range s {
		s[i] |= o[i]
	}
	return s
}

// Len counts the partitions.
func (s PartitionSet) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the partitions in order.
func (s PartitionSet) All() iter.Seq[Partition] {
	return func(yield func(Partition) bool) {
		for p := range Partition(Partitions) {
			if s.Has(p) && !yield(p) {
				return
			}
		}
	}
}

// Everything returns the set of all partitions.
func Everything() (s PartitionSet) {
	for p := range Partition(Partitions) {
		s.Add(p)
	}
	return s
}
