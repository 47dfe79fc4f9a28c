package compute

import (
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Answerer counts for the nodes that ask. railway returns this node's current edition, or nil.
func Answerer(railway func() *Railway) grid.Answerer {
	return func(r *grid.Read, copies *grid.Copies, which []int32) {
		if r.AnyFollowed() {
			which = admitFollowed(r, copies, which, railway)
		}
		for group := range slices.Chunk(which, groupSize) {
			answerGroup(r, copies, group, railway)
		}
	}
}

// groupSize is how many items are answered together. It lets their state fit on the stack.
const groupSize = 64

// answerGroup answers up to groupSize items.
//
// Each run costs two cache misses, one for its slot and one for its row of counts. Taken run by run,
// each miss would wait for the last. So the work is done in passes, two of which only touch the memory
// that the next will need. The processor overlaps those loads, because no branch depends on them.
func answerGroup(r *grid.Read, copies *grid.Copies, which []int32, railway func() *Railway) {
	var (
		tables  [groupSize]*Runs
		slots   [groupSize]*slot
		counts  [groupSize]pairTable
		touched uint32 // a sum of the touched memory, of no meaning
	)
	// Touch each run's slot.
	for n, i := range which {
		it := &r.Items[i]
		runs := copies[it.Partition()].Entries[Kind].(*Runs)
		tables[n] = runs
		if len(runs.slots) > 0 {
			touched += runs.slots[it.Hash.Slot(len(runs.slots))].idLow
		}
	}
	// Find each run, and its row of counts if the pair table can answer.
	for n, i := range which {
		it := &r.Items[i]
		s := tables[n].find(rail.RunID(it.Arg[0]), it.Hash)
		slots[n] = s
		ask := it.Arg[1]
		from, to := rail.Stop(ask), rail.Stop(ask>>8)
		if s == nil || s.state != used || ask >= askRationed || s.stops > maxTableStops {
			continue // the run is missing, cancelled, irregular or too long, or the item has a flag
		}
		if 1 <= from && from < to && to <= s.stops {
			counts[n] = tables[n].tables[int(s.table)+pair(from, to)*int(s.classes):][:s.classes]
		}
	}
	// Touch each row.
	for _, row := range counts[:len(which)] {
		if len(row) > 0 {
			touched += uint32(row[0])
		}
	}
	keep(touched)
	// Write the answers.
	for n, i := range which {
		start := len(r.Out)
		outcome := grid.Answered
		for _, count := range counts[n] {
			r.Out = le.AppendUint16(r.Out, count)
		}
		if slots[n] == nil && awaitsOpening(r, &r.Items[i], copies) {
			outcome = grid.Behind
		} else if counts[n] == nil {
			outcome = tables[n].answerFromSeats(r, slots[n], r.Items[i].Arg[1], railway)
			if len(r.Out) > start && slots[n] != nil && tables[n].seats[slots[n].seats].inexact() {
				r.Out = append(r.Out, 0) // see Remaining.Exact
			}
		}
		if outcome == grid.Answered {
			r.Answer(i, start)
		} else {
			r.Refuse(i, outcome)
		}
	}
}

// keep stops the compiler from dropping loads that only warm the cache.
//
//go:noinline
func keep(uint32) {}

// answerFromSeats answers an item that a pair table cannot. s is nil if the copy lacks the run.
// Answered with nothing written means that the run sells no seats.
func (r *Runs) answerFromSeats(read *grid.Read, s *slot, ask uint64, railway func() *Railway) grid.Outcome {
	switch {
	case ask&askNothing != 0:
		return grid.Answered
	case ask&askDisrupted != 0:
		read.Out = r.appendDisrupted(read.Out)
		return grid.Answered
	case len(read.Header) < 8:
		return grid.Faulted
	case s == nil && r.sweptBy > rail.Instant(le.Uint64(read.Header)):
		return grid.Faulted // a clock that was ahead of the asker's may have swept the run
	case s == nil || s.absent():
		// The copy is complete, so Postgres lacks the run and would refuse to sell it. Status names it.
		return grid.Answered
	case r.seats[s.seats].extra.inDebt():
		return grid.Faulted
	case s.state&cancelled != 0:
		return grid.Answered
	}
	seats := &r.seats[s.seats]
	sale := sale{day: s.id().Date(), now: rail.Instant(le.Uint64(read.Header))}
	if ask&askRationed != 0 {
		sale.railway = railway()
		if sale.railway == nil || sale.railway.Edition.Version != read.Fresh.Edition.Version {
			return grid.Behind
		}
		var ok bool
		sale.trip, ok = sale.railway.Run(s.id())
		if !ok {
			return grid.Faulted
		}
		if len(sale.trip.Calls) != int(s.stops) {
			return grid.Answered // its row was altered, which leaves it as good as missing
		}
	}
	if ask&askEveryPair == 0 {
		from, to := rail.Stop(ask), rail.Stop(ask>>8)
		if seats.hasRide(from, to) { // else its row was altered, and Postgres would refuse the ride
			read.Out = sale.appendRemaining(read.Out, seats, from, to)
		}
		return grid.Answered
	}
	for last := range rail.Stop(seats.legs()) {
		for first := range last + 1 {
			read.Out = sale.appendRemaining(read.Out, seats, first+1, last+2)
		}
	}
	return grid.Answered
}

// sale holds what quotas depend on. If trip is nil, no quota applies.
type sale struct {
	railway *Railway
	trip    *timetable.Trip
	day     rail.Date
	now     rail.Instant
}

func (s *sale) appendRemaining(b []byte, seats *Seats, from, to rail.Stop) []byte {
	var blocks [8]timetable.Block
	withheld, open := blocks[:0], true
	if s.trip != nil {
		withheld, open = s.railway.Sale(withheld, s.trip, s.day, from, to, s.now)
	}
	for class := range rail.Class(len(seats.ends)) {
		n := 0
		if open {
			n = seats.Remaining(class, from, to, withheld)
		}
		b = le.AppendUint16(b, uint16(n))
	}
	return b
}

// awaitsOpening reports whether a run that its copy lacks may be of a day that the asking node has
// opened and the copy's source has not. A source that is down misses new days, and still answers for the others.
func awaitsOpening(r *grid.Read, it *grid.Item, copies *grid.Copies) bool {
	aboutRun := it.Arg[1]&(askNothing|askDisrupted) == 0
	return aboutRun && copies[it.Partition()].Edition.LastDay < r.Fresh.Edition.LastDay
}
