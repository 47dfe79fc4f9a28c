package reseat

import (
	"cmp"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// planUnnumbered gives a place to as many tickets of an unnumbered class as its open capacity takes on
// every leg. Taking them in order of alighting leaves out the fewest.
func (tr train) planUnnumbered(class rail.Class, tickets []ticket) seatMap {
	size := tr.consist.Classes[class]
	capacity := size.Seats
	for seat := range tr.closed {
		if size.First <= seat && int(seat-size.First) < size.Seats {
			capacity--
		}
	}
	// A ticket that has a place never loses it to a displaced one, even if it is not yet paid for.
	turn := func(t ticket) int {
		if t.Status == rail.Displaced {
			return ranks
		}
		return t.rank()
	}
	slices.SortStableFunc(tickets, func(a, b ticket) int { return cmp.Or(cmp.Compare(turn(a), turn(b)), cmp.Compare(a.To, b.To)) })

	seats := seatMap{}
	riders := make([]int, tr.stops) // by the stop that the leg leaves
	for _, t := range tickets {
		ride := riders[t.From:t.To]
		if slices.Max(ride) >= capacity {
			continue
		}
		for leg := range ride {
			ride[leg]++
		}
		seat, hasCoach := tr.consist.UnnumberedSeat(class, t.Coach)
		if !hasCoach || tr.closed[seat] {
			seat, _ = tr.consist.UnnumberedSeat(class, plan.NoCoach)
		}
		seats[t.ID] = seat
	}
	return seats
}
