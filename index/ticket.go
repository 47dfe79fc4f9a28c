package index

import (
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func (t *Ticket) StationAt(stop rail.Stop) timetable.StationIndex {
	return t.Trip.Calls[stop-1].Station
}

func (t *Ticket) BoardsAt(stop rail.Stop) bool {
	return stop == t.From || t.Trip.Calls[stop-1].Board
}

func (t *Ticket) DepartsFrom(stop rail.Stop) rail.Instant {
	return t.Ride.Departs + rail.Instant(t.Trip.Calls[stop-1].Departs-t.Trip.Calls[t.From-1].Departs)
}

func (t *Ticket) ArrivesAt(stop rail.Stop) rail.Instant {
	return t.Ride.Arrives - rail.Instant(t.Trip.Calls[t.To-1].Arrives-t.Trip.Calls[stop-1].Arrives)
}

// Ticket is a live ticket with its place in the timetable.
type Ticket struct {
	rail.Ticket
	Trip *timetable.Trip
	Ride timetable.Ride
}

// Resolve places a ticket in the timetable. It reports false if the timetable has no such ride or seat.
func Resolve(tt *timetable.Timetable, t rail.Ticket) (Ticket, bool) {
	ride, ok := tt.Ticketed(t)
	if !ok {
		return Ticket{}, false
	}
	return Ticket{t, &tt.Trips[ride.Trip], ride}, true
}
