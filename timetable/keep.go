package timetable

import (
	"fmt"
	"maps"
	"slices"
)

// Keep returns the timetable with the given runs as they were in old: their calls, times, consist
// and source. On those dates a kept trip stands in for the new trip of that id. Both timetables
// must already have their lasting trip numbers.
func (t *Timetable) Keep(old *Timetable, runs []RunID) (*Timetable, error) {
	kept, ceded := map[TripIndex][]Date{}, map[TripIndex][]Date{}
	for _, run := range slices.Compact(slices.Sorted(slices.Values(runs))) {
		was := old.tripOf(run)
		if was == noTrip {
			return nil, fmt.Errorf("cannot keep trip number %d on %s: the old timetable has no such run", run.TripNo(), run.Date())
		}
		id, no := old.Trips[was].ID, run.TripNo()
		taken := int(no) < len(t.byNo) && t.byNo[no] != noTrip
		if newNo, listed := t.byID[id]; listed && newNo != no || !listed && taken {
			return nil, fmt.Errorf("cannot keep trip %q: the two timetables number their trips differently", id)
		}
		kept[was] = append(kept[was], run.Date())
		if now := t.tripOf(run); now != noTrip {
			ceded[now] = append(ceded[now], run.Date())
		}
	}

	next := t.draft()
	for _, i := range slices.Sorted(maps.Keys(ceded)) {
		next.Trips[i].days = next.addCalendar(t.calendars[t.Trips[i].days].flipped(ceded[i]))
	}
	stations := make(map[string]StationIndex, len(t.Stations))
	for i := range t.Stations {
		stations[t.Stations[i].ID] = StationIndex(i)
	}
	for _, i := range slices.Sorted(maps.Keys(kept)) {
		trip := old.Trips[i]
		trip.Kept = true
		trip.days = next.addCalendar(calendar{Flips: kept[i]})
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

func (t *Timetable) addCalendar(c calendar) calendarIndex {
	t.calendars = append(t.calendars, c)
	return calendarIndex(len(t.calendars) - 1)
}

// adopt finds a station of old by its id, and adds it with its parent if it is gone.
func (t *Timetable) adopt(old *Timetable, s StationIndex, byID map[string]StationIndex) StationIndex {
	station := old.Stations[s]
	if known, ok := byID[station.ID]; ok {
		return known
	}
	if station.Parent != noStation {
		station.Parent = t.adopt(old, station.Parent, byID)
		if grandparent := t.Stations[station.Parent].Parent; grandparent != noStation {
			station.Parent = grandparent
		}
	}
	byID[station.ID] = StationIndex(len(t.Stations))
	t.Stations = append(t.Stations, station)
	return byID[station.ID]
}
