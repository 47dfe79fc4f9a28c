package compute

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Seats says which seats of one run are taken on which legs.
type Seats struct {
	// taken has a word for each 64 seats and leg. A seat's legs are neighbours, so a sale touches
	// one or two cache lines. It is nil until the first sale.
	taken []uint64
	// ends holds, for each class, the number after its last seat. Seats count from 0, class by class.
	ends []rail.Seat
	// closed has a word for each 64 seats, and a bit for each seat that is off sale. It is nil if none is.
	closed []uint64
	// extra holds the claims that the bits cannot. It is nil unless tickets overlap or lie outside the run.
	extra *extraClaims
	// riders holds the claims in unnumbered classes, which set no bits. It is nil until their first sale.
	riders     *riders
	unnumbered classSet
	stops      rail.Stop
}

// NewSeats returns a run's seats, all free.
func NewSeats(run rail.Run) Seats {
	s := Seats{stops: run.Stops, ends: make([]rail.Seat, len(run.ClassSeats))}
	end := 0
	for class, seats := range run.ClassSeats {
		end = min(end+seats.Places(), rail.MaxSeats)
		s.ends[class] = rail.Seat(end)
		if seats.Unnumbered() {
			s.unnumbered |= 1 << class
		}
	}
	return s
}

func (s *Seats) legs() int { return max(int(s.stops)-1, 0) }

// size returns how many seats the run has.
func (s *Seats) size() rail.Seat {
	if len(s.ends) == 0 {
		return 0
	}
	return s.ends[len(s.ends)-1]
}

func (s *Seats) words() int { return (int(s.size()) + 63) / 64 * s.legs() }

func (s *Seats) hasRide(from, to rail.Stop) bool { return 1 <= from && from < to && to <= s.stops }

func (s *Seats) sameShape(o *Seats) bool {
	return s.stops == o.stops && s.unnumbered == o.unnumbered && slices.Equal(s.ends, o.ends)
}

// classOf returns the seat's class. The seat must exist.
func (s *Seats) classOf(seat rail.Seat) (class rail.Class) {
	for seat >= s.ends[class] {
		class++
	}
	return class
}

// column returns the word that holds a seat on each leg; leg 0 leaves stop 1.
func (s *Seats) column(seat rail.Seat) []uint64 {
	if s.taken == nil {
		s.taken = make([]uint64, s.words())
	}
	return s.taken[int(seat/64)*s.legs():][:s.legs()]
}

// Take marks a ride as sold.
func (s *Seats) Take(seat rail.Seat, from, to rail.Stop) {
	s.claimRide(seat, from, to, +1, nil)
}

// Free undoes Take. A leg that another ticket also covers stays taken.
func (s *Seats) Free(seat rail.Seat, from, to rail.Stop) {
	s.claimRide(seat, from, to, -1, nil)
}

// gap widens the range of legs [first, end) over the neighbouring legs on which the seat is free.
func gap(column []uint64, bit uint64, first, end int) (int, int) {
	for first > 0 && column[first-1]&bit == 0 {
		first--
	}
	for end < len(column) && column[end]&bit == 0 {
		end++
	}
	return first, end
}

// Gap returns the longest free stretch of a seat around a ride that it is free for.
func (s *Seats) Gap(seat rail.Seat, from, to rail.Stop) (first, last rail.Stop) {
	a, b := gap(s.column(seat), 1<<(seat%64), int(from)-1, int(to)-1)
	return rail.Stop(a + 1), rail.Stop(b + 1)
}

// takenOn returns the seats of a word that are taken on any leg of a ride.
func (s *Seats) takenOn(word int, from, to rail.Stop) (taken uint64) {
	if s.taken != nil {
		for _, leg := range s.taken[word*s.legs():][from-1 : to-1] {
			taken |= leg
		}
	}
	return taken
}

// within returns the bits of a word that stand for the seats in [first, end).
func within(word int, first, end rail.Seat) uint64 {
	low, high := max(int(first)-word*64, 0), min(int(end)-word*64, 64)
	if low >= high {
		return 0
	}
	return ^uint64(0) >> (64 - (high - low)) << low
}

func (s *Seats) classRange(class rail.Class) (first, end rail.Seat) {
	if class > 0 {
		first = s.ends[class-1]
	}
	return first, s.ends[class]
}

// onSale is the one rule for counting and selling: a seat is on sale for a ride if it is free on
// every leg, is not closed, and no quota withholds it. It calls f with those seats, for each word of the class.
func (s *Seats) onSale(class rail.Class, from, to rail.Stop, withheld []timetable.Block, f func(word int, seats uint64)) {
	first, end := s.classRange(class)
	for word := int(first) / 64; word*64 < int(end); word++ {
		seats := within(word, first, end) &^ s.takenOn(word, from, to) &^ s.closedIn(word)
		for _, block := range withheld {
			kept := within(word, block.First, block.End)
			if kept != 0 && block.Reuse { // the block releases a seat once any leg of it is sold
				kept &^= s.takenOn(word, 1, s.stops)
			}
			seats &^= kept
		}
		f(word, seats)
	}
}

// Remaining counts the seats of a class that are on sale for a ride of the run.
func (s *Seats) Remaining(class rail.Class, from, to rail.Stop, withheld []timetable.Block) (n int) {
	if s.unnumbered.has(class) {
		return s.room(class, from, to, withheld)
	}
	s.onSale(class, from, to, withheld, func(_ int, seats uint64) { n += bits.OnesCount64(seats) })
	return n
}

// OnSale appends exactly the seats that Remaining counts, in order. In an unnumbered class it appends
// the index of a ticket without a coach, once for each place.
func (s *Seats) OnSale(dst []rail.Seat, class rail.Class, from, to rail.Stop, withheld []timetable.Block) []rail.Seat {
	if s.unnumbered.has(class) {
		first, _ := s.classRange(class)
		for range s.room(class, from, to, withheld) {
			dst = append(dst, first)
		}
		return dst
	}
	s.onSale(class, from, to, withheld, func(word int, seats uint64) {
		for ; seats != 0; seats &= seats - 1 {
			dst = append(dst, rail.Seat(word*64+bits.TrailingZeros64(seats)))
		}
	})
	return dst
}

// sameTickets reports whether both have the same claims. They must have the same shape.
func (s *Seats) sameTickets(o *Seats) bool {
	if !maps.Equal(s.extra.all(), o.extra.all()) || !maps.Equal(maps.Collect(s.riders.all()), maps.Collect(o.riders.all())) {
		return false
	}
	if s.taken == nil || o.taken == nil {
		return !s.anyTaken() && !o.anyTaken()
	}
	return slices.Equal(s.taken, o.taken)
}

func (s *Seats) anyTaken() bool {
	return slices.ContainsFunc(s.taken, func(word uint64) bool { return word != 0 })
}
