package running

import (
	"cmp"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Departure is a line of a departure board.
type Departure struct {
	// Ride goes to the last stop where the run lets passengers alight, and has its delays.
	Ride timetable.Ride
	// Cancelled says that the run does not go, and Skipped that it goes but takes nobody from this station.
	Cancelled, Skipped bool
}

// Departures lists the trains that take passengers from a place, and that are expected to leave from one
// instant up to another. Those that are cancelled or pass through are listed too, because people are
// waiting for them. They are in order of expected departure.
func (t *Table) Departures(tt *timetable.Timetable, place *timetable.Place, from, until rail.Instant) []Departure {
	var board []Departure
	for _, station := range place.Stations {
		for _, visit := range tt.Visits(station) {
			trip := &tt.Trips[visit.Trip]
			call := &trip.Calls[visit.Stop-1]
			if !call.Board {
				continue
			}
			// A run that is late or early may have moved into the period.
			earliest, latest := from-rail.Instant(call.Departs+t.LongestDelay()), until-rail.Instant(call.Departs-rail.MaxDelay)
			for day := trip.Zone().FirstDayFrom(earliest); trip.Zone().DayStart(day) < latest; day++ {
				run := t.Of(rail.NewRunID(trip.No, day))
				leaves := tt.Departs(trip, day, visit.Stop) + rail.Instant(run.DepartureDelay(visit.Stop))
				if leaves < from || leaves >= until || !tt.RunsOn(trip, day) {
					continue
				}
				if departure, listed := run.departure(tt, visit, day); listed {
					board = append(board, departure)
				}
			}
		}
	}
	slices.SortFunc(board, func(a, b Departure) int {
		return cmp.Or(cmp.Compare(a.Ride.ExpectedDeparts(), b.Ride.ExpectedDeparts()), cmp.Compare(a.Ride.Trip, b.Ride.Trip), cmp.Compare(a.Ride.From, b.Ride.From))
	})
	return board
}

// departure describes the run's departure from a call. It reports false if even the timetable lets nobody
// alight after it.
func (r *Run) departure(tt *timetable.Timetable, visit timetable.Visit, day rail.Date) (Departure, bool) {
	calls := tt.Trips[visit.Trip].Calls
	var timetabledEnd, end rail.Stop
	for i := int(visit.Stop); i < len(calls); i++ {
		if stop := rail.Stop(i + 1); calls[i].Alight {
			timetabledEnd = stop
			if !r.Skips(stop) {
				end = stop
			}
		}
	}
	if timetabledEnd == 0 {
		return Departure{}, false
	}
	d := Departure{Ride: tt.UncheckedRide(visit.Trip, day, visit.Stop, cmp.Or(end, timetabledEnd)), Cancelled: r.Cancelled()}
	served := r.Adjust(&d.Ride)
	d.Skipped = !served && !d.Cancelled
	return d, true
}
