package places

import (
	"cmp"
	"slices"
)

// Place is a station, a parent station with its platforms, or a city. It belongs to the timetable
// that returned it.
type Place struct {
	Name     string
	Stations []StationIndex // in order
	ID       string         // text that Gazetteer.Place resolves to this very place

	No    No
	Level Level

	station  StationIndex // NoStation for a city
	pinyin   string
	initials string
	// description names the place in an error, in a form that Gazetteer.Place accepts.
	description string
}

// No numbers the places of a gazetteer from 1. It is 0 in a Place that a caller put together.
type No int32

// Level says how wide a place is. A station is in at most one place of each level.
type Level uint8

// The levels, from the narrowest.
const (
	StopLevel   Level = iota // a station without platforms, or one platform
	ParentLevel              // a station with its platforms, or stops of one name that stand together
	CityLevel
	Levels // how many there are
)

// Kind is "city" or "station".
func (p *Place) Kind() string {
	if p.Level == CityLevel {
		return "city"
	}
	return "station"
}

// Has reports whether a station is part of the place.
func (p *Place) Has(s StationIndex) bool { return slices.Contains(p.Stations, s) }

// City returns the name of a station's city, or "".
func (g *Gazetteer) City(s StationIndex) string {
	if city := g.At(s, CityLevel); city != nil {
		return city.Name
	}
	return ""
}

// At returns the place of a level that a station is part of, or nil.
func (g *Gazetteer) At(s StationIndex, level Level) *Place {
	for _, place := range g.placesOf[s] {
		if place.Level == level {
			return place
		}
	}
	return nil
}

// WholeStation returns the station that a stop is part of. A stop that stands alone is its own station.
func (g *Gazetteer) WholeStation(s StationIndex) *Place {
	return cmp.Or(g.At(s, ParentLevel), g.places[s])
}

// whole widens a stop to its station, and leaves any other place as it is.
func (g *Gazetteer) whole(place *Place) *Place {
	if place.Level == StopLevel {
		return g.WholeStation(place.station)
	}
	return place
}
