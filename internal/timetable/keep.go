package timetable

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// keptTrip is a trip of the old timetable, under the names that it is kept by.
type keptTrip struct {
	was       TripIndex
	id, train string
	withdrawn bool
	// rules are those of the new plan. Days under different rules cannot share a trip.
	rules ruleChoice
}

// Keep returns the timetable with the given runs as they were in old: their calls, times, consist
// and source. A kept run stands in for the new run with its RunID, and takes that run's trip_id and
// public number. If there is none, it is withdrawn. The timetable must come from Succeed.
func (t *Timetable) Keep(old *Timetable, runs []rail.RunID) (*Timetable, error) {
	var order []keptTrip
	kept := map[keptTrip][]rail.Date{}   // the days of each kept trip
	ceded := map[TripIndex][]rail.Date{} // the days on which a kept trip replaces a trip of t
	finder := newRuleFinder(t.plan)
	for _, run := range slices.Compact(slices.Sorted(slices.Values(runs))) {
		was := old.tripOf(run)
		if was == noTrip {
			return nil, fmt.Errorf("cannot keep trip number %d on %s: the old timetable has no such run", run.TripNo(), run.Date())
		}
		k := keptTrip{was: was, id: old.Trips[was].ID, train: old.Trips[was].Train, withdrawn: true}
		if now := t.tripOf(run); now != noTrip {
			k = keptTrip{was: was, id: t.Trips[now].ID, train: t.Trips[now].Train}
			ceded[now] = append(ceded[now], run.Date())
		} else if _, _, reused := t.FindRun(k.id, run.Date()); reused {
			k.id = fmt.Sprintf("%s~%d", k.id, run.TripNo()) // the feed has given its id to another train
		}
		k.rules = finder.find(k.train, old.Trips[was].Service, run.Date())
		if kept[k] == nil {
			order = append(order, k)
		}
		kept[k] = append(kept[k], run.Date())
	}

	next := t.draft()
	for _, i := range slices.Sorted(maps.Keys(ceded)) {
		next.Trips[i].days = next.addCalendar(t.calendars[t.Trips[i].days].flipped(ceded[i]))
	}
	stations := make(map[string]StationIndex, len(t.Stations))
	for i := range t.Stations {
		stations[t.Stations[i].ID] = StationIndex(i)
	}
	for _, k := range order {
		trip := old.Trips[k.was]
		trip.ID, trip.Train = k.id, k.train
		trip.Kept = true
		trip.Withdrawn = k.withdrawn
		trip.variant = false
		trip.days = next.addCalendar(Calendar{Flips: kept[k]})
		trip.feedDays = trip.days
		trip.Calls = slices.Clone(trip.Calls)
		for j := range trip.Calls {
			trip.Calls[j].Station = next.adopt(old, trip.Calls[j].Station, stations)
		}
		next.Trips = append(next.Trips, trip)
	}
	if err := next.finish(); err != nil {
		return nil, err
	}
	return next, nil
}

func (t *Timetable) addCalendar(c Calendar) CalendarIndex {
	t.calendars = append(t.calendars, c)
	return CalendarIndex(len(t.calendars) - 1)
}

// adopt finds a station of old by its id, and adds it with its parent if it is gone.
func (t *Timetable) adopt(old *Timetable, s StationIndex, byID map[string]StationIndex) StationIndex {
	station := old.Stations[s]
	if known, ok := byID[station.ID]; ok {
		return known
	}
	if station.Parent != places.NoStation {
		station.Parent = t.adopt(old, station.Parent, byID)
		if grandparent := t.Stations[station.Parent].Parent; grandparent != places.NoStation {
			station.Parent = grandparent
		}
	}
	byID[station.ID] = StationIndex(len(t.Stations))
	t.Stations = append(t.Stations, station)
	return byID[station.ID]
}
