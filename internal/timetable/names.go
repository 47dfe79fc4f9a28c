package timetable

import "github.com/seatgrid/seatgrid/internal/timetable/places"

// Place finds the city or station that a text names. Its error is a *places.Error.
func (t *Timetable) Place(text string) (*Place, error) { return t.Places.Place(text) }

// Station is like Place, but never returns a city.
func (t *Timetable) Station(text string) (*Place, error) { return t.Places.Station(text) }

// City returns the name of a station's city, or "" if it is in none.
func (t *Timetable) City(s StationIndex) string { return t.Places.City(s) }

// Search finds up to limit stations and cities by the start of a name.
func (t *Timetable) Search(q string, limit int) []places.Match { return t.Places.Search(q, limit) }
