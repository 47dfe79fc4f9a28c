package index

import (
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// Ticket is a live ticket with its place in the timetable. Its methods take any stop of its trip.
type Ticket struct {
	rail.Ticket
	Trip *timetable.Trip
	Ride timetable.Ride
	// Running is how its run is going. It is nil if that is as timetabled, and until Adjust.
	Running *running.Run
}

// Resolve places a ticket in the timetable. It reports false if the timetable has no such ride or seat.
func Resolve(tt *timetable.Timetable, t rail.Ticket) (Ticket, bool) {
	ride, ok := tt.Ticketed(t)
	if !ok {
		return Ticket{}, false
	}
	return Ticket{Ticket: t, Trip: &tt.Trips[ride.Trip], Ride: ride}, true
}

// callAt returns the trip's call at a stop. Stops are numbered from 1.
func (t *Ticket) callAt(stop rail.Stop) *timetable.Call { return &t.Trip.Calls[stop-1] }

// StationAt returns the station of a stop.
func (t *Ticket) StationAt(stop rail.Stop) timetable.StationIndex { return t.callAt(stop).Station }

// BoardsAt reports whether the holder may board at a stop. The stop for which the ticket was sold
// always counts, even if the timetable no longer takes passengers there.
func (t *Ticket) BoardsAt(stop rail.Stop) bool { return stop == t.From || t.callAt(stop).Board }

// DepartsFrom returns when the ticket's train is expected to leave a stop.
func (t *Ticket) DepartsFrom(stop rail.Stop) rail.Instant {
	return t.Ride.Departs + rail.Instant(t.callAt(stop).Departs-t.callAt(t.From).Departs+t.Running.DepartureDelay(stop))
}

// ArrivesAt returns when the ticket's train is expected to reach a stop.
func (t *Ticket) ArrivesAt(stop rail.Stop) rail.Instant {
	return t.Ride.Arrives - rail.Instant(t.callAt(t.To).Arrives-t.callAt(stop).Arrives-t.Running.ArrivalDelay(stop))
}
