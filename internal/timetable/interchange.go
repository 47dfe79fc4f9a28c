package timetable

import "slices"

// Interchange reports whether a passenger may be able to get from one stop to another without passing
// a gate: they are the same stop, are platforms of one station, or are joined by transfers.txt.
func (t *Timetable) Interchange(from, to StationIndex) bool {
	if from == to {
		return true
	}
	if parent := t.Stations[from].Parent; parent != noStation && parent == t.Stations[to].Parent {
		return true
	}
	return slices.ContainsFunc(t.changeRules().from[from], func(rule changeRule) bool {
		return rule.other == to && rule.time != noChange
	})
}
