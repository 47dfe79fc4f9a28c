package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// The caches start afresh at these sizes, so that --follow can run for months.
const maxCatalogs, maxRunTexts = 8, 500_000

var opNames = [...]string{
	cdc.InsertTicket: "insert", cdc.UpdateTicket: "update", cdc.DeleteTicket: "delete", cdc.TruncateTickets: "truncate",
	cdc.PutRun: "put_run", cdc.DeleteRun: "delete_run", cdc.TruncateRuns: "truncate_runs", cdc.SetEdition: "timetable",
}

// lineWriter prints changes as JSON Lines. It appends by hand, as a journal holds many millions.
type lineWriter struct {
	ctx     context.Context
	cluster *source.Cluster
	only    changeFilter
	out     *bufio.Writer

	catalogs map[rail.Version]*importer.Catalog
	runs     map[runVersion]*runText
	head     []byte // what the lines of the current transaction begin with
	change   cdc.Change
	// failed is the first error. What follows it in the transaction is passed over.
	failed error
}

type runVersion struct {
	run     rail.RunID
	version rail.Version
}

// runText is a run as JSON. It has no classes or stations if no stored timetable knows it.
type runText struct {
	admitted          bool
	fields            string
	consist           *timetable.Consist
	seats             int
	classes, stations []string
}

func newLineWriter(ctx context.Context, cluster *source.Cluster, only changeFilter, out io.Writer) *lineWriter {
	return &lineWriter{
		ctx: ctx, cluster: cluster, only: only, out: bufio.NewWriterSize(out, 64<<10),
		catalogs: map[rail.Version]*importer.Catalog{}, runs: map[runVersion]*runText{},
	}
}

func (w *lineWriter) write(t *cdc.Transaction) error {
	w.head = w.head[:0]
	if t.GapFrom.Time != 0 {
		w.end(append(w.begin(t, "gap"), `,"since":"`+cdc.Stamp(t.GapFrom)+`"`...))
	}
	err := t.Changes.Each(&w.change, func(c *cdc.Change) {
		if w.failed == nil {
			w.line(t, c)
		}
	})
	return cmp.Or(err, w.failed)
}

func (w *lineWriter) begin(t *cdc.Transaction, op string) []byte {
	if len(w.head) == 0 {
		w.head = append(w.head, `{"position":"`...)
		w.head = rail.AppendToken(w.head, len(w.head), t.Source, t.At)
		w.head = append(append(w.head, `","commit_time":"`...), cdc.Stamp(t.At)...)
		w.head = append(appendNumber(w.head, `","source":`, t.Source+1), `,"op":"`...)
	}
	return append(append(append(w.out.AvailableBuffer(), w.head...), op...), '"')
}

func (w *lineWriter) end(line []byte) {
	if w.failed == nil {
		_, w.failed = w.out.Write(append(line, "}\n"...))
	}
}

func (w *lineWriter) line(t *cdc.Transaction, c *cdc.Change) {
	op := opNames[c.Op]
	switch c.Op {
	case cdc.InsertTicket, cdc.UpdateTicket, cdc.DeleteTicket:
		if w.admits(c.Before.Run, c.Before.Document, t.Was) || w.admits(c.After.Run, c.After.Document, t.Version) {
			b := w.appendTicket(append(w.begin(t, op), `,"before":`...), &c.Before, t.Was)
			w.end(w.appendTicket(append(b, `,"after":`...), &c.After, t.Version))
		}
	case cdc.PutRun:
		status := "open"
		if c.Run.Cancelled {
			status = "cancelled"
		}
		if w.admits(c.Run.ID, rail.DocumentHash{}, t.Version) {
			w.end(fmt.Appendf(w.begin(t, op), `,"run":{%s,"status":"%s"}`, w.run(c.Run.ID, t.Version).fields, status))
		}
	case cdc.DeleteRun:
		if w.admits(c.Run.ID, rail.DocumentHash{}, t.Was) {
			w.end(fmt.Appendf(w.begin(t, op), `,"run":{%s}`, w.run(c.Run.ID, t.Was).fields))
		}
	case cdc.SetEdition:
		if w.only == (changeFilter{}) {
			w.end(fmt.Appendf(w.begin(t, op), `,"version":%d,"last_day":"%s"`, c.Edition.Version, c.Edition.LastDay))
		}
	default: // a truncation concerns whatever is asked for
		w.end(w.begin(t, op))
	}
}

func (w *lineWriter) admits(run rail.RunID, document rail.DocumentHash, v rail.Version) bool {
	return run != 0 && w.only.admits(run, document) && w.run(run, v).admitted
}

func appendNumber[N ~int | ~int64 | ~uint8 | ~uint16](b []byte, name string, n N) []byte {
	return strconv.AppendInt(append(b, name...), int64(n), 10)
}

func (w *lineWriter) appendTicket(b []byte, t *rail.Ticket, v rail.Version) []byte {
	if t.Run == 0 {
		return append(b, "null"...)
	}
	run := w.run(t.Run, v)
	b = appendNumber(appendNumber(b, `{"id":`, t.ID), `,"id_text":"`, t.ID)
	b = append(append(b, `",`...), run.fields...)
	if int(t.Seat) < run.seats {
		place := run.consist.Locate(t.Seat)
		b = append(append(b, `,"class":`...), run.classes[place.Class]...)
		b = appendNumber(appendNumber(b, `,"coach":`, place.Coach), `,"seat":`, place.Number)
	} else {
		b = appendNumber(b, `,"seat_index":`, t.Seat)
	}
	b = appendNumber(appendNumber(b, `,"from_stop":`, t.From), `,"to_stop":`, t.To)
	if 1 <= t.From && t.From < t.To && int(t.To) <= len(run.stations) {
		b = append(append(b, `,"from":`...), run.stations[t.From-1]...)
		b = append(append(b, `,"to":`...), run.stations[t.To-1]...)
	}
	b = append(append(b, `,"status":"`...), t.Status.String()...)
	if t.Document == (rail.DocumentHash{}) {
		return append(b, `","document":null}`...)
	}
	return append(hex.AppendEncode(append(b, `","document":"`...), t.Document[:]), `"}`...)
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func (w *lineWriter) run(id rail.RunID, v rail.Version) *runText {
	if text := w.runs[runVersion{id, v}]; text != nil {
		return text
	}
	tt, trip, err := w.resolve(id, v)
	w.failed = cmp.Or(w.failed, err)
	text := &runText{admitted: w.only.admitsTrip(trip), fields: fmt.Sprintf(`"run_id":%d,"service_date":"%s"`, id, id.Date())}
	if trip != nil {
		text.fields = fmt.Sprintf(`"trip_id":%s,"train":%s,"service_date":"%s"`, jsonString(trip.ID), jsonString(trip.Train), id.Date())
		text.consist = trip.Consist
		for _, class := range trip.Consist.Classes {
			text.classes, text.seats = append(text.classes, jsonString(class.Name)), text.seats+class.Seats
		}
		for _, call := range trip.Calls {
			text.stations = append(text.stations, jsonString(tt.Stations[call.Station].ID))
		}
	}
	if len(w.runs) >= maxRunTexts {
		clear(w.runs)
	}
	w.runs[runVersion{id, v}] = text
	return text
}

// resolve finds a run in a version or, if its day was over by then, in the one that sold it.
func (w *lineWriter) resolve(id rail.RunID, v rail.Version) (*timetable.Timetable, *timetable.Trip, error) {
	catalog, err := w.catalog(v)
	if catalog == nil {
		return nil, nil, err
	}
	trip, ok := catalog.Timetable.Run(id)
	if first := catalog.Window.First; ok && catalog.Timetable.Opens(trip, id.Date(), first, first+1<<16) {
		return catalog.Timetable, trip, nil
	}
	if v, err = importer.New(w.cluster).VersionFor(w.ctx, id.Date(), v); err != nil {
		return nil, nil, err
	}
	if catalog, err = w.catalog(v); catalog == nil {
		return nil, nil, err
	}
	trip, _ = catalog.Timetable.Run(id)
	return catalog.Timetable, trip, nil
}

// catalog returns nil for the time before the first import.
func (w *lineWriter) catalog(v rail.Version) (*importer.Catalog, error) {
	if catalog := w.catalogs[v]; catalog != nil {
		return catalog, nil
	}
	catalog, err := importer.New(w.cluster).CatalogAt(w.ctx, v)
	if errors.Is(err, importer.ErrNoTimetable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if len(w.catalogs) >= maxCatalogs {
		clear(w.catalogs)
	}
	w.catalogs[v] = catalog
	return catalog, nil
}
