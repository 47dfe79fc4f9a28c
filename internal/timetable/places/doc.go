// Package places turns the names that people type into stations and cities.
//
// A [Place] is a set of stations at one of three levels: a single stop, a parent station with its platforms,
// or a city of the plan. [New] builds the [Gazetteer] of a timetable. [Gazetteer.Place] then resolves a whole
// name to exactly one place, and [Gazetteer.Search] suggests places for the start of one.
//
//   - station.go and place.go have the types, and lookup.go resolves a name.
//   - gazetteer.go collects every spelling of each place, and pinyin.go adds those of Chinese names.
//   - search.go is the prefix search.
package places
