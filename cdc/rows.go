package cdc

import (
	"encoding/binary"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// table is a published table. Its rows arrive as binary values in the order of its columns, both
// from a snapshot and from the stream, so no date style or time zone can change them.
type table struct {
	name    string
	columns []string
}

var (
	tickets = &table{"tickets", []string{"id", "run_id", "seat_index", "from_stop", "to_stop", "status", "id_type", "id_number"}}
	runs    = &table{"runs", []string{"id", "stops", "status", "class_seats"}}
	edition = &table{"edition", []string{"version", "last_day"}}
	tables  = []*table{tickets, runs, edition}
)

const maxColumns = 8

var be = binary.BigEndian

// unreadable names the table only: the values may be a passenger's.
func (t *table) unreadable() error {
	return fmt.Errorf("a row of seatgrid.%s lacks a value, or holds one that the schema forbids", t.name)
}

// integers reads integer columns of any width.
type integers struct {
	// failed is set by a value that is no integer. The column's type has changed, so no row can be trusted.
	failed bool
	// invalid is set by a value that is null or out of range, which concerns its own row alone.
	invalid bool
}

func (in *integers) signed(value []byte) int64 {
	switch len(value) {
	case 0:
		in.invalid = true
	case 2:
		return int64(int16(be.Uint16(value)))
	case 4:
		return int64(int32(be.Uint32(value)))
	case 8:
		return int64(be.Uint64(value))
	default:
		in.failed = true
	}
	return 0
}

// upTo gives zero for a value that is out of range.
func (in *integers) upTo(limit int64, value []byte) int64 {
	n := in.signed(value)
	if n < 0 || n > limit {
		in.invalid = true
		return 0
	}
	return n
}

// stop cuts a ride that reaches past the stops of any train, so that it still takes the legs it covers.
func (in *integers) stop(value []byte) rail.Stop {
	return rail.Stop(min(max(in.signed(value), 0), rail.MaxStops))
}

const maxRunID = 1<<40 - 1

// readTicket gives a row that makes no sense the status Unreadable, so that it cannot stop the stream.
func readTicket(values [][]byte, key *rail.DocumentKey) (rail.Ticket, error) {
	var in integers
	status, known := rail.ParseStatus(string(values[5]))
	t := rail.Ticket{
		ID:       rail.TicketID(in.signed(values[0])),
		Run:      rail.RunID(in.upTo(maxRunID, values[1])),
		Seat:     rail.Seat(in.upTo(rail.MaxSeats, values[2])),
		From:     in.stop(values[3]),
		To:       in.stop(values[4]),
		Status:   status,
		Document: key.HashBytes(values[6], values[7]),
	}
	if in.failed {
		return t, tickets.unreadable()
	}
	if !known || status.Live() && (in.invalid || t.To <= max(t.From, 1)) {
		t = rail.Ticket{ID: t.ID, Run: t.Run, Seat: rail.MaxSeats, From: 1, To: 2, Status: rail.Unreadable}
	}
	return t, nil
}

// readRun reuses the run's slice of classes. A row that makes no sense gives a run without stops,
// which counts as missing.
func readRun(values [][]byte, run *rail.Run) error {
	const arrayHeader, element = 20, 6 // of a one-dimensional smallint[]
	var in integers
	*run = rail.Run{
		ID:         rail.RunID(in.upTo(maxRunID, values[0])),
		Stops:      rail.Stop(in.upTo(rail.MaxStops, values[1])),
		Cancelled:  string(values[2]) == "cancelled",
		ClassSeats: run.ClassSeats[:0],
	}
	array := values[3]
	size := len(array) - arrayHeader
	if size <= 0 || size%element != 0 || size/element > rail.MaxClasses {
		in.invalid = true
	} else {
		for array = array[arrayHeader:]; len(array) > 0; array = array[element:] {
			run.ClassSeats = append(run.ClassSeats, uint16(in.upTo(rail.MaxSeats, array[4:element])))
		}
	}
	if in.failed {
		return runs.unreadable()
	}
	if in.invalid {
		run.Stops, run.ClassSeats = 0, run.ClassSeats[:0]
	}
	return nil
}

func readEdition(values [][]byte) (rail.Edition, error) {
	const postgresEpoch = 10957 // 2000-01-01
	var in integers
	e := rail.Edition{Version: rail.Version(in.signed(values[0])), LastDay: rail.Date(in.signed(values[1]) + postgresEpoch)}
	if in.failed || in.invalid {
		return e, edition.unreadable()
	}
	return e, nil
}
