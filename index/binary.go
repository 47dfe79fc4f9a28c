package index

import (
	"errors"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// entryBytes is the size of a ticket in binary form. Its fields are little-endian, in entry's order.
const entryBytes = 30

var errDamaged = errors.New("damaged index data")

func appendEntry(b []byte, e *entry) []byte {
	b = le.AppendUint64(b, uint64(e.id))
	b = append(b, e.document[:]...)
	b = le.AppendUint32(b, e.runLow)
	b = le.AppendUint16(b, uint16(e.seat))
	return append(b, e.runHigh, byte(e.from), byte(e.to), byte(e.status))
}

func decodeTicket(b []byte) rail.Ticket {
	e := entry{
		id:       rail.TicketID(le.Uint64(b)),
		document: rail.DocumentHash(b[8:20]),
		runLow:   le.Uint32(b[20:]),
		seat:     rail.Seat(le.Uint16(b[24:])),
		runHigh:  b[26],
		from:     rail.Stop(b[27]),
		to:       rail.Stop(b[28]),
		status:   rail.Status(b[29]),
	}
	return e.ticket()
}

// Get returns a passenger's key and tickets, as Olric shows them. It scans the whole table, because
// it has only the grid's hash to go by. Lookups do not use it.
func (t *Table) Get(hash grid.Hash) (key string, value []byte, ok bool) {
	for e := range t.all() {
		if Hash(e.document) == hash {
			key = string(e.document[:])
			value = appendEntry(value, &e)
		}
	}
	return key, value, value != nil
}

// AppendBinary writes every ticket.
func (t *Table) AppendBinary(b []byte) ([]byte, error) {
	b = slices.Grow(b, t.Len()*entryBytes)
	for e := range t.all() {
		b = appendEntry(b, &e)
	}
	return b, nil
}

// UnmarshalBinary replaces the tickets.
func (t *Table) UnmarshalBinary(b []byte) error {
	if len(b)%entryBytes != 0 {
		return errDamaged
	}
	var next Table
	next.resize(len(b) / entryBytes * 5 / 4) // 80% full
	for ; len(b) > 0; b = b[entryBytes:] {
		ticket := decodeTicket(b)
		if !ticket.Status.Valid() {
			return errDamaged
		}
		next.Put(&ticket)
	}
	next.Shrink()
	*t = next
	return nil
}
