package timetable

import (
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// SwapConsists returns the timetable with other consists for some runs. Each such run gets a copy of its
// trip, so its classes, labels, fares and quotas follow. Runs that the timetable lacks are passed over.
func (t *Timetable) SwapConsists(consists map[rail.RunID]*Consist) (*Timetable, error) {
	next := t.draft()
	for _, run := range slices.Sorted(maps.Keys(consists)) {
		i := t.tripOf(run)
		if i == noTrip || t.Trips[i].Consist == consists[run] {
			continue
		}
		day := []rail.Date{run.Date()}
		next.Trips[i].days = next.addCalendar(next.calendars[next.Trips[i].days].flipped(day))

		trip := t.Trips[i]
		trip.Consist = consists[run]
		trip.swapped = true
		trip.variant = !trip.Kept
		trip.days = next.addCalendar(Calendar{Flips: day})
		next.Trips = append(next.Trips, trip)
	}
	if len(next.Trips) == len(t.Trips) {
		return t, nil
	}
	return next, next.finish()
}

// PlannedConsist returns the consist that the plan gives a train on a day. It reports false if no rule matches.
func (t *Timetable) PlannedConsist(trip *Trip, day rail.Date) (*Consist, bool) {
	rule := newRuleFinder(t.plan).find(trip.Train, trip.Service, day).train
	if rule == noRule {
		return nil, false
	}
	return t.consistUnder(&t.plan.Trains[rule], trip), true
}
