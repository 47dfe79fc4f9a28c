package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
)

var opNames = [...]string{
	cdc.InsertTicket: "insert", cdc.UpdateTicket: "update", cdc.DeleteTicket: "delete", cdc.TruncateTickets: "truncate",
	cdc.PutRun: "put_run", cdc.DeleteRun: "delete_run", cdc.TruncateRuns: "truncate_runs", cdc.SetEdition: "timetable",
	cdc.SetDisruption: "disruption", cdc.ReviseRuns: "",
}

// lineWriter prints changes as JSON Lines. It appends by hand, because a journal holds many millions.
type lineWriter struct {
	runs   *runTexts
	filter changeFilter
	out    *bufio.Writer
	// prefix is what each line of the current transaction begins with. It is empty until the first line.
	prefix []byte
	// change is reused for every change that is decoded.
	change cdc.Change
}

func newLineWriter(timetables importer.Importer, filter changeFilter, out io.Writer) *lineWriter {
	return &lineWriter{runs: newRunTexts(timetables, filter), filter: filter, out: bufio.NewWriterSize(out, 64<<10)}
}

// write prints a line for each change of a transaction that passes the filter.
func (w *lineWriter) write(ctx context.Context, t *cdc.Transaction) error {
	w.prefix = w.prefix[:0]
	if t.GapFrom.Time != 0 {
		if err := w.end(fmt.Appendf(w.begin(t, "gap"), `,"since":"%s"`, cdc.Stamp(t.GapFrom))); err != nil {
			return err
		}
	}
	// Each cannot be stopped, so the changes after a failure are passed over.
	var failed error
	err := t.Changes.Each(&w.change, func(c *cdc.Change) {
		if failed == nil {
			failed = w.writeChange(ctx, t, c)
		}
	})
	if err != nil {
		return err
	}
	return failed
}

// begin opens a line in the output's spare buffer, and end prints it.
func (w *lineWriter) begin(t *cdc.Transaction, op string) []byte {
	if len(w.prefix) == 0 {
		w.prefix = append(w.prefix, `{"position":"`...)
		w.prefix = rail.AppendToken(w.prefix, len(w.prefix), t.Source, t.At)
		w.prefix = append(w.prefix, `","commit_time":"`...)
		w.prefix = append(w.prefix, cdc.Stamp(t.At)...)
		w.prefix = appendNumber(w.prefix, `","source":`, t.Source.Ordinal())
		w.prefix = append(w.prefix, `,"op":"`...)
	}
	line := append(w.out.AvailableBuffer(), w.prefix...)
	line = append(line, op...)
	return append(line, '"')
}

func (w *lineWriter) end(line []byte) error {
	_, err := w.out.Write(append(line, "}\n"...))
	return err
}

// writeChange reads what a change replaced under the timetable before the transaction, t.Was, and what
// it wrote under the one after it, t.Version.
func (w *lineWriter) writeChange(ctx context.Context, t *cdc.Transaction, c *cdc.Change) error {
	if c.Op == cdc.PutFollowed || c.Op == cdc.DeleteFollowed {
		return nil // a followed database's progress, which changes no ticket
	}
	op := opNames[c.Op]
	switch c.Op {
	case cdc.InsertTicket, cdc.UpdateTicket, cdc.DeleteTicket:
		return w.writeTicket(ctx, t, c)
	case cdc.PutRun, cdc.DeleteRun:
		return w.writeRun(ctx, t, c)
	case cdc.SetDisruption:
		return w.writeDisruption(ctx, t, c)
	case cdc.ReviseRuns: // the line of the run itself says it all
		return nil
	case cdc.SetEdition:
		if w.filter != (changeFilter{}) {
			return nil
		}
		return w.end(fmt.Appendf(w.begin(t, op), `,"version":%d,"last_day":"%s"`, c.Edition.Version, c.Edition.LastDay))
	default: // a truncation concerns every train, date and passenger
		return w.end(w.begin(t, op))
	}
}

// writeTicket prints both sides of a change if either passes the filter.
func (w *lineWriter) writeTicket(ctx context.Context, t *cdc.Transaction, c *cdc.Change) error {
	beforeMatches := w.filter.matches(c.Before.Run, c.Before.Document)
	afterMatches := w.filter.matches(c.After.Run, c.After.Document)
	if !beforeMatches && !afterMatches {
		return nil
	}
	before, err := w.runOf(ctx, &c.Before, t.Was)
	if err != nil {
		return err
	}
	after, err := w.runOf(ctx, &c.After, t.Version)
	if err != nil {
		return err
	}
	wanted := (beforeMatches && before.wanted) || (afterMatches && after.wanted)
	if !wanted {
		return nil
	}
	line := w.begin(t, opNames[c.Op])
	line = appendTicket(append(line, `,"before":`...), &c.Before, before)
	line = appendTicket(append(line, `,"after":`...), &c.After, after)
	return w.end(line)
}

// runOf returns nil for the side that an insert or a delete lacks.
func (w *lineWriter) runOf(ctx context.Context, t *rail.Ticket, v rail.Version) (*runText, error) {
	if t.Run == 0 {
		return nil, nil
	}
	return w.runs.get(ctx, t.Run, v)
}

func (w *lineWriter) writeRun(ctx context.Context, t *cdc.Transaction, c *cdc.Change) error {
	if !w.filter.matches(c.Run.ID, rail.DocumentHash{}) {
		return nil
	}
	version, status := t.Version, `,"status":"open"`
	switch {
	case c.Op == cdc.DeleteRun:
		version, status = t.Was, ""
	case c.Run.Cancelled:
		status = `,"status":"cancelled"`
	}
	run, err := w.runs.get(ctx, c.Run.ID, version)
	if err != nil || !run.wanted {
		return err
	}
	return w.end(fmt.Appendf(w.begin(t, opNames[c.Op]), `,"run":{%s%s}`, run.fields, status))
}

// appendNumber adds a number after some text, which is usually its field's name.
func appendNumber[N ~int | ~int64 | ~uint8 | ~uint16](b []byte, name string, n N) []byte {
	return strconv.AppendInt(append(b, name...), int64(n), 10)
}

// appendTicket writes one side of a change. A seat or a stop that the run lacks is given as a bare number.
func appendTicket(b []byte, t *rail.Ticket, run *runText) []byte {
	if run == nil {
		return append(b, "null"...)
	}
	b = appendNumber(b, `{"id":`, t.ID)
	b = appendNumber(b, `,"id_text":"`, t.ID)
	b = append(append(b, `",`...), run.fields...)
	if int(t.Seat) < run.seats {
		place := run.consist.Locate(t.Seat)
		b = append(append(b, `,"class":`...), run.classes[place.Class]...)
		b = place.AppendJSON(append(b, ','))
	} else {
		b = appendNumber(b, `,"seat_index":`, t.Seat)
	}
	b = appendNumber(b, `,"from_stop":`, t.From)
	b = appendNumber(b, `,"to_stop":`, t.To)
	if 1 <= t.From && t.From < t.To && int(t.To) <= len(run.stations) {
		b = append(append(b, `,"from":`...), run.stations[t.From-1]...)
		b = append(append(b, `,"to":`...), run.stations[t.To-1]...)
	}
	b = append(append(b, `,"status":"`...), t.Status.String()...)
	if t.Document == (rail.DocumentHash{}) {
		return append(b, `","document":null}`...)
	}
	b = hex.AppendEncode(append(b, `","document":"`...), t.Document[:])
	return append(b, `"}`...)
}
