package listener

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// table is a published table. Its rows arrive as binary values in the order of columns, both from a
// snapshot and from the stream, so no date style or time zone can change them.
type table struct {
	name    string
	columns []string
}

var (
	tickets = &table{"tickets", []string{"id", "run_id", "seat_index", "from_stop", "to_stop", "status", "id_type", "id_number"}}
	runs    = &table{"runs", slices.Concat(runColumns, disruptionColumns)}
	edition = &table{"edition", []string{"version", "last_day"}}

	tablesByName = map[string]*table{
		tickets.name: tickets, runs.name: runs, edition.name: edition,
		followedTickets.name: followedTickets, followedProblems.name: followedProblems, followedDatabases.name: followedDatabases,
	}
)

const (
	// runIDColumn and runStatusColumn are indexes in runs.columns.
	runIDColumn     = 0
	runStatusColumn = 2
	// maxRunID is the most that the journal's five bytes can hold.
	maxRunID = 1<<40 - 1
)

func (t *table) selectSQL() string {
	return "SELECT " + strings.Join(t.columns, ", ") + " FROM seatgrid." + t.name
}

// unreadable names only the table, because the values may be a passenger's.
func (t *table) unreadable() error {
	return fmt.Errorf("a row of seatgrid.%s lacks a value, or holds one that the schema forbids", t.name)
}

// integerReader reads a row's integer columns, of any width, and remembers what was wrong with them.
type integerReader struct {
	// wrongType is set by a value that is no integer. The column's type has changed, so no row can be trusted.
	wrongType bool
	// invalid is set by a value that is null or out of range, which concerns its own row alone.
	invalid bool
}

func (in *integerReader) signed(value []byte) int64 {
	switch len(value) {
	case 0:
		in.invalid = true
	case 2:
		return int64(int16(binary.BigEndian.Uint16(value)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(value)))
	case 8:
		return int64(binary.BigEndian.Uint64(value))
	default:
		in.wrongType = true
	}
	return 0
}

// upTo reads a value from 0 to limit. Any other is invalid, and gives zero.
func (in *integerReader) upTo(limit int64, value []byte) int64 {
	n := in.signed(value)
	if n < 0 || n > limit {
		in.invalid = true
		return 0
	}
	return n
}

// stop clamps a stop to those that a train can have. A ride that reaches past them then still takes
// its seat on the legs that it covers.
func (in *integerReader) stop(value []byte) rail.Stop {
	return rail.Stop(min(max(in.signed(value), 0), rail.MaxStops))
}

// readTicket reads a row of tickets. One bad row must not stop the stream, so a row that makes no
// sense becomes a ticket with the status Unreadable, on a seat that no train has.
// `seatgrid status` reports it.
func readTicket(row [][]byte, key *rail.DocumentKey) (rail.Ticket, error) {
	t, err := readTicketWithoutDocument(tickets, row)
	if t.Status != rail.Unreadable {
		t.Document = key.HashBytes(row[6], row[7])
	}
	return t, err
}

// readTicketWithoutDocument reads the first six columns, which both tables of tickets have.
func readTicketWithoutDocument(from *table, row [][]byte) (rail.Ticket, error) {
	var in integerReader
	status, knownStatus := rail.ParseStatus(string(row[5]))
	t := rail.Ticket{
		ID:     rail.TicketID(in.signed(row[0])),
		Run:    rail.RunID(in.upTo(maxRunID, row[1])),
		Seat:   rail.Seat(in.upTo(rail.MaxSeats, row[2])),
		From:   in.stop(row[3]),
		To:     in.stop(row[4]),
		Status: status,
	}
	if in.wrongType {
		return t, from.unreadable()
	}
	coversNoLeg := t.To <= max(t.From, 1)
	if !knownStatus || status.Live() && (in.invalid || coversNoLeg) {
		t = rail.Ticket{ID: t.ID, Run: t.Run, Seat: rail.MaxSeats, From: 1, To: 2, Status: rail.Unreadable}
	}
	return t, nil
}

// readRun reads a row of runs, reusing the run's slice of classes. A row that makes no sense gives a
// run without stops, which counts as missing.
func readRun(row [][]byte, run *rail.Run) error {
	// A one-dimensional smallint[] is a header, then each element as a length and a value.
	const headerBytes, lengthBytes, elementBytes = 20, 4, 6
	var in integerReader
	*run = rail.Run{
		ID:         rail.RunID(in.upTo(maxRunID, row[runIDColumn])),
		Stops:      rail.Stop(in.upTo(rail.MaxStops, row[1])),
		Cancelled:  isCancelled(row),
		ClassSeats: run.ClassSeats[:0],
	}
	array := row[3]
	size := len(array) - headerBytes
	if size <= 0 || size%elementBytes != 0 || size/elementBytes > rail.MaxClasses {
		in.invalid = true
	} else {
		for rest := array[headerBytes:]; len(rest) > 0; rest = rest[elementBytes:] {
			class := rail.ClassSize(in.signed(rest[lengthBytes:elementBytes]))
			if class.Places() > rail.MaxSeats {
				in.invalid = true
			}
			run.ClassSeats = append(run.ClassSeats, class)
		}
	}
	if in.wrongType {
		return runs.unreadable()
	}
	if in.invalid {
		run.Stops = 0
		run.ClassSeats = run.ClassSeats[:0]
	}
	return nil
}

// readEdition reads the row of edition. Every answer depends on it, so a bad one is an error.
func readEdition(row [][]byte) (rail.Edition, error) {
	const postgresEpochDay = 10957 // 2000-01-01, from which Postgres counts dates
	var in integerReader
	e := rail.Edition{
		Version: rail.Version(in.signed(row[0])),
		LastDay: rail.Date(in.signed(row[1]) + postgresEpochDay),
	}
	if in.wrongType || in.invalid {
		return e, edition.unreadable()
	}
	return e, nil
}
