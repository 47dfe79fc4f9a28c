package gtfs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
	"github.com/seatgrid/seatgrid/internal/timetable/tz"
)

const maxTranslations = 200 // of one station

func (r *feedReader) readAgencies(t *table) {
	zone := t.column("agency_timezone")
	for t.next() {
		switch name := t.need(zone); {
		case r.Zone == "":
			if _, err := (tz.Set{}).Get(name); err != nil {
				t.fail("agency_timezone: %v", err)
				return
			}
			r.Zone = name
		case name != r.Zone:
			t.fail("agency_timezone is %s, but an earlier agency has %s; GTFS allows a feed one, and stop_timezone for the stations", name, r.Zone)
		}
	}
	if r.Zone == "" {
		t.FailAt(0, "there is no agency, so the feed has no time zone")
	}
}

func (r *feedReader) readStops(t *table) {
	id, code, name := t.column("stop_id"), t.column("stop_code"), t.column("stop_name")
	lat, lon, zone := t.column("stop_lat"), t.column("stop_lon"), t.column("stop_timezone")
	kind, parent := t.column("location_type"), t.column("parent_station")
	var parents []input.Word
	zones := tz.Set{}
	for t.next() {
		const stationKind, lastKind = 1, 4 // the kinds above a station are entrances and the like
		if t.number(kind, lastKind) > stationKind {
			define(t, id, r.stationIDs, places.NoStation)
			continue
		}
		station := places.Station{
			ID:   define(t, id, r.stationIDs, places.StationIndex(len(r.Stations))),
			Code: strings.Clone(t.text(code)), Parent: places.NoStation, Zone: r.Zone,
		}
		station.Name = cmp.Or(strings.Clone(t.text(name)), station.ID)
		if given := t.text(zone); given != "" {
			if _, err := zones.Get(given); err != nil {
				t.fail("stop_timezone: %v", err)
			}
			station.Zone = strings.Clone(given)
		}
		t.log.refuse(t.takeFault())
		y, hasLat := t.decimal(lat, 90)
		x, hasLon := t.decimal(lon, 180)
		if hasLat && hasLon {
			station.Lat, station.Lon = y, x
		}
		if t.rowFault != nil {
			t.skipValue("stop " + strconv.Quote(station.ID) + " has no position")
		}
		parents = append(parents, input.Word{Text: strings.Clone(t.text(parent)), Line: t.line()})
		r.Stations = append(r.Stations, station)
		if len(r.Stations) > maxStations {
			t.abort("a feed may have at most %d stations", maxStations)
		}
	}
	for i, parent := range parents {
		if parent.Text == "" {
			continue
		}
		p, ok := r.stationIDs[parent.Text]
		if !ok || p == places.NoStation {
			t.log.refuse(t.faultAt(parent.Line, "parent_station %q is not a station in stops.txt", rail.Clip(parent.Text)))
		} else if parents[p].Text != "" {
			t.log.refuse(t.faultAt(parent.Line, "parent_station %q has a parent itself, which GTFS does not allow", rail.Clip(parent.Text)))
		} else {
			// GTFS gives a platform its station's zone, whatever its own row says.
			r.Stations[i].Parent, r.Stations[i].Zone = p, r.Stations[p].Zone
			if platform := &r.Stations[i]; platform.Lat == 0 && platform.Lon == 0 {
				platform.Lat, platform.Lon = r.Stations[p].Lat, r.Stations[p].Lon
			}
		}
	}
}

func (r *feedReader) readTranslations(t *table) {
	table, field, record := t.column("table_name"), t.column("field_name"), t.column("record_id")
	// Feeds from before 2020 have trans_id and lang, and translate any text wherever it stands.
	value, language := max(t.column("field_value"), t.column("trans_id")), max(t.column("language"), t.column("lang"))
	text := t.column("translation")
	byName := map[string][]places.StationIndex{}
	for i, station := range r.Stations {
		byName[station.Name] = append(byName[station.Name], places.StationIndex(i))
	}
	var unknown []string
	for t.next() {
		isStopName := table < 0 || strings.EqualFold(t.text(table), "stops") && strings.EqualFold(t.text(field), "stop_name")
		if !isStopName || t.text(text) == "" {
			continue
		}
		stations := byName[t.text(value)]
		if id := t.text(record); id != "" {
			stations = nil
			if s, ok := r.stationIDs[id]; !ok {
				unknown = append(unknown, "line "+strconv.Itoa(t.line()))
			} else if s != places.NoStation {
				stations = []places.StationIndex{s}
			}
		}
		translation := places.Translation{Language: strings.Clone(t.text(language)), Name: strings.Clone(t.text(text))}
		for _, s := range stations {
			if known := &r.Stations[s].Translations; len(*known) == maxTranslations {
				t.abort("a station may have at most %d translations", maxTranslations)
			} else if !slices.Contains(*known, translation) {
				*known = append(*known, translation)
			}
		}
	}
	r.Notes = input.AppendNote(r.Notes, "rows of translations.txt skipped because stops.txt lacks their stop", unknown)
}
