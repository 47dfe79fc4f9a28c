package index

import (
	"errors"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const entryBytes = 30

var errDamaged = errors.New("damaged index data")

func appendEntry(b []byte, e *entry) []byte {
	b = le.AppendUint32(append(le.AppendUint64(b, uint64(e.id)), e.document[:]...), e.runLow)
	return append(le.AppendUint16(b, uint16(e.seat)), e.runHigh, byte(e.from), byte(e.to), byte(e.status))
}

func decodeTicket(b []byte) rail.Ticket {
	e := entry{
		rail.TicketID(le.Uint64(b)), rail.DocumentHash(b[8:20]), le.Uint32(b[20:]), rail.Seat(le.Uint16(b[24:])),
		b[26], rail.Stop(b[27]), rail.Stop(b[28]), rail.Status(b[29]),
	}
	return e.ticket()
}

// Get returns a passenger's tickets in their binary form.
func (t *Table) Get(hash grid.Hash) (key string, value []byte, ok bool) {
	for e := range t.all() {
		if Hash(e.document) == hash {
			key, value = string(e.document[:]), appendEntry(value, &e)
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
	next.resize(len(b) / entryBytes * 5 / 4)
	for ; len(b) > 0; b = b[entryBytes:] {
		ticket := decodeTicket(b)
		if !ticket.Status.Live() {
			return errDamaged
		}
		next.Put(&ticket)
	}
	next.Shrink()
	*t = next
	return nil
}
