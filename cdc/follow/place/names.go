package place

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// maxMemo bounds a memo, which a column of timestamps could otherwise fill without end.
const maxMemo = 1 << 16

// memo remembers what each spelling was found to mean, so that a row costs no folding and no allocation.
// It keeps no text that means nothing, since that could be anything, even a passenger's name.
type memo[Meaning any] map[string]Meaning

func (m *memo[Meaning]) get(text []byte, find func(string) (Meaning, bool)) (Meaning, bool) {
	if meaning, known := (*m)[string(text)]; known {
		return meaning, true
	}
	meaning, found := find(string(text))
	if found {
		if *m == nil || len(*m) >= maxMemo {
			*m = memo[Meaning]{}
		}
		(*m)[string(text)] = meaning
	}
	return meaning, found
}

// tripIndex finds the trips that have an id or a public number, whatever days they run on.
type tripIndex struct {
	timetable *timetable.Timetable
	byID      map[string][]*timetable.Trip
	seen      memo[[]*timetable.Trip]
}

func newTripIndex(t *timetable.Timetable) tripIndex {
	index := tripIndex{timetable: t, byID: map[string][]*timetable.Trip{}}
	for i := range t.Trips {
		trip := &t.Trips[i]
		index.byID[trip.ID] = append(index.byID[trip.ID], trip)
	}
	return index
}

func (x *tripIndex) find(r row, column Column) []*timetable.Trip {
	if column == TripID {
		return x.byID[string(r.text(TripID))]
	}
	trips, _ := x.seen.get(r.text(Train), x.called)
	return trips
}

// called returns the trips that have a train's number, or else the trips with that id.
func (x *tripIndex) called(train string) ([]*timetable.Trip, bool) {
	var trips []*timetable.Trip
	for _, i := range x.timetable.TripsNumbered(train) {
		trips = append(trips, &x.timetable.Trips[i])
	}
	if trips == nil {
		trips = x.byID[train]
	}
	return trips, len(trips) > 0
}

// closeness says how directly a text names a station. Lower is closer.
type closeness int

const (
	byExactID closeness = iota
	byIDOrCode
	byName
	bySpelling      // the text is another spelling, a translation or the pinyin of a name of the whole station
	byOtherPlatform // the text names another platform of the same station
	notNamed
)

type stationMatch struct {
	station   timetable.StationIndex
	closeness closeness
}

// stationIndex finds every station that a text may mean. Unlike a query it does not choose among them,
// because the run's stops settle which of two namesakes is meant.
type stationIndex struct {
	timetable *timetable.Timetable
	byText    map[string][]stationMatch // ids, codes and names, folded
	seen      memo[[]stationMatch]
}

func newStationIndex(t *timetable.Timetable) stationIndex {
	index := stationIndex{timetable: t, byText: map[string][]stationMatch{}}
	for i, station := range t.Stations {
		add := func(text string, how closeness) {
			if folded := input.Fold(text); folded != "" {
				index.byText[folded] = append(index.byText[folded], stationMatch{timetable.StationIndex(i), how})
			}
		}
		add(station.ID, byIDOrCode)
		add(station.Code, byIDOrCode)
		add(station.Name, byName)
	}
	return index
}

func (x *stationIndex) find(text []byte) []stationMatch {
	matches, _ := x.seen.get(text, x.named)
	return matches
}

// named returns the stations that a text may mean, closest first.
func (x *stationIndex) named(text string) ([]stationMatch, bool) {
	var matches []stationMatch
	add := func(place *timetable.Place, how closeness) {
		for _, s := range place.Stations {
			matches = append(matches, stationMatch{s, how})
		}
	}
	gazetteer := x.timetable.Places
	for _, match := range x.byText[input.Fold(text)] {
		if x.timetable.Stations[match.station].ID == text {
			match.closeness = byExactID
		}
		add(gazetteer.All()[match.station], match.closeness)
		add(gazetteer.WholeStation(match.station), byOtherPlatform)
	}
	for _, station := range gazetteer.StationsSpelled(text) {
		add(station, bySpelling)
	}
	slices.SortStableFunc(matches, func(a, b stationMatch) int { return int(a.closeness - b.closeness) })
	return matches, text != "" && len(matches) > 0
}
