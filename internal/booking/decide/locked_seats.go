package decide

import (
	"math/rand/v2"
	"slices"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// SeatTrial takes this run's decisions, which could not be written because something was locked. It returns
// the seats to try: those that were chosen, and then all others that the same orders could have had. These
// are shuffled, so that a trial which is cut short still finds free seats beside a long block of locked ones.
func (b *RunBatch) SeatTrial(decisions []orderdb.Decision) orderdb.SeatTrial {
	trial := orderdb.SeatTrial{Trip: b.Stock.trip}
	listed := map[rail.Seat]bool{}
	list := func(seats []rail.Seat, leg orderdb.Leg) {
		for _, seat := range seats {
			if !listed[seat] {
				listed[seat] = true
				trial.Rides = append(trial.Rides, orderdb.SeatRide{Seat: seat, From: leg.From, To: leg.To})
			}
		}
	}
	heldLegs := map[orderdb.Leg]bool{}
	for _, decision := range decisions {
		if decision.Status != orderdb.Held {
			continue
		}
		leg := decision.Order.Legs[0]
		trial.Order = decision.Order.ID
		heldLegs[leg] = true
		// A seat that was chosen for several rides is tried for each.
		for _, seat := range decision.Seats {
			listed[seat] = true
			trial.Rides = append(trial.Rides, orderdb.SeatRide{Seat: seat, From: leg.From, To: leg.To})
		}
	}
	trial.Suspects = len(trial.Rides)
	for i := range b.resolved {
		o := &b.resolved[i]
		if leg := o.order.Legs[0]; heldLegs[leg] && o.refusal == "" {
			delete(heldLegs, leg)
			list(b.Stock.seats.OnSale(nil, o.class, o.ride.From, o.ride.To, o.withheld), leg)
		}
	}
	others := trial.Rides[trial.Suspects:]
	rand.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	return trial
}

// AvoidSeats takes the result of a trial. If it found locked seats, later orders keep away from those, and
// from the seats that it had no time for.
func (s *Stock) AvoidSeats(trial orderdb.SeatTrial, locked []bool) {
	if !slices.Contains(locked, true) {
		return
	}
	for i, ride := range trial.Rides {
		if i >= len(locked) || locked[i] {
			s.avoided = append(s.avoided, ride.Seat)
		}
	}
	slices.Sort(s.avoided)
	s.avoided = slices.Compact(s.avoided)
}

// ForgetAvoided lets orders try the avoided seats again.
func (s *Stock) ForgetAvoided() { s.avoided = nil }

// dropAvoided removes the avoided seats from a list, in place.
func (s *Stock) dropAvoided(seats []rail.Seat) []rail.Seat {
	if len(s.avoided) == 0 {
		return seats
	}
	return slices.DeleteFunc(seats, func(seat rail.Seat) bool {
		_, found := slices.BinarySearch(s.avoided, seat)
		return found
	})
}
