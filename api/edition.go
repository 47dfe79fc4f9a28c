package api

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// edition is a timetable with its static text already in JSON, so that a row is mostly copying.
type edition struct {
	*compute.Railway
	window   importer.Window
	trips    []tripText // by TripIndex
	long     []string   // texts that do not fit a tripText
	stations []stationText
	consists []consistText
	// classLists is the JSON array of every consist's class names.
	classLists []byte
	classNames []string
}

// tripText is `G5","train":"G5` in half a cache line, or an index into edition.long.
type tripText struct {
	text     [22]byte
	size     uint8 // 0 for a long one
	rationed bool
	idSize   uint16 // of the trip_id, which comes first
	consist  uint16
	long     uint32
}

type stationText struct{ id, name string }

type consistText struct {
	*timetable.Consist
	names  []string        // by Class
	keys   []string        // `,"first":`
	labels func() []string // by Seat
}

// escaped returns text as it stands between the quotes of a JSON string.
func escaped(text string) string {
	quoted := mustJSON(text)
	return string(quoted[1 : len(quoted)-1])
}

func newEdition(railway *compute.Railway, window importer.Window) *edition {
	e := &edition{Railway: railway, window: window, trips: make([]tripText, len(railway.Trips))}
	for _, station := range railway.Stations {
		e.stations = append(e.stations, stationText{escaped(station.ID), escaped(station.Name)})
	}
	consists, classes := map[*timetable.Consist]uint16{}, map[string]bool{}
	lists := [][]string{}
	for i := range railway.Trips {
		trip, t := &railway.Trips[i], &e.trips[i]
		if _, seen := consists[trip.Consist]; !seen {
			consists[trip.Consist] = uint16(len(e.consists))
			c := consistText{Consist: trip.Consist, labels: sync.OnceValue(func() []string { return labelsOf(trip.Consist) })}
			var list []string
			for _, class := range trip.Consist.Classes {
				classes[class.Name], list = true, append(list, class.Name)
				c.names, c.keys = append(c.names, escaped(class.Name)), append(c.keys, `,"`+escaped(class.Name)+`":`)
			}
			e.consists, lists = append(e.consists, c), append(lists, list)
		}
		id := escaped(trip.ID)
		text := id + `","train":"` + escaped(trip.Train)
		t.consist, t.idSize, t.rationed = consists[trip.Consist], uint16(len(id)), trip.Rationed()
		if len(text) <= len(t.text) {
			t.size = uint8(copy(t.text[:], text))
		} else {
			t.long, e.long = uint32(len(e.long)), append(e.long, text)
		}
	}
	e.classLists, e.classNames = mustJSON(lists), slices.Sorted(maps.Keys(classes))
	return e
}

func labelsOf(c *timetable.Consist) (labels []string) {
	for _, class := range c.Classes {
		for i := range class.Seats {
			labels = append(labels, escaped(c.Label(class.First+rail.Seat(i))))
		}
	}
	return labels
}

// warm loads the rides' trips together, where rendering would wait for one cache miss after another.
//
//go:noinline
func (e *edition) warm(rides []timetable.Ride) (sum uint8) {
	for i := range rides {
		sum += e.trips[rides[i].Trip].size
	}
	return sum
}

// appendTrip writes a trip's id and, unless idOnly, its train.
func (e *edition) appendTrip(b []byte, t *tripText, idOnly bool) []byte {
	switch {
	case t.size > 0 && idOnly:
		return append(b, t.text[:t.idSize]...)
	case t.size > 0:
		return append(b, t.text[:t.size]...)
	case idOnly:
		return append(b, e.long[t.long][:t.idSize]...)
	}
	return append(b, e.long[t.long]...)
}

func (e *edition) checkClass(name string) error {
	if name == "" || slices.ContainsFunc(e.classNames, func(known string) bool { return strings.EqualFold(known, name) }) {
		return nil
	}
	p := badRequest("no train has that class; the classes are " + strings.Join(e.classNames, ", "))
	p.Candidates = e.classNames
	return p
}
