package timetable

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Interchange reports whether a passenger may be able to get from one stop to another without passing
// a gate: they are the same stop, are platforms of one station, or are joined by transfers.txt.
func (t *Timetable) Interchange(from, to StationIndex) bool {
	if t.Places.WholeStation(from) == t.Places.WholeStation(to) {
		return true
	}
	if slices.Contains(t.ChangeRules().Trips.Linked[from], to) {
		return true
	}
	return slices.ContainsFunc(t.ChangeRules().From[from], func(rule ChangeRule) bool {
		return rule.Other == to && rule.Time != NoChange
	})
}

// ChangeRules is transfers.txt between stops, with parent stations replaced by their platforms.
type ChangeRules struct {
	From [][]ChangeRule // by the station where one alights
	To   [][]ChangeRule // by the station where one boards
	// Trips has the rows for single trips or routes, which override the others.
	Trips TripTransfers

	positions []spacePoint // by station
}

// ChangeRule is the rule for a change between one stop and another.
type ChangeRule struct {
	Other StationIndex
	Time  rail.Seconds // or UsualChange or NoChange
}

func (t *Timetable) newChangeRules() *ChangeRules {
	stationPlaces := t.Places.All() // by StationIndex
	// A rule for a platform overrides one for its station, so the broadest go first.
	broadness := func(r Transfer) int { return 2*int(stationPlaces[r.From].Level) + int(stationPlaces[r.To].Level) }
	rules := &ChangeRules{
		From: make([][]ChangeRule, len(t.Stations)), To: make([][]ChangeRule, len(t.Stations)),
		Trips: newTripTransfers(len(t.Stations)), positions: t.spacePoints(),
	}
	times := map[[2]StationIndex]rail.Seconds{}
	broadestFirst := func(a, b Transfer) int { return broadness(b) - broadness(a) }
	for _, rule := range slices.SortedStableFunc(slices.Values(t.feed.Transfers), broadestFirst) {
		for _, from := range stationPlaces[rule.From].Stations {
			for _, to := range stationPlaces[rule.To].Stations {
				if rule.FromTrips == (TripChoice{}) && rule.ToTrips == (TripChoice{}) {
					times[[2]StationIndex{from, to}] = rule.Time
				} else {
					rules.Trips.add(t, transferEnd{from, rule.FromTrips}, transferEnd{to, rule.ToTrips}, rule.Time)
				}
			}
		}
	}
	for pair, time := range times {
		rules.From[pair[0]] = append(rules.From[pair[0]], ChangeRule{pair[1], time})
		rules.To[pair[1]] = append(rules.To[pair[1]], ChangeRule{pair[0], time})
	}
	return rules
}

// ChangeRules returns the feed's rules for changing trains. They are indexed on first use.
func (t *Timetable) ChangeRules() *ChangeRules { return t.changeRules() }
