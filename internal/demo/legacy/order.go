package legacy

import (
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Ride is a run from one stop to a later one.
type Ride struct {
	Run      rail.RunID
	From, To rail.Stop
}

// ride is a Ride with its trip at hand.
type ride struct {
	Ride
	trip *timetable.Trip
}

// home is the shard that holds a buyer's orders.
type home struct{ database, shard int }

// order is the application's own memory of a purchase: one ride, for one or more passengers.
type order struct {
	ride
	home
	id      int64
	buyer   int
	closed  bool
	tickets []*ticket
}

type ticket struct {
	id    int64
	order *order
	// seat is never printed in an unnumbered class. There it only keeps the class from being oversold.
	seat      rail.Seat
	status    rail.Status
	passenger int  // a number for simulate.Passenger
	hidden    bool // deleted softly
	// reservation is zero for a ticket that Fill sold.
	reservation reservation
}

// place returns the ticket's class and where its seat is. numbered is false if it has no seat of its own.
func (t *ticket) place() (class string, place plan.SeatPlace, numbered bool) {
	consist := t.order.trip.Consist
	place = consist.Locate(t.seat)
	return consist.Classes[place.Class].Name, place, !consist.Classes[place.Class].Unnumbered
}

func ticketsOf(orders []*order) (tickets []*ticket) {
	for _, o := range orders {
		tickets = append(tickets, o.tickets...)
	}
	return tickets
}
