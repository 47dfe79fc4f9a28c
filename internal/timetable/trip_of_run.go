package timetable

import "github.com/seatgrid/seatgrid/internal/rail"

// TripOfRun is like Run, but returns the trip's index.
func (t *Timetable) TripOfRun(id rail.RunID) (TripIndex, bool) {
	i := t.tripOf(id)
	return i, i != noTrip
}
