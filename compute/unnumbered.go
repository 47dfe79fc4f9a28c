package compute

import (
	"iter"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// A ticket of an unnumbered class reserves no seat, so its claims are counted instead of being bits.
// What remains for a ride is the class's capacity less the riders on the ride's fullest leg. A class
// that is sold beyond its capacity is simply full.

// classSet has a bit for each rail.Class.
type classSet uint16

func (s classSet) has(class rail.Class) bool { return s>>class&1 != 0 }

// riders counts the live tickets of a run's unnumbered classes on each leg. A nil pointer is empty.
type riders struct {
	// bySeat has the counts, none of them negative, under the index that the tickets carry. Keeping the
	// index lets the claims be repeated exactly when the run changes its shape.
	bySeat map[rail.Seat][]int32
	// byClass has the sums of bySeat, with the legs of a class side by side.
	byClass []int32
}

// all yields the counts that are not zero.
func (r *riders) all() iter.Seq2[seatLeg, int32] {
	return func(yield func(seatLeg, int32) bool) {
		if r == nil {
			return
		}
		for seat, legs := range r.bySeat {
			for leg, tickets := range legs {
				if tickets != 0 && !yield(seatLeg{seat, uint8(leg)}, tickets) {
					return
				}
			}
		}
	}
}

func (r *riders) any() bool {
	return r != nil && slices.ContainsFunc(r.byClass, func(tickets int32) bool { return tickets != 0 })
}

// Unnumbered reports whether the run has a seat index, and has it in an unnumbered class.
func (s *Seats) Unnumbered(seat rail.Seat) bool {
	return s.unnumbered != 0 && seat < s.size() && s.unnumbered.has(s.classOf(seat))
}

// addRiders adds tickets, or withdraws them, on a leg of an index that is Unnumbered. As with the bits,
// tickets that were freed but never taken are extra claims.
func (s *Seats) addRiders(at seatLeg, tickets int32) {
	if s.riders == nil {
		s.riders = &riders{bySeat: map[rail.Seat][]int32{}, byClass: make([]int32, len(s.ends)*s.legs())}
	}
	legs := s.riders.bySeat[at.seat]
	if legs == nil {
		legs = make([]int32, s.legs())
		s.riders.bySeat[at.seat] = legs
	}
	before, debt := legs[at.leg], s.extra.all()[at]
	sum := before + debt + tickets
	legs[at.leg] = max(sum, 0)
	s.ridersOf(s.classOf(at.seat))[at.leg] += max(sum, 0) - before
	if change := min(sum, 0) - debt; change != 0 {
		s.addExtra(at, change)
	}
}

// ridersOf returns a class's riders by leg. s.riders must not be nil.
func (s *Seats) ridersOf(class rail.Class) []int32 {
	return s.riders.byClass[int(class)*s.legs():][:s.legs()]
}

// room returns how many more riders an unnumbered class takes on a ride. A withheld block lowers the
// capacity by its size, so that the last places on each leg go only to the rides that it is kept for.
func (s *Seats) room(class rail.Class, from, to rail.Stop, withheld []timetable.Block) int {
	first, end := s.classRange(class)
	room := s.openIn(first, end)
	for _, block := range withheld {
		if first <= block.First && block.End <= end { // a block lies within one class
			room -= s.openIn(block.First, block.End)
		}
	}
	if s.riders != nil {
		room -= int(slices.Max(s.ridersOf(class)[from-1 : to-1]))
	}
	return max(room, 0)
}

// recountUnnumbered fills in one unnumbered class's counts.
func (t pairTable) recountUnnumbered(s *Seats, class rail.Class) {
	if s.riders == nil {
		return // nothing was ever sold, so the counts stand at the capacity
	}
	first, end := s.classRange(class)
	capacity, onLeg := int32(s.openIn(first, end)), s.ridersOf(class)
	for last := range onLeg {
		// The rides that end with leg last, from the shortest to the longest.
		row, fullest := last*(last+1)/2, int32(0)
		for leg := last; leg >= 0; leg-- {
			fullest = max(fullest, onLeg[leg])
			t[(row+leg)*len(s.ends)+int(class)] = uint16(max(capacity-fullest, 0))
		}
	}
}
