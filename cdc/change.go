// Package cdc follows a source's logical replication stream, keeps it in a journal with
// checkpoints, and reads both back.
package cdc

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Op is what a change does. The numbers are stored in the journal.
type Op uint8

// The operations, and the fields of Change that each sets.
const (
	InsertTicket    Op = iota + 1 // After
	UpdateTicket                  // Before, After
	DeleteTicket                  // Before
	TruncateTickets               //
	PutRun                        // Run
	DeleteRun                     // Run.ID
	TruncateRuns                  //
	SetEdition                    // Edition
)

// Change is one row's change. For a ticket, the side that does not exist is zero.
type Change struct {
	Op            Op
	Before, After rail.Ticket
	Run           rail.Run
	Edition       rail.Edition
}

// ErrDamaged reports stored or received bytes that do not decode.
var ErrDamaged = errors.New("damaged journal data")

// A ticket is written as a mask of the fields that differ from a base ticket, then those fields.
const (
	hasID = 1 << iota
	hasRide
	hasDocument
	statusShift = 4
	rideBytes   = 9
	runIDBytes  = 5
)

var (
	le       = binary.LittleEndian
	noTicket rail.Ticket
)

func appendChange(b []byte, c *Change) []byte {
	b = append(b, byte(c.Op))
	switch c.Op {
	case InsertTicket:
		b = appendTicket(b, &c.After, &noTicket)
	case UpdateTicket:
		b = appendTicket(appendTicket(b, &c.Before, &noTicket), &c.After, &c.Before)
	case DeleteTicket:
		b = appendTicket(b, &c.Before, &noTicket)
	case PutRun:
		classes := byte(len(c.Run.ClassSeats)) << 1
		if c.Run.Cancelled {
			classes |= 1
		}
		b = append(appendRunID(b, c.Run.ID), byte(c.Run.Stops), classes)
		for _, seats := range c.Run.ClassSeats {
			b = le.AppendUint16(b, seats)
		}
	case DeleteRun:
		b = appendRunID(b, c.Run.ID)
	case SetEdition:
		b = le.AppendUint32(le.AppendUint32(b, uint32(c.Edition.Version)), uint32(c.Edition.LastDay))
	}
	return b
}

func appendRunID(b []byte, id rail.RunID) []byte {
	return append(le.AppendUint32(b, uint32(id)), byte(id>>32))
}

func runID(b []byte) rail.RunID {
	return rail.RunID(le.Uint32(b)) | rail.RunID(b[4])<<32
}

func appendTicket(b []byte, t, base *rail.Ticket) []byte {
	mask := len(b)
	b = append(b, byte(t.Status)<<statusShift)
	if t.ID != base.ID {
		b[mask] |= hasID
		b = binary.AppendUvarint(b, uint64(t.ID))
	}
	if t.Run != base.Run || t.Seat != base.Seat || t.From != base.From || t.To != base.To {
		b[mask] |= hasRide
		b = append(le.AppendUint16(appendRunID(b, t.Run), uint16(t.Seat)), byte(t.From), byte(t.To))
	}
	if t.Document != base.Document {
		b[mask] |= hasDocument
		b = append(b, t.Document[:]...)
	}
	return b
}

// cursor reads fields off a buffer. Once it runs short it yields zeros, and failed says so.
type cursor struct {
	rest   []byte
	failed bool
}

var zeros [16]byte

// fixed returns the next n bytes, for n up to 16.
func (c *cursor) fixed(n int) []byte {
	if len(c.rest) < n {
		c.rest, c.failed = nil, true
		return zeros[:n]
	}
	field := c.rest[:n]
	c.rest = c.rest[n:]
	return field
}

func (c *cursor) byte() byte { return c.fixed(1)[0] }

// sized returns the next n bytes, where n itself came from the buffer.
func (c *cursor) sized(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.failed = nil, true
		return nil
	}
	field := c.rest[:n:n]
	c.rest = c.rest[n:]
	return field
}

func (c *cursor) uvarint() uint64 {
	value, n := binary.Uvarint(c.rest)
	if n <= 0 {
		n = math.MaxInt
	}
	c.sized(uint64(n))
	return value
}

// ticket overwrites the fields of t that differ from its base.
func (c *cursor) ticket(t *rail.Ticket) {
	mask := c.byte()
	t.Status = rail.Status(mask >> statusShift)
	if mask&hasID != 0 {
		t.ID = rail.TicketID(c.uvarint())
	}
	if mask&hasRide != 0 {
		b := c.fixed(rideBytes)
		t.Run, t.Seat, t.From, t.To = runID(b), rail.Seat(le.Uint16(b[5:])), rail.Stop(b[7]), rail.Stop(b[8])
	}
	if mask&hasDocument != 0 {
		t.Document = rail.DocumentHash(c.fixed(len(t.Document)))
	}
}

func (c *cursor) change(into *Change) {
	into.Op, into.Before, into.After = Op(c.byte()), noTicket, noTicket
	switch into.Op {
	case InsertTicket:
		c.ticket(&into.After)
	case UpdateTicket:
		c.ticket(&into.Before)
		into.After = into.Before
		c.ticket(&into.After)
	case DeleteTicket:
		c.ticket(&into.Before)
	case PutRun:
		b := c.fixed(runIDBytes + 2)
		into.Run = rail.Run{ID: runID(b), Stops: rail.Stop(b[5]), Cancelled: b[6]&1 != 0, ClassSeats: into.Run.ClassSeats[:0]}
		for range b[6] >> 1 {
			into.Run.ClassSeats = append(into.Run.ClassSeats, le.Uint16(c.fixed(2)))
		}
	case DeleteRun:
		into.Run.ID = runID(c.fixed(runIDBytes))
	case SetEdition:
		b := c.fixed(8)
		into.Edition = rail.Edition{Version: rail.Version(le.Uint32(b)), LastDay: rail.Date(le.Uint32(b[4:]))}
	case TruncateTickets, TruncateRuns:
	default:
		c.failed = true
	}
}

// Changes is a sequence of encoded changes.
type Changes []byte

// Each decodes the changes in order into c, calling f after each. Reusing c keeps it off the heap.
func (cs Changes) Each(c *Change, f func(*Change)) error {
	for in := (cursor{rest: cs}); len(in.rest) > 0; {
		if in.change(c); in.failed {
			return ErrDamaged
		}
		f(c)
	}
	return nil
}
