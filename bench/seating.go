package main

import (
	"encoding/binary"
	"fmt"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// partySizes is drawn from evenly.
var partySizes = []int{1, 1, 1, 1, 1, 1, 2, 2, 3, 4}

type order struct {
	orderdb.Entry
	trip  *timetable.Trip
	class rail.Class
}

func seatsOf(trip *timetable.Trip) int {
	if c, ok := trip.Consist.Class(hotClass); ok {
		return trip.Consist.Classes[c].Seats
	}
	return 0
}

// draw returns orders between random stops of the hot trains, for the current day.
func (s *sale) draw(demand float64) (orders []order) {
	key := s.store.DocumentKey()
	for i, trip := range s.trains {
		c, _ := trip.Consist.Class(hotClass)
		for left := int(demand * float64(seatsOf(trip)*(len(trip.Calls)-1))); left > 0; {
			l := s.anyLeg(s.trains[i:i+1], s.day)
			ride := must(s.tt.Ride(rail.NewRunID(trip.No, s.day), l.FromStop, l.ToStop))
			o := order{trip: trip, class: c}
			o.Legs = []orderdb.Leg{decide.NewLeg(s.tt, &ride, c)}
			for range partySizes[s.random.IntN(len(partySizes))] {
				s.buyers++
				document, name := simulate.Passenger(s.buyers)
				hash := key.Hash(document)
				o.Documents = append(o.Documents, hash[:]...)
				o.Passengers = append(o.Passengers, document.Type, document.Number, name)
				left -= int(ride.To - ride.From)
			}
			o.ID = booking.IDFor(state.KeyHash{}, string(binary.AppendUvarint(nil, uint64(s.buyers))))
			orders = append(orders, o)
		}
	}
	s.random.Shuffle(len(orders), func(i, j int) { orders[i], orders[j] = orders[j], orders[i] })
	return orders
}

// seatingTrial is how well some orders were seated.
type seatingTrial struct{ seatLegs, offered, parties, sameCoach, pairs, sideBySide int }

// seating gives the same orders, in the same order, to the allocator's rule and to first fit.
func (s *sale) seating() {
	fmt.Printf("\nseats chosen for the same orders, over all rounds; parties are of 2 to 4\n  %-7s %-10s %10s %6s %8s %11s %19s\n",
		"demand", "rule", "seat-legs", "load", "parties", "same coach", "pairs side by side")
	for _, demand := range demands {
		var best, first seatingTrial
		for range s.Rounds {
			orders := s.draw(demand)
			best.add(orders, seating.Layout.Choose)
			first.add(orders, func(_ seating.Layout, _ *compute.Seats, onSale []rail.Seat, p seating.Party) []rail.Seat {
				return onSale[:p.Size]
			})
		}
		for i, s := range []seatingTrial{best, first} {
			fmt.Printf("  %-7g %-10s %10d %5.1f%% %8d %10.1f%% %18.1f%%\n", demand, []string{"seatgrid", "first fit"}[i], s.seatLegs,
				percent(s.seatLegs, s.offered), s.parties, percent(s.sameCoach, s.parties), percent(s.sideBySide, s.pairs))
		}
	}
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(whole) }

func (s *seatingTrial) add(orders []order, choose func(seating.Layout, *compute.Seats, []rail.Seat, seating.Party) []rail.Seat) {
	type train struct {
		compute.Seats
		layout seating.Layout
	}
	trains := map[*timetable.Trip]*train{}
	for _, o := range orders {
		t, consist := trains[o.trip], o.trip.Consist
		if t == nil {
			t = &train{compute.NewSeats(rail.Run{Stops: rail.Stop(len(o.trip.Calls)), ClassSeats: consist.ClassSeats()}), seating.NewLayout(consist)}
			trains[o.trip] = t
			s.offered += seatsOf(o.trip) * (len(o.trip.Calls) - 1)
		}
		party := seating.Party{Size: o.Documents.Len(), From: o.Legs[0].From, To: o.Legs[0].To}
		onSale := t.OnSale(nil, o.class, party.From, party.To, nil)
		if len(onSale) < party.Size {
			continue
		}
		seats := choose(t.layout, &t.Seats, onSale, party)
		for _, seat := range seats {
			t.Take(seat, party.From, party.To)
			s.seatLegs += int(party.To - party.From)
		}
		if party.Size == 1 {
			continue
		}
		s.parties++
		first, last := consist.Locate(seats[0]), consist.Locate(seats[party.Size-1])
		if first.Coach == last.Coach {
			s.sameCoach++
		}
		if party.Size == 2 {
			s.pairs++
			if t.layout.SideBySide(seats) {
				s.sideBySide++
			}
		}
	}
}
