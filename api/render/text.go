package render

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Text is a timetable's names, already escaped for JSON.
type Text struct {
	timetable *timetable.Timetable
	trips     []tripText    // by TripIndex
	longTrips []string      // the texts that do not fit in a tripText
	stations  []stationText // by StationIndex
	places    []string      // JSON objects, by the place's No
	consists  []consistText
	// classLists is a JSON array with the class names of each of consists.
	classLists []byte
	classNames []string
}

// tripText is what a row needs of a trip, in half a cache line. The text is the trip's id and its
// train as they stand in a row, such as `G5","train":"G5`, and then its mode and times if it has them.
type tripText struct {
	inline [22]byte
	// size is how much of inline is used. It is zero if the text is in Text.longTrips.
	size uint8
	// rationed says that the trip's seats may be held back until its sale opens.
	rationed bool
	// idSize is the length of the id, with which the text starts.
	idSize    uint16
	consist   uint16 // an index into Text.consists
	longIndex uint32 // an index into Text.longTrips
}

type stationText struct{ id, name string }

// consistText is the text of a consist, which is a train's classes and seats.
type consistText struct {
	*timetable.Consist
	names []string // by Class
	keys  []string // by Class, such as `,"first":`
	// labels returns the seats' labels, by Seat. Only tickets need them, so they are made on first use.
	labels func() []string
}

// NewText prepares the text of a timetable.
func NewText(tt *timetable.Timetable) Text {
	t := Text{timetable: tt, trips: make([]tripText, len(tt.Trips))}
	for _, station := range tt.Stations {
		t.stations = append(t.stations, stationText{id: escape(station.ID), name: escape(station.Name)})
	}
	consistIndex := map[*timetable.Consist]uint16{}
	for i := range tt.Trips {
		trip := &tt.Trips[i]
		if _, seen := consistIndex[trip.Consist]; !seen {
			consistIndex[trip.Consist] = uint16(len(t.consists))
			t.consists = append(t.consists, newConsistText(trip.Consist))
		}
		t.trips[i] = t.newTripText(trip, consistIndex[trip.Consist])
	}
	t.listClasses()
	t.places = placeTexts(tt)
	return t
}

func (t *Text) newTripText(trip *timetable.Trip, consist uint16) tripText {
	id := escape(trip.ID)
	text := id + `","train":"` + escape(trip.Train)
	if mode := string(trip.Service.Mode); mode != "" {
		text += `","mode":"` + escape(mode)
	}
	if times := Times(trip); times != "" {
		text += `","times":"` + times
	}
	result := tripText{consist: consist, idSize: uint16(len(id)), rationed: trip.Rationed()}
	if len(text) <= len(result.inline) {
		result.size = uint8(copy(result.inline[:], text))
	} else {
		result.longIndex = uint32(len(t.longTrips))
		t.longTrips = append(t.longTrips, text)
	}
	return result
}

// Times returns the field "times" of a trip's rides, which is empty for a trip that has a timetable.
func Times(trip *timetable.Trip) string {
	if trip.Service.HeadwayOnly {
		return "estimated"
	}
	return ""
}

func newConsistText(consist *timetable.Consist) consistText {
	c := consistText{Consist: consist}
	for _, class := range consist.Classes {
		name := escape(class.Name)
		c.names = append(c.names, name)
		c.keys = append(c.keys, `,"`+name+`":`)
	}
	c.labels = sync.OnceValue(func() (labels []string) {
		for _, class := range consist.Classes {
			for i := range class.Seats {
				labels = append(labels, escape(consist.Label(class.First+rail.Seat(i))))
			}
		}
		return labels
	})
	return c
}

// listClasses sets classLists and classNames from consists.
func (t *Text) listClasses() {
	lists := make([][]string, len(t.consists))
	distinct := map[string]bool{}
	for i, consist := range t.consists {
		for _, class := range consist.Classes {
			lists[i] = append(lists[i], class.Name)
			distinct[class.Name] = true
		}
	}
	t.classLists, _ = json.Marshal(lists) // strings always encode
	t.classNames = slices.Sorted(maps.Keys(distinct))
}

// escape returns text as it stands between the quotes of a JSON string.
func escape(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

// ClassNames returns the name of every class that some train has, sorted and not escaped. The caller
// must not change the slice.
func (t *Text) ClassNames() []string { return t.classNames }

// ClassRange returns the classes of a ride's train, from first up to end, that a name selects. The
// empty name selects all, and a name that the train lacks selects none.
func (t *Text) ClassRange(ride *timetable.Ride, name string) (first, end rail.Class) {
	return t.consistOf(ride).classRange(name)
}

func (t *Text) consistOf(ride *timetable.Ride) *consistText {
	return &t.consists[t.trips[ride.Trip].consist]
}

func (c *consistText) classRange(name string) (first, end rail.Class) {
	if name == "" {
		return 0, rail.Class(len(c.names))
	}
	if class, ok := c.Class(name); ok {
		return class, class + 1
	}
	return 0, 0
}

// Prefetch brings the rides' trips into the CPU's cache. In this tight loop the loads overlap, whereas
// rendering would wait for one miss after another. The result means nothing: it and the directive
// only keep the compiler from dropping the loads.
//
//go:noinline
func (t *Text) Prefetch(rides []timetable.Ride) (sum uint8) {
	for i := range rides {
		sum += t.trips[rides[i].Trip].size
	}
	return sum
}

// appendTrip writes a trip's whole text.
func (t *Text) appendTrip(b []byte, trip *tripText) []byte {
	if trip.size > 0 {
		return append(b, trip.inline[:trip.size]...)
	}
	return append(b, t.longTrips[trip.longIndex]...)
}

func (t *Text) appendTripID(b []byte, trip *tripText) []byte {
	if trip.size > 0 {
		return append(b, trip.inline[:trip.idSize]...)
	}
	return append(b, t.longTrips[trip.longIndex][:trip.idSize]...)
}
