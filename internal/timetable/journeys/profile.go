package journeys

import (
	"math"
	"slices"

	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// moment counts seconds from the UTC midnight of a search's date.
type moment int32

// never leaves room to add a trip's times without overflow.
const never moment = math.MaxInt32 / 4

// rank numbers the distinct first departures of a search, the latest first.
type rank int32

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
	labels   []label
	lowest   moment // the last label's time
	unspread moment // the best time at this station itself, before any change
	quickest moment // the least time between the station and the search's end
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

// spread adds a ride's label to every station that one can change to, or from. Rides must come
// best first; far is the time at the ride's other end, with the label's sign.
func (s *search) spread(profiles []profile, rules []timetable.ChangeRule, station timetable.StationIndex, l label, far moment) {
	if l.at >= profiles[station].unspread {
		return
	}
	profiles[station].unspread = l.at
	add := func(other timetable.StationIndex, change moment) {
		if p, at := &profiles[other], l.at+change; at < p.lowest && !s.isEnd[other] {
			p.labels, p.lowest, p.quickest = append(p.labels, label{at, l.ride}), at, min(p.quickest, at-far)
		}
	}
	for _, rule := range rules {
		if rule.Time == timetable.UsualChange {
			add(rule.Other, s.stationChange)
		} else if rule.Time != timetable.NoChange {
			add(rule.Other, moment(rule.Time))
		}
	}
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

// candidate is a journey by its rides: first and last in search.ends.
type candidate struct {
	rank        rank
	arrives     moment
	first, last int32
	middle      timetable.Ride // when there are three
}

// front is the best journeys so far. Rounds come in order of changes, so a round's journey counts
// only if it beats all that leave as late or later.
type front struct {
	bound []moment    // by rank: what such a journey must arrive before
	found []candidate // by rank, in this round; arrives is never where there is none
}

func newFront(bound []moment) front {
	return front{slices.Clone(bound), slices.Repeat([]candidate{{arrives: never}}, len(bound))}
}

func (f *front) offer(c candidate) {
	if c.arrives >= f.bound[c.rank] {
		return
	}
	f.found[c.rank] = c
	for r := int(c.rank); r < len(f.bound) && f.bound[r] > c.arrives; r++ {
		f.bound[r] = c.arrives
	}
}

// winners returns the round's journeys that no other beats.
func (f *front) winners() []candidate {
	var winners []candidate
	for r, c := range f.found {
		if c.arrives != never && (r == 0 || c.arrives < f.bound[r-1]) {
			winners = append(winners, c)
		}
	}
	return winners
}
