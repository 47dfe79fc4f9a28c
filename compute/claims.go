package compute

import (
	"iter"
	"math/bits"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// A live ticket makes one claim on its seat for each leg of its ride, and a seat is taken on a leg
// while it has any claim there. The first claim is a bit in Seats.taken, and all others are counted
// in extraClaims. Both follow from the sum of the claims alone, so changes can come in any order.

// seatLeg is one seat on one leg. Leg 0 leaves stop 1.
type seatLeg struct {
	seat rail.Seat
	leg  uint8
}

// extraClaims counts the claims that a run's bits do not show. A nil pointer is empty.
type extraClaims struct {
	// tickets has no zeros. A count is positive where tickets overlap or lie outside the run, and
	// negative where more were freed than taken.
	tickets map[seatLeg]int32
	// debts is how many of the counts are negative.
	debts int
}

func (e *extraClaims) all() map[seatLeg]int32 {
	if e == nil {
		return nil
	}
	return e.tickets
}

// inDebt reports whether a ticket was freed that was never taken, so that the copy is incomplete.
func (e *extraClaims) inDebt() bool { return e != nil && e.debts > 0 }

func (s *Seats) addExtra(at seatLeg, tickets int32) {
	if s.extra == nil {
		s.extra = &extraClaims{tickets: map[seatLeg]int32{}}
	}
	before := s.extra.tickets[at]
	after := before + tickets
	if before < 0 {
		s.extra.debts--
	}
	if after < 0 {
		s.extra.debts++
	}
	if after != 0 {
		s.extra.tickets[at] = after
		return
	}
	delete(s.extra.tickets, at)
	if len(s.extra.tickets) == 0 {
		s.extra = nil
	}
}

func (s *Seats) has(at seatLeg) bool { return at.seat < s.size() && int(at.leg) < s.legs() }

// claimRide adds (+1) or withdraws (-1) one ticket's claims, and keeps table, if any, in step.
func (s *Seats) claimRide(seat rail.Seat, from, to rail.Stop, ticket int32, table pairTable) {
	leg, endOfRide := max(int(from)-1, 0), int(to)-1
	if s.Unnumbered(seat) {
		for ; leg < min(endOfRide, s.legs()); leg++ {
			s.addRiders(seatLeg{seat, uint8(leg)}, ticket)
		}
		if table != nil {
			table.recountUnnumbered(s, s.classOf(seat))
		}
	} else if seat < s.size() {
		column, bit := s.column(seat), uint64(1)<<(seat%64)
		for ; leg < min(endOfRide, len(column)); leg++ {
			at := seatLeg{seat, uint8(leg)}
			taken := column[leg]&bit != 0
			// The bit cannot show a second claim or a missing one, and stands while extra claims exist.
			if taken == (ticket > 0) || s.extra != nil && s.extra.tickets[at] != 0 {
				s.addExtra(at, ticket)
				continue
			}
			column[leg] ^= bit
			if table != nil && !s.IsClosed(seat) {
				first, last := gap(column, bit, leg, leg+1)
				table.addAcross(len(s.ends), s.classOf(seat), first, leg, last, uint16(-ticket))
			}
		}
	}
	for ; leg < endOfRide; leg++ { // what lies outside the run
		s.addExtra(seatLeg{seat, uint8(leg)}, ticket)
	}
}

// countedClaims yields the claims that the bits do not show: the extra ones, and those in unnumbered classes.
func (s *Seats) countedClaims() iter.Seq2[seatLeg, int32] {
	return func(yield func(seatLeg, int32) bool) {
		for at, tickets := range s.extra.all() {
			if !yield(at, tickets) {
				return
			}
		}
		s.riders.all()(yield)
	}
}

// adoptClaims repeats the claims of the same run in its former shape.
func (s *Seats) adoptClaims(old *Seats) {
	claim := func(at seatLeg, ticket int32) {
		s.claimRide(at.seat, rail.Stop(at.leg)+1, rail.Stop(at.leg)+2, ticket, nil)
	}
	for i, word := range old.taken {
		for ; word != 0; word &= word - 1 {
			seat := i/old.legs()*64 + bits.TrailingZeros64(word)
			claim(seatLeg{rail.Seat(seat), uint8(i % old.legs())}, +1)
		}
	}
	for at, tickets := range old.countedClaims() {
		for range tickets {
			claim(at, +1)
		}
		for range -tickets {
			claim(at, -1)
		}
	}
}

// Irregularity is what a run's live tickets do that Postgres normally refuses.
type Irregularity struct {
	// OverlappingSeats counts the seats that have more than one ticket on some leg.
	OverlappingSeats int
	// Outside is set if a ticket names a seat or stop that the run lacks, or the run is absent.
	Outside bool
}

// Irregular yields the runs whose tickets overlap or lie outside them.
func (r *Runs) Irregular() iter.Seq2[rail.RunID, Irregularity] {
	return func(yield func(rail.RunID, Irregularity) bool) {
		for s := range r.all() {
			if s.state&irregular == 0 {
				continue
			}
			found := r.seats[s.seats].irregularity()
			if found != (Irregularity{}) && !yield(s.id(), found) {
				return
			}
		}
	}
}

func (s *Seats) irregularity() (found Irregularity) {
	overlapping := map[rail.Seat]bool{}
	for at, tickets := range s.extra.all() {
		switch {
		case tickets < 0, at == unplacedClaims:
		case s.has(at):
			overlapping[at.seat] = true
		default:
			found.Outside = true
		}
	}
	found.OverlappingSeats = len(overlapping)
	return found
}

// Has reports whether the run is present, with the stops and classes of its trip.
func (r *Runs) Has(id rail.RunID, trip *timetable.Trip) bool {
	s := r.find(id, Hash(id))
	want := NewSeats(rail.Run{Stops: rail.Stop(len(trip.Calls)), ClassSeats: trip.Consist.ClassSeats()})
	return s != nil && r.seats[s.seats].sameShape(&want)
}

// Revision changes whenever an answer of Has may change.
func (r *Runs) Revision() uint64 { return r.revision }
