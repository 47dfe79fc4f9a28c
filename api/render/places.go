package render

import "github.com/seatgrid/seatgrid/internal/timetable"

// placeTexts returns each place as a JSON object, by its No.
func placeTexts(tt *timetable.Timetable) []string {
	texts := make([]string, len(tt.Places.All())+1)
	for _, place := range tt.Places.All() {
		texts[place.No] = `{"id":"` + escape(place.ID) + `","name":"` + escape(place.Name) + `","kind":"` + place.Kind() + `"}`
	}
	return texts
}

// AppendPlaces writes the member "places", which tells what a query's from and to were taken to mean.
func (t *Text) AppendPlaces(b []byte, from, to *timetable.Place) []byte {
	b = append(b, `,"places":{"from":`...)
	b = append(b, t.places[from.No]...)
	b = append(b, `,"to":`...)
	b = append(b, t.places[to.No]...)
	return append(b, '}')
}
