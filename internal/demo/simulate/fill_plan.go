package simulate

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// load is what Fill sells on one run.
type load struct {
	run     rail.RunID
	trip    *timetable.Trip
	tickets int
	// packed is the number of seats that are taken from the first stop to the last. It is 0 except
	// on the few runs that are meant to sell out.
	packed int
}

func seatsOf(trip *timetable.Trip) int {
	last := trip.Consist.Classes[len(trip.Consist.Classes)-1]
	return int(last.First) + last.Seats
}

func (l *load) legs() int { return len(l.trip.Calls) - 1 }

// room returns how many more tickets fit, if each takes one seat for one leg.
func (l *load) room() int { return seatsOf(l.trip)*l.legs() - l.tickets }

// allot decides how many of the tickets each run sells. Demand is random, and highest on early dates.
func allot(loads []load, tickets int, rng *rand.Rand) error {
	room := 0
	earliest := rail.Date(1 << 16)
	for i := range loads {
		room += loads[i].room()
		earliest = min(earliest, loads[i].run.Date())
	}
	if tickets < 0 || tickets > room {
		return fmt.Errorf("cannot sell %d tickets: the runs without any have room for %d; import more days or sell fewer", tickets, room)
	}
	demand := make([]float64, len(loads))
	byDemand := make([]int, len(loads)) // indexes into loads, the most wanted first
	for i := range loads {
		weeksAhead := float64(loads[i].run.Date()-earliest) / 7
		demand[i] = 0.01 + rng.ExpFloat64()/(1+weeksAhead)
		byDemand[i] = i
	}
	slices.SortStableFunc(byDemand, func(a, b int) int { return cmp.Compare(demand[b], demand[a]) })

	// Up to a third of the tickets go to selling out runs from the most wanted quarter.
	left := tickets
	for rank, i := range byDemand[:(len(byDemand)+3)/4] {
		l := &loads[i]
		seats := seatsOf(l.trip)
		seats -= rank % 2 * rng.IntN(seats/25+1) // every other run keeps up to 4% of its seats
		needed := min(seats*5/4, seats*l.legs())
		if left-needed >= tickets*2/3 {
			l.packed = seats
			l.tickets = needed
			left -= needed
			demand[i] = 1e-9 // it gets more only when the other runs are full
		}
	}
	spread(loads, byDemand, demand, left)
	return nil
}

// spread shares tickets among the runs in proportion to their demand. What a full run cannot take
// is shared again among the rest. The runs must have room for all of them.
func spread(loads []load, byDemand []int, demand []float64, left int) {
	for left > 0 {
		byDemand = slices.DeleteFunc(byDemand, func(i int) bool { return loads[i].room() == 0 })
		var total float64
		for _, i := range byDemand {
			total += demand[i]
		}
		perDemand := float64(left) / total
		var owed float64 // carries the rounding error from one run to the next
		for _, i := range byDemand {
			owed += demand[i] * perDemand
			share := int(owed + 0.5)
			owed -= float64(share)
			share = min(share, loads[i].room(), left)
			loads[i].tickets += share
			left -= share
		}
	}
}

// sell yields the load's tickets, as back-to-back rides on seats chosen evenly along the train.
func (l *load) sell(rng *rand.Rand, yield func(seat rail.Seat, from, to int)) {
	allSeats := seatsOf(l.trip)
	legs := l.legs()
	tickets := l.tickets
	seats := l.packed // how many seats are still to be chosen
	if seats == 0 {
		seats = min((tickets*4+4)/5, allSeats) // five tickets to four seats
	}
	seats = max(seats, (tickets+legs-1)/legs) // a seat holds at most one ticket for each leg

	var stops []int
	for seat := 0; seats > 0; seat++ {
		// Selection sampling: take each candidate with probability (still needed ÷ still left).
		// The stops at which the seat changes hands are chosen in the same way.
		if rng.IntN(allSeats-seat) >= seats {
			continue
		}
		rides := tickets / seats
		if rng.IntN(seats) < tickets%seats {
			rides++
		}
		tickets -= rides
		seats--
		stops = stops[:0]
		for stop := 1; len(stops) <= rides; stop++ {
			if rng.IntN(legs+2-stop) <= rides-len(stops) {
				stops = append(stops, stop)
			}
		}
		if l.packed > 0 {
			stops[0], stops[rides] = 1, legs+1
		}
		for i := range rides {
			yield(rail.Seat(seat), stops[i], stops[i+1])
		}
	}
}
