package journeys

import (
	"math"
	"slices"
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

// add keeps a label if its time beats all so far. far is the time at its ride's other end, with the label's sign.
func (p *profile) add(l label, far moment) {
	if l.at < p.lowest {
		p.labels = append(p.labels, l)
		p.lowest = l.at
		p.quickest = min(p.quickest, l.at-far)
	}
}
