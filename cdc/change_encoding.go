package cdc

import (
	"encoding/binary"

	"github.com/seatgrid/seatgrid/cdc/internal/cursor"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// A change is its Op in one byte, and then the fields that the Op sets. Integers are little-endian.
//
//	run id   5 bytes
//	run      run id, stops (1), number of classes × 2 + cancelled (1), each rail.ClassSize (2)
//	edition  version (4), last day (4)
//	disruption  run id, length (uvarint), a rail.EncodedDisruption
//	ticket   status × 16 + flags (1), then what the flags name:
//	           hasID        id (uvarint)
//	           hasRide      run id, seat (2), from (1), to (1)
//	           hasDocument  the document's hash (12)
//
// A ticket has only the fields that differ from a base ticket. For the new side of an update, the
// base is the old side. For any other it is the zero ticket.
const (
	hasID = 1 << iota
	hasRide
	hasDocument

	statusShift = 4
	runIDBytes  = 5
	rideBytes   = runIDBytes + 4
)

var (
	littleEndian = binary.LittleEndian
	noTicket     rail.Ticket
)

// Append returns the sequence with one more change, in the way of the built-in append.
func (cs Changes) Append(c *Change) Changes {
	b := append(cs, byte(c.Op))
	switch c.Op {
	case InsertTicket:
		b = appendTicket(b, &c.After, &noTicket)
	case UpdateTicket:
		b = appendTicket(b, &c.Before, &noTicket)
		b = appendTicket(b, &c.After, &c.Before)
	case DeleteTicket:
		b = appendTicket(b, &c.Before, &noTicket)
	case PutRun:
		b = appendRun(b, &c.Run)
	case DeleteRun:
		b = appendRunID(b, c.Run.ID)
	case PutFollowed, DeleteFollowed:
		b = appendFollowed(b, &c.Followed)
	case SetDisruption:
		b = appendRunID(b, c.Run.ID)
		b = binary.AppendUvarint(b, uint64(len(c.Disruption)))
		b = append(b, c.Disruption...)
	case SetEdition:
		b = littleEndian.AppendUint32(b, uint32(c.Edition.Version))
		b = littleEndian.AppendUint32(b, uint32(c.Edition.LastDay))
	}
	return b
}

func readChange(in *cursor.Cursor, c *Change) {
	c.Op = Op(in.Byte())
	c.Before, c.After = noTicket, noTicket
	switch c.Op {
	case InsertTicket:
		readTicket(in, &c.After)
	case UpdateTicket:
		readTicket(in, &c.Before)
		c.After = c.Before
		readTicket(in, &c.After)
	case DeleteTicket:
		readTicket(in, &c.Before)
	case PutRun:
		readRun(in, &c.Run)
	case DeleteRun:
		c.Run.ID = runID(in.Fixed(runIDBytes))
	case SetEdition:
		c.Edition.Version = rail.Version(littleEndian.Uint32(in.Fixed(4)))
		c.Edition.LastDay = rail.Date(littleEndian.Uint32(in.Fixed(4)))
	case PutFollowed, DeleteFollowed:
		readFollowed(in, &c.Followed)
	case SetDisruption:
		c.Run.ID = runID(in.Fixed(runIDBytes))
		c.Disruption = in.Sized(in.Uvarint())
		if _, err := c.Disruption.Decode(); err != nil {
			in.Fail()
		}
	case ReviseRuns, TruncateTickets, TruncateRuns:
	default:
		in.Fail()
	}
}

func appendTicket(b []byte, t, base *rail.Ticket) []byte {
	flagsAt := len(b)
	b = append(b, byte(t.Status)<<statusShift)
	if t.ID != base.ID {
		b[flagsAt] |= hasID
		b = binary.AppendUvarint(b, uint64(t.ID))
	}
	if t.Run != base.Run || t.Seat != base.Seat || t.From != base.From || t.To != base.To {
		b[flagsAt] |= hasRide
		b = appendRunID(b, t.Run)
		b = littleEndian.AppendUint16(b, uint16(t.Seat))
		b = append(b, byte(t.From), byte(t.To))
	}
	if t.Document != base.Document {
		b[flagsAt] |= hasDocument
		b = append(b, t.Document[:]...)
	}
	return b
}

// readTicket expects the base ticket in t, and overwrites the fields that differ from it.
func readTicket(in *cursor.Cursor, t *rail.Ticket) {
	flags := in.Byte()
	t.Status = rail.Status(flags >> statusShift)
	if flags&hasID != 0 {
		t.ID = rail.TicketID(in.Uvarint())
	}
	if flags&hasRide != 0 {
		ride := in.Fixed(rideBytes)
		t.Run = runID(ride)
		t.Seat = rail.Seat(littleEndian.Uint16(ride[runIDBytes:]))
		t.From = rail.Stop(ride[runIDBytes+2])
		t.To = rail.Stop(ride[runIDBytes+3])
	}
	if flags&hasDocument != 0 {
		t.Document = rail.DocumentHash(in.Fixed(len(t.Document)))
	}
}

func appendRun(b []byte, run *rail.Run) []byte {
	classes := byte(len(run.ClassSeats)) << 1
	if run.Cancelled {
		classes |= 1
	}
	b = appendRunID(b, run.ID)
	b = append(b, byte(run.Stops), classes)
	for _, seats := range run.ClassSeats {
		b = littleEndian.AppendUint16(b, uint16(seats))
	}
	return b
}

// readRun reuses the run's slice of classes.
func readRun(in *cursor.Cursor, run *rail.Run) {
	*run = rail.Run{ID: runID(in.Fixed(runIDBytes)), ClassSeats: run.ClassSeats[:0]}
	run.Stops = rail.Stop(in.Byte())
	classes := in.Byte()
	run.Cancelled = classes&1 != 0
	for range classes >> 1 {
		run.ClassSeats = append(run.ClassSeats, rail.ClassSize(littleEndian.Uint16(in.Fixed(2))))
	}
}

func appendRunID(b []byte, id rail.RunID) []byte {
	b = littleEndian.AppendUint32(b, uint32(id))
	return append(b, byte(id>>32))
}

func runID(b []byte) rail.RunID {
	return rail.RunID(littleEndian.Uint32(b)) | rail.RunID(b[4])<<32
}
