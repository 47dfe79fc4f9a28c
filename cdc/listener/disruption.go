package listener

import (
	"bytes"
	"encoding/binary"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// The columns of runs. Those that make a rail.Run come first, and then those of its disruption.
var (
	runColumns        = []string{"id", "stops", "status", "class_seats"}
	disruptionColumns = []string{
		"delay_seconds", "skipped_stops", "closed_seats", "reinstated", "feed_delays", "feed_skipped", "feed_cancelled", "feed_expires",
	}
)

// readDisruption reads the disruption in a row of runs. A row from before the schema had those columns has none.
func readDisruption(row [][]byte) (rail.EncodedDisruption, error) {
	const postgresEpoch = 946684800 // 2000-01-01, from which Postgres counts microseconds
	if len(row) <= len(runColumns) {
		return nil, nil
	}
	values := row[len(runColumns):]
	isTrue := func(value []byte) bool { return len(value) == 1 && value[0] != 0 }
	var in integerReader
	d := rail.Disruption{
		Delays:     readArray[rail.Seconds](&in, values[0]),
		Skipped:    readArray[rail.Stop](&in, values[1]),
		Closed:     readArray[rail.Seat](&in, values[2]),
		Reinstated: isTrue(values[3]),
		Feed: rail.FeedReport{
			Delays:    rail.PairDelays(readArray[rail.Seconds](&in, values[4])),
			Skipped:   readArray[rail.Stop](&in, values[5]),
			Cancelled: isTrue(values[6]),
		},
	}
	d.AllStopsServed = len(values[1]) > 0 && len(d.Skipped) == 0 // an empty array, as opposed to null
	if len(values[7]) > 0 {
		d.Feed.Expires = rail.Instant(in.signed(values[7])/1e6 + postgresEpoch)
	}
	if in.wrongType {
		return nil, runs.unreadable()
	}
	return d.Encode(), nil
}

// readArray reads a one-dimensional array of integers: a header, then each element as a length and a value.
func readArray[T rail.Seconds | rail.Stop | rail.Seat](in *integerReader, array []byte) (list []T) {
	const headerBytes, lengthBytes = 20, 4
	for rest := array[min(headerBytes, len(array)):]; len(rest) >= lengthBytes; {
		size := max(int(int32(binary.BigEndian.Uint32(rest))), 0) // a null has the length -1
		rest = rest[lengthBytes:]
		size = min(size, len(rest))
		list = append(list, T(in.signed(rest[:size])))
		rest = rest[size:]
	}
	return list
}

// isCancelled reports whether a row of runs has that status. The row may be nil.
func isCancelled(row [][]byte) bool { return row != nil && string(row[runStatusColumn]) == "cancelled" }

// run turns a change to a row of runs into changes. An update of the id is a delete and an insert.
func (d *decoder) run(m *pgoutput.Message) error {
	switch {
	case m.Kind == pgoutput.Insert:
		return d.replaceRun(nil, m.New)
	case m.Kind == pgoutput.Delete:
		return d.replaceRun(m.Old, nil)
	case bytes.Equal(m.Old[runIDColumn], m.New[runIDColumn]):
		return d.replaceRun(m.Old, m.New)
	}
	if err := d.replaceRun(m.Old, nil); err != nil {
		return err
	}
	return d.replaceRun(nil, m.New)
}

// replaceRun adds the changes that turn one row of a run into another. Either may be nil.
func (d *decoder) replaceRun(before, after pgoutput.Row) error {
	was, err := readDisruption(before)
	if err != nil {
		return err
	}
	if d.change.Disruption, err = readDisruption(after); err != nil {
		return err
	}
	disrupted := !bytes.Equal(was, d.change.Disruption)
	switch {
	case after == nil:
		err = d.addRun(cdc.DeleteRun, before)
	case disrupted && sameRun(before, after):
		err = readRun(after, &d.change.Run)
	default:
		err = d.addRun(cdc.PutRun, after)
	}
	switch {
	case err != nil:
		return err
	case disrupted && after != nil:
		return d.add(cdc.SetDisruption)
	case disrupted || isCancelled(before) != isCancelled(after):
		return d.add(cdc.ReviseRuns)
	}
	return nil
}

// sameRun reports whether two rows agree in all but their disruptions.
func sameRun(before, after pgoutput.Row) bool {
	for i := range runColumns {
		if before == nil || !bytes.Equal(before[i], after[i]) {
			return false
		}
	}
	return true
}

// addDisruption adds the disruption of the run in p.change, if it has one. The first run that is disrupted
// or cancelled is announced to every partition.
func (p *partitioner) addDisruption(row [][]byte) (err error) {
	if p.change.Disruption, err = readDisruption(row); err != nil {
		return err
	}
	disrupted := len(p.change.Disruption) > 0
	if !p.revised && (disrupted || p.change.Run.Cancelled) {
		p.revised = true
		if err := p.addToAll(cdc.ReviseRuns); err != nil {
			return err
		}
	}
	if !disrupted {
		return nil
	}
	return p.add(p.placement.Run(p.change.Run.ID), cdc.SetDisruption)
}
