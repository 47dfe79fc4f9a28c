package places

import "slices"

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
}

// No numbers the places of a gazetteer from 1. It is 0 in a Place that a caller put together.
type No int32

// Level says how wide a place is. A station is in at most one place of each level.
type Level uint8

// The levels, from the narrowest.
const (
	StopLevel   Level = iota // a station without platforms, or one platform
	ParentLevel              // a station with its platforms
	CityLevel
	Levels // how many there are
)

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
