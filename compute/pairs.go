package compute

import (
	"math/bits"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxTableStops bounds a pair table at 4 KB a class. Longer trips are counted from their bits.
const maxTableStops = 64

// pairTable holds a run's free seats for every pair of stops, class by class. It is derived from
// the bits, and lets a query read one cache line of a run instead of twenty.
type pairTable []uint16

// pair numbers the rides of a run: 1→2, 1→3, 2→3, 1→4…
func pair(from, to rail.Stop) int { return (int(to)-1)*(int(to)-2)/2 + int(from) - 1 }

// pairs returns how many rides a run has.
func pairs(stops rail.Stop) int { return int(stops) * (int(stops) - 1) / 2 }

func tableSize(s *Seats) int {
	if s.stops > maxTableStops {
		return 0
	}
	return pairs(s.stops) * len(s.ends)
}

// addAcross adds delta to each ride that includes a leg and stays within the legs [first, end).
// When a seat is taken or freed on that leg, and the range is its free stretch, those are exactly the
// rides whose count changes. A delta of 0xFFFF subtracts one.
func (t pairTable) addAcross(classes int, class rail.Class, first, leg, end int, delta uint16) {
	for last := leg; last < end; last++ {
		row := last * (last + 1) / 2
		for i := (row+first)*classes + int(class); i <= (row+leg)*classes+int(class); i += classes {
			t[i] += delta
		}
	}
}

// recount fills the table from the bits.
func (t pairTable) recount(s *Seats) {
	if len(t) == 0 {
		return
	}
	clear(t)
	classes := len(s.ends)
	for class := range classes {
		if s.riders != nil && s.unnumbered.has(rail.Class(class)) {
			t.recountUnnumbered(s, rail.Class(class))
			continue
		}
		first, end := s.classRange(rail.Class(class))
		if s.taken == nil && s.closed == nil {
			for i := class; i < len(t); i += classes {
				t[i] = uint16(end - first)
			}
			continue
		}
		for word := int(first) / 64; word*64 < int(end); word++ {
			column := s.column(rail.Seat(word * 64))
			for last := range column {
				// The rides that end with leg last, from the shortest to the longest.
				free := within(word, first, end) &^ s.closedIn(word)
				row := last * (last + 1) / 2
				for leg := last; leg >= 0 && free != 0; leg-- {
					free &^= column[leg]
					t[(row+leg)*classes+class] += uint16(bits.OnesCount64(free))
				}
			}
		}
	}
}
