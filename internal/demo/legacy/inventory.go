package legacy

import (
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// inventory keeps sellers from selling a seat twice. A seat is reserved before its sale commits and
// released after its refund commits, so a transaction that fails can only leave too much reserved.
type inventory struct {
	mu sync.Mutex
	// filled is how many seats of each run Fill has taken, in the order of nthSeat. They stay taken.
	filled   map[rail.RunID]int
	reserved map[seatOnRun][]Ride
}

type seatOnRun struct {
	run rail.RunID
	n   int // for nthSeat
}

func seatCount(trip *timetable.Trip) int {
	last := trip.Consist.Classes[len(trip.Consist.Classes)-1]
	return int(last.First) + last.Seats
}

// nthSeat orders a train's seats so that the first few are spread over all its classes.
func nthSeat(trip *timetable.Trip, n int) rail.Seat {
	const stride = 32771 // a prime above rail.MaxSeats, so every seat comes up once
	return rail.Seat(n * stride % seatCount(trip))
}

// reservation is a seat that is kept for a ride.
type reservation struct {
	seatOnRun
	ride Ride
}

// reserve takes the first seat that is free for a ride, looking from the one that pick chooses among
// so many. With evenIfTaken it takes that very seat. It reports false if the ride is sold out.
func (v *inventory) reserve(r ride, pick func(n int) int, evenIfTaken bool) (reservation, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	filled := v.filled[r.Run]
	open := seatCount(r.trip) - filled
	if open == 0 {
		return reservation{}, false
	}
	overlaps := func(other Ride) bool { return other.From < r.To && r.From < other.To }
	start := pick(open)
	for i := range open {
		seat := seatOnRun{r.Run, filled + (start+i)%open}
		if evenIfTaken || !slices.ContainsFunc(v.reserved[seat], overlaps) {
			v.reserved[seat] = append(v.reserved[seat], r.Ride)
			return reservation{seat, r.Ride}, true
		}
	}
	return reservation{}, false
}

func (v *inventory) release(r reservation) {
	v.mu.Lock()
	defer v.mu.Unlock()
	rides := v.reserved[r.seatOnRun]
	i := slices.Index(rides, r.ride)
	v.reserved[r.seatOnRun] = slices.Delete(rides, i, i+1)
	if len(rides) == 1 {
		delete(v.reserved, r.seatOnRun)
	}
}
