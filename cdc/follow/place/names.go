package place

import (
	"slices"
	"strings"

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
	byID     map[string][]*timetable.Trip
	byNumber map[string][]*timetable.Trip // folded; K551/K554 is also under each of its numbers
	seen     memo[[]*timetable.Trip]
}

func newTripIndex(t *timetable.Timetable) tripIndex {
	index := tripIndex{byID: map[string][]*timetable.Trip{}, byNumber: map[string][]*timetable.Trip{}}
	for i := range t.Trips {
		trip := &t.Trips[i]
		index.byID[trip.ID] = append(index.byID[trip.ID], trip)
		for _, number := range trainNumbers(trip.Train) {
			index.byNumber[number] = append(index.byNumber[number], trip)
		}
	}
	return index
}

// trainNumbers returns the folded numbers of a train, of which K551/K554 has two. K551/4 is short for the same.
func trainNumbers(train string) []string {
	numbers := strings.Split(strings.ReplaceAll(input.Fold(train), " ", ""), "/")
	first := numbers[0]
	hasLetter := strings.Trim(first, digits) != ""
	for i, number := range numbers {
		abbreviated := strings.Trim(number, digits) == "" && len(number) < len(first) && (hasLetter || len(number) <= 2)
		if abbreviated {
			numbers[i] = first[:len(first)-len(number)] + number
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

const digits = "0123456789"

func (x *tripIndex) find(r row, column Column) []*timetable.Trip {
	if column == TripID {
		return x.byID[string(r.text(TripID))]
	}
	trips, _ := x.seen.get(r.text(Train), x.called)
	return trips
}

// called returns the trips that have all of a train's numbers, or else those that have any, or else the trips
// with that id.
func (x *tripIndex) called(train string) ([]*timetable.Trip, bool) {
	numbers := trainNumbers(train)
	var withAll, withAny []*timetable.Trip
	matches := map[*timetable.Trip]int{}
	for _, number := range numbers {
		for _, trip := range x.byNumber[number] {
			matches[trip]++
			if matches[trip] == 1 {
				withAny = append(withAny, trip)
			}
			if matches[trip] == len(numbers) {
				withAll = append(withAll, trip)
			}
		}
	}
	for _, trips := range [][]*timetable.Trip{withAll, withAny, x.byID[train]} {
		if train != "" && len(trips) > 0 {
			return trips, true
		}
	}
	return nil, false
}

// closeness says how directly a text names a station. Lower is closer.
type closeness int

const (
	byExactID closeness = iota
	byIDOrCode
	byName
	byTranslation
	byOtherPlatform // the text names another platform of the same station
	notNamed
)

type stationMatch struct {
	station   timetable.StationIndex
	closeness closeness
}

// stationIndex finds every station that a text may mean. Unlike the gazetteer it does not choose among them,
// because the run's stops settle which of two namesakes is meant.
type stationIndex struct {
	stations  []timetable.Station
	byText    map[string][]stationMatch // folded
	platforms map[timetable.StationIndex][]timetable.StationIndex
	seen      memo[[]stationMatch]
}

func newStationIndex(t *timetable.Timetable) stationIndex {
	index := stationIndex{
		stations:  t.Stations,
		byText:    map[string][]stationMatch{},
		platforms: map[timetable.StationIndex][]timetable.StationIndex{},
	}
	for i, station := range t.Stations {
		s := timetable.StationIndex(i)
		add := func(text string, how closeness) {
			if folded := input.Fold(text); folded != "" {
				index.byText[folded] = append(index.byText[folded], stationMatch{s, how})
			}
		}
		add(station.ID, byIDOrCode)
		add(station.Code, byIDOrCode)
		add(station.Name, byName)
		for _, translation := range station.Translations {
			add(translation.Name, byTranslation)
		}
		if station.Parent >= 0 {
			index.platforms[station.Parent] = append(index.platforms[station.Parent], s)
		}
	}
	return index
}

func (x *stationIndex) find(text []byte) []stationMatch {
	matches, _ := x.seen.get(text, x.named)
	return matches
}

// named returns the stations that a text may mean, closest first.
func (x *stationIndex) named(text string) ([]stationMatch, bool) {
	folded := input.Fold(text)
	direct := x.byText[folded]
	if len(direct) == 0 {
		// Chinese tickets print 北京南站 for the station that timetables call 北京南.
		direct = slices.Concat(x.byText[strings.TrimSuffix(folded, "站")], x.byText[folded+"站"])
	}
	var matches []stationMatch
	for _, match := range direct {
		station := &x.stations[match.station]
		if station.ID == text {
			match.closeness = byExactID
		}
		matches = append(matches, match)
		for _, platform := range x.platforms[match.station] {
			matches = append(matches, stationMatch{platform, match.closeness})
		}
		for _, platform := range x.platforms[station.Parent] {
			matches = append(matches, stationMatch{platform, byOtherPlatform})
		}
	}
	slices.SortStableFunc(matches, func(a, b stationMatch) int { return int(a.closeness - b.closeness) })
	return matches, text != "" && len(matches) > 0
}
