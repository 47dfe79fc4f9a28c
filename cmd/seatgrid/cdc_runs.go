package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// The caches start afresh at these sizes, so that --follow can run for months.
const (
	maxCatalogs = 8
	maxRunTexts = 500_000
)

// runTexts turns the journal's run ids into trip ids, classes and stations. The journal has only
// numbers, whose meaning is in the version of the timetable that was in force at the time.
type runTexts struct {
	timetables importer.Importer
	filter     changeFilter
	catalogs   map[rail.Version]*importer.Catalog
	texts      map[runVersion]*runText
}

type runVersion struct {
	run     rail.RunID
	version rail.Version
}

// runText is the parts of a run that lines repeat, already in JSON. If no stored timetable knows the
// run, it has only wanted and fields.
type runText struct {
	// wanted says that the run passes --train.
	wanted bool
	// fields names the run, as members of an object with no braces around them.
	fields  string
	consist *timetable.Consist
	seats   int
	// classes is by rail.Class and stations is in order of calling. Each is a quoted string.
	classes, stations []string
}

func newRunTexts(timetables importer.Importer, filter changeFilter) *runTexts {
	return &runTexts{
		timetables: timetables,
		filter:     filter,
		catalogs:   map[rail.Version]*importer.Catalog{},
		texts:      map[runVersion]*runText{},
	}
}

// get returns a run's text under a version of the timetable.
func (r *runTexts) get(ctx context.Context, id rail.RunID, v rail.Version) (*runText, error) {
	key := runVersion{id, v}
	if text := r.texts[key]; text != nil {
		return text, nil
	}
	tt, trip, err := r.findTrip(ctx, id, v)
	if err != nil {
		return nil, err
	}
	text := newRunText(id, tt, trip)
	text.wanted = r.filter.matchesTrip(trip)
	if len(r.texts) >= maxRunTexts {
		clear(r.texts)
	}
	r.texts[key] = text
	return text, nil
}

func newRunText(id rail.RunID, tt *timetable.Timetable, trip *timetable.Trip) *runText {
	if trip == nil {
		return &runText{fields: fmt.Sprintf(`"run_id":%d,"service_date":"%s"`, id, id.Date())}
	}
	text := &runText{
		fields:  fmt.Sprintf(`"trip_id":%s,"train":%s,"service_date":"%s"`, jsonString(trip.ID), jsonString(trip.Train), id.Date()),
		consist: trip.Consist,
	}
	for _, class := range trip.Consist.Classes {
		text.classes = append(text.classes, jsonString(class.Name))
		text.seats += class.Seats
	}
	for _, call := range trip.Calls {
		text.stations = append(text.stations, jsonString(tt.Stations[call.Station].ID))
	}
	return text
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

// findTrip finds a run in a version or, if its day was over by then, in the version that sold it.
// The trip is nil if neither has it.
func (r *runTexts) findTrip(ctx context.Context, id rail.RunID, v rail.Version) (*timetable.Timetable, *timetable.Trip, error) {
	catalog, err := r.catalog(ctx, v)
	if catalog == nil {
		return nil, nil, err
	}
	// Only the window's start matters here, so its end is put past every day that a RunID can name.
	first := catalog.Window.First
	trip, ok := catalog.Timetable.Run(id)
	if ok && catalog.Timetable.Opens(trip, id.Date(), first, first+1<<16) {
		return catalog.Timetable, trip, nil
	}
	earlier, err := r.timetables.VersionFor(ctx, id.Date(), v)
	if err != nil {
		return nil, nil, err
	}
	catalog, err = r.catalog(ctx, earlier)
	if catalog == nil {
		return nil, nil, err
	}
	trip, _ = catalog.Timetable.Run(id)
	return catalog.Timetable, trip, nil
}

// catalog returns nil, and no error, for the time before the first import.
func (r *runTexts) catalog(ctx context.Context, v rail.Version) (*importer.Catalog, error) {
	if catalog := r.catalogs[v]; catalog != nil {
		return catalog, nil
	}
	catalog, err := r.timetables.CatalogAt(ctx, v)
	if errors.Is(err, importer.ErrNoTimetable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(r.catalogs) >= maxCatalogs {
		clear(r.catalogs)
	}
	r.catalogs[v] = catalog
	return catalog, nil
}
