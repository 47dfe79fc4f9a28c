// Package places turns the names that people type into stations and cities.
//
// A [Place] is a set of stations at one of three levels: a single stop, a parent station with its platforms,
// or a city of the plan. [New] builds the [Gazetteer] of a timetable. [Gazetteer.Place] then resolves a whole
// name to exactly one place, and [Gazetteer.Search] suggests places for the start of one.
//
//   - station.go and place.go have the types, gazetteer.go builds them, and neighbours.go joins stops into stations.
//   - normalize.go reduces a text to its normal form, with the characters of traditional.go.
//   - spellings.go collects and ranks each place's spellings. pinyin.go and readings.go add those of Chinese names.
//   - lookup.go resolves a name, and search.go is the prefix search.
//   - first_rules.go reads the names in a plan that was stored under earlier rules.
package places
