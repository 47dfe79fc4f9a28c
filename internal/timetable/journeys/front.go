package journeys

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/timetable"
)

// rank numbers the distinct first departures of a search, the latest first.
type rank int32

// candidate is a journey by its rides: first and last in search.ends.
type candidate struct {
	rank        rank
	arrives     moment
	first, last int32
	middle      timetable.Ride // when there are three
}

// front is the best journeys so far. Rounds come in order of changes, so a round's journey counts
// only if it beats all that leave as late or later.
type front struct {
	bound []moment    // by rank: what such a journey must arrive before
	found []candidate // by rank, in this round; arrives is never where there is none
}

func newFront(bound []moment) front {
	return front{slices.Clone(bound), slices.Repeat([]candidate{{arrives: never}}, len(bound))}
}

// offer keeps a journey if it beats the best so far. It then also bounds every journey that leaves earlier.
func (f *front) offer(c candidate) {
	if c.arrives >= f.bound[c.rank] {
		return
	}
	f.found[c.rank] = c
	for r := int(c.rank); r < len(f.bound) && f.bound[r] > c.arrives; r++ {
		f.bound[r] = c.arrives
	}
}

// winners returns the round's journeys that no other beats.
func (f *front) winners() []candidate {
	var winners []candidate
	for r, c := range f.found {
		if c.arrives != never && (r == 0 || c.arrives < f.bound[r-1]) {
			winners = append(winners, c)
		}
	}
	return winners
}
