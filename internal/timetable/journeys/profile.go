package journeys

import (
	"math"
	"slices"

	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// moment counts seconds from the UTC midnight of a search's date.
type moment int32

// never is later than any moment, and small enough that adding a trip's times does not overflow.
const never moment = math.MaxInt32 / 4

// label is a way to reach a station from the origin, or the destination from a station.
type label struct {
	// From the origin, at is when one is ready to board. Toward the destination it is the latest
	// arrival that makes the change, negated, so that lower is better in both.
	at   moment
	ride int32 // in search.ends
}

// profile holds a station's labels that no other beats. Their rides get worse (earlier departures
// from the origin, later arrivals at the destination) as their times get better.
type profile struct {
	labels       []label
	lowest       moment // the last label's time
	beforeChange moment // the best time at this station itself, before any change
	quickest     moment // the least time between the station and the search's end
}

// best returns the best ride among the labels whose time is at most the given one.
func (p *profile) best(at moment) (ride int32, ok bool) {
	if p.lowest > at {
		return 0, false
	}
	low, high := 0, len(p.labels)-1
	for low < high {
		if middle := (low + high) / 2; p.labels[middle].at <= at {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return p.labels[low].ride, true
}

func resetProfiles(profiles []profile, stations int) []profile {
	profiles = slices.Grow(profiles[:0], stations)[:stations]
	for i := range profiles {
		profiles[i] = profile{profiles[i].labels[:0], never, never, never}
	}
	return profiles
}

// addLabels adds a ride's label to every station that one can change to, or from. Rides must come
// best first; far is the time at the ride's other end, with the label's sign.
func (s *search) addLabels(profiles []profile, rules []timetable.ChangeRule, station timetable.StationIndex, l label, far moment) {
	if l.at >= profiles[station].beforeChange {
		return
	}
	profiles[station].beforeChange = l.at
	add := func(other timetable.StationIndex, change moment) {
		p := &profiles[other]
		at := l.at + change
		if at < p.lowest && !s.isEnd[other] {
			p.labels = append(p.labels, label{at, l.ride})
			p.lowest = at
			p.quickest = min(p.quickest, at-far)
		}
	}
	for _, rule := range rules {
		if rule.Time == timetable.UsualChange {
			add(rule.Other, s.stationChange)
		} else if rule.Time != timetable.NoChange {
			add(rule.Other, moment(rule.Time))
		}
	}
	// Where no rule says otherwise, one can change within the station and within its city.
	for _, place := range s.t.Places.Containing(station) {
		change := s.stationChange
		if place.Level == places.CityLevel {
			change = s.cityChange
		}
		for _, other := range place.Stations {
			if rules == nil || !slices.ContainsFunc(rules, func(r timetable.ChangeRule) bool { return r.Other == other }) {
				add(other, change)
			}
		}
	}
}
