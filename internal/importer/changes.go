package importer

import (
	"cmp"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// ChangeKind names one way in which a run differs between two versions.
type ChangeKind string

// The kinds of change.
const (
	RunOpened    ChangeKind = "opened"
	RunRemoved   ChangeKind = "removed"
	StopsChanged ChangeKind = "stops"
	TimesChanged ChangeKind = "times"
	SeatsChanged ChangeKind = "seats"
	FaresChanged ChangeKind = "fares"
	RunMoved     ChangeKind = "source"
)

// TripChange says that some runs of a trip change in one way.
type TripChange struct {
	TripID, Train string
	Kind          ChangeKind
	Runs          int
	// First and Last are the earliest and the latest service day among those runs.
	First, Last rail.Date
}

// listChanges compares the runs on sale in two catalogs. before is nil ahead of the first import.
func listChanges(before, after *Catalog) []TripChange {
	type key struct {
		tripID string
		kind   ChangeKind
	}
	found := map[key]TripChange{}
	note := func(id rail.RunID, trip *timetable.Trip, kind ChangeKind) {
		change, seen := found[key{trip.ID, kind}]
		if !seen {
			change = TripChange{TripID: trip.ID, Train: trip.Train, Kind: kind, First: id.Date()}
		}
		change.Runs++
		change.First = min(change.First, id.Date())
		change.Last = max(change.Last, id.Date())
		found[key{trip.ID, kind}] = change
	}

	oldRuns := runsOnSale(before)
	compared := map[[2]*timetable.Trip][]ChangeKind{} // most runs of a trip change alike
	for id, is := range runsOnSale(after) {
		was, existed := oldRuns[id]
		if !existed {
			note(id, is, RunOpened)
			continue
		}
		delete(oldRuns, id)
		kinds, known := compared[[2]*timetable.Trip{was, is}]
		if !known {
			kinds = compareTrips(before.Timetable, was, after.Timetable, is)
			compared[[2]*timetable.Trip{was, is}] = kinds
		}
		for _, kind := range kinds {
			note(id, is, kind)
		}
	}
	for id, was := range oldRuns {
		// The first days of an old window have simply passed.
		if id.Date() >= after.Window.First || id.Date() > before.Window.Last-rail.Date(before.Window.Days) {
			note(id, was, RunRemoved)
		}
	}

	changes := make([]TripChange, 0, len(found))
	for _, change := range found {
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b TripChange) int {
		return cmp.Or(cmp.Compare(a.Train, b.Train), cmp.Compare(a.TripID, b.TripID), cmp.Compare(a.Kind, b.Kind))
	})
	return changes
}

// runsOnSale returns the runs of a catalog's window that are not withdrawn. A nil catalog has none.
func runsOnSale(catalog *Catalog) map[rail.RunID]*timetable.Trip {
	runs := map[rail.RunID]*timetable.Trip{}
	if catalog == nil {
		return runs
	}
	for id, trip := range catalog.Timetable.Runs(catalog.Window.First, catalog.Window.Last) {
		if !trip.Withdrawn {
			runs[id] = trip
		}
	}
	return runs
}

// compareTrips returns the ways in which a trip of one timetable differs from its successor in another.
func compareTrips(before *timetable.Timetable, was *timetable.Trip, after *timetable.Timetable, is *timetable.Trip) (kinds []ChangeKind) {
	sameStops := slices.EqualFunc(was.Calls, is.Calls, func(a, b timetable.Call) bool {
		return before.Stations[a.Station].ID == after.Stations[b.Station].ID && a.Board == b.Board && a.Alight == b.Alight
	})
	sameTimes := slices.EqualFunc(was.Calls, is.Calls, func(a, b timetable.Call) bool {
		return a.Arrives == b.Arrives && a.Departs == b.Departs
	})
	sameSeats := was.Consist.Key() == is.Consist.Key()
	if !sameStops {
		kinds = append(kinds, StopsChanged)
	} else if !sameTimes {
		kinds = append(kinds, TimesChanged)
	}
	if !sameSeats {
		kinds = append(kinds, SeatsChanged)
	}
	if sameStops && !sameFares(before, was, after, is) {
		kinds = append(kinds, FaresChanged)
	}
	if was.Source != is.Source {
		kinds = append(kinds, RunMoved)
	}
	return kinds
}

// sameFares compares the fares from the first stop to each later one, in the classes that both trips have.
// The trips must have the same stops.
func sameFares(before *timetable.Timetable, was *timetable.Trip, after *timetable.Timetable, is *timetable.Trip) bool {
	for oldClass, seats := range was.Consist.Classes {
		newClass, shared := is.Consist.Class(seats.Name)
		for to := 2; shared && to <= len(is.Calls); to++ {
			oldFare, hadFare := before.Fare(was, rail.Class(oldClass), 1, rail.Stop(to))
			newFare, hasFare := after.Fare(is, newClass, 1, rail.Stop(to))
			if oldFare != newFare || hadFare != hasFare {
				return false
			}
		}
	}
	return true
}
