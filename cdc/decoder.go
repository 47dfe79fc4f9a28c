package cdc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// partChanges splits an oversized transaction, which bounds memory at about 30 MB. Copies do not
// answer between its parts. A listener that resumes must split at the same rows, so it is fixed.
const partChanges = 500_000

const postgresEpochMicros = 946_684_800_000_000

var (
	errTruncated = errors.New("a replication message is cut short or malformed")
	errDisorder  = errors.New("a replication message is missing or out of order")
	errAltered   = errors.New("the publication or a published table was altered")
)

// decoder turns pgoutput's messages (protocol 1, binary) into transactions. It does no I/O.
// pglogrepl's parser is not used, because it panics on short input and allocates for every value.
type decoder struct {
	key     rail.DocumentKey
	capture source.Capture
	// commit takes each transaction, or part of one, that follows head. The changes are borrowed.
	commit func(at rail.Position, changes Changes, count int) error
	head   rail.Position
	// now is the listener's time of day, against which the times in the stream are judged.
	now func() time.Time
	// asOf is when this process sent the latest of its marks that the stream has reached.
	asOf clock.Instant

	relations map[uint32]*relation
	open      bool          // between a Begin and its Commit
	at        rail.Position // of the open transaction's latest part
	changes   Changes
	count     int
	change    Change
	old, new  [maxColumns][]byte
}

type relation struct {
	table *table // nil for one that is not ours
	// wanted holds, for each column sent, its index in table.columns or -1.
	wanted []int8
}

func (d *decoder) decode(message []byte) error {
	in := &cursor{rest: message}
	var err error
	kind := in.byte()
	if kind == 'B' && d.open || strings.IndexByte("CIUDT", kind) >= 0 && !d.open {
		return errDisorder
	}
	switch kind {
	case 'B':
		b := in.fixed(16)
		d.at = rail.Position{LSN: be.Uint64(b), Time: d.head.Time}
		d.raiseTime(int64(be.Uint64(b[8:]))+postgresEpochMicros, clock.MaxSkew)
		d.open = true
	case 'C':
		start, end := be.Uint64(in.fixed(9)[1:]), be.Uint64(in.fixed(16))
		if d.open = false; start != d.at.LSN || end <= start {
			err = errDisorder
		} else if !in.failed {
			err = d.emit(rail.Position{Time: d.at.Time, LSN: end})
		}
	case 'R':
		err = d.relation(in)
	case 'I', 'U', 'D':
		err = d.row(kind, in)
	case 'T':
		err = d.truncate(in)
	case 'M':
		in.fixed(9)
		prefix, content := in.text(), in.sized(uint64(be.Uint32(in.fixed(4))))
		if string(prefix) == source.CapturePrefix && string(content) != d.capture.State {
			err = errAltered
		}
		if string(prefix) == source.MarkPrefix && d.open {
			d.noteMark(source.ParseMark(content))
		}
	case 'O', 'Y':
	case 'A': // Postgres can send a Stream Abort though it was asked to stream nothing
	default:
		err = fmt.Errorf("unexpected replication message %q", kind)
	}
	if in.failed {
		return errTruncated
	}
	return err
}

// raiseTime moves the open transaction on to a time, unless that is more than lead into the future.
//
// A time is taken as it is or not at all. So a listener that takes over gives each transaction the
// position that the last one gave it, and the copies that are ahead of the journal carry on.
func (d *decoder) raiseTime(micros int64, lead time.Duration) {
	if micros > d.at.Time && micros <= d.now().Add(lead).UnixMicro() {
		d.at.Time = micros
	}
}

// noteMark keeps positions moving while Postgres's clock is wrong, and notes what the mark proves.
func (d *decoder) noteMark(mark source.Mark) {
	d.raiseTime(mark.Time, source.MaxLead)
	d.asOf = max(d.asOf, mark.Sent)
}

func (d *decoder) emit(at rail.Position) (err error) {
	if at.LSN >= d.head.LSN && d.head.Before(at) { // else it was journalled before a restart
		err, d.head = d.commit(at, d.changes, d.count), at
	}
	d.changes, d.count = d.changes[:0], 0
	if cap(d.changes) > 1<<20 && at.Part == 0 {
		d.changes = nil
	}
	return err
}

func (d *decoder) add(op Op) error {
	d.change.Op = op
	d.changes = appendChange(d.changes, &d.change)
	if d.count++; d.count < partChanges {
		return nil
	}
	d.at.Part++
	return d.emit(d.at)
}

func (c *cursor) text() []byte {
	text := c.sized(uint64(bytes.IndexByte(c.rest, 0))) // -1 is too long, and fails
	c.byte()
	return text
}

// relation knows a table by its OID, because a name can change and change back between two heartbeats.
// A partition is described too, though its changes come in the name of its root.
func (d *decoder) relation(in *cursor) error {
	id, _, _, identity := be.Uint32(in.fixed(4)), in.text(), in.text(), in.byte()
	name, known := d.capture.Tables[id]
	if !known {
		return errAltered
	}
	r := &relation{}
	if d.relations == nil {
		d.relations = map[uint32]*relation{}
	}
	d.relations[id] = r
	i := slices.IndexFunc(tables, func(t *table) bool { return t.name == name })
	if i < 0 {
		return nil
	}
	r.table = tables[i]
	for n := be.Uint16(in.fixed(2)); n > 0 && !in.failed; n-- {
		in.byte()
		r.wanted = append(r.wanted, int8(slices.Index(r.table.columns, string(in.text()))))
		in.fixed(8)
	}
	for i, column := range r.table.columns {
		if !slices.Contains(r.wanted, int8(i)) {
			return fmt.Errorf("seatgrid.%s has no column %s", name, column)
		}
	}
	if identity != 'f' {
		return fmt.Errorf("seatgrid.%s was changed without REPLICA IDENTITY FULL", name)
	}
	return nil
}

func (d *decoder) lookUp(in *cursor) (*relation, error) {
	if r := d.relations[be.Uint32(in.fixed(4))]; r != nil {
		return r, nil
	}
	return nil, errors.New("a change names a table that was never described")
}

// tuple reads a row into values. A large value that an update left alone is sent only in the old row.
func (r *relation) tuple(in *cursor, values, old *[maxColumns][]byte) {
	in.failed = in.failed || int(be.Uint16(in.fixed(2))) != len(r.wanted)
	for _, column := range r.wanted {
		if in.failed {
			return
		}
		var value []byte
		switch kind := in.byte(); {
		case kind == 'b', kind == 't' && column < 0:
			value = in.sized(uint64(be.Uint32(in.fixed(4))))
		case kind == 'u' && column >= 0 && old != nil:
			value = old[column]
		case kind != 'n' && column >= 0:
			in.failed = true
		}
		if column >= 0 {
			values[column] = value
		}
	}
}

func (d *decoder) row(kind byte, in *cursor) error {
	r, err := d.lookUp(in)
	if err != nil || r.table == nil {
		return err
	}
	var old *[maxColumns][]byte
	if kind != 'I' {
		if in.byte() != 'O' {
			return fmt.Errorf("a change to seatgrid.%s came without its old row", r.table.name)
		}
		old = &d.old
		r.tuple(in, old, nil)
	}
	if kind != 'D' {
		in.byte()
		r.tuple(in, &d.new, old)
	}
	switch {
	case in.failed:
		return errTruncated
	case r.table == tickets:
		return d.ticket(kind)
	case r.table == runs:
		return d.run(kind)
	case kind == 'D':
		d.change.Edition = rail.Edition{}
	default:
		if d.change.Edition, err = readEdition(d.new[:]); err != nil {
			return err
		}
	}
	return d.add(SetEdition)
}

func (d *decoder) ticket(kind byte) (err error) {
	if kind != 'I' {
		if d.change.Before, err = readTicket(d.old[:], &d.key); err != nil {
			return err
		}
	}
	if kind == 'D' {
		return d.add(DeleteTicket)
	}
	switch d.change.After, err = readTicket(d.new[:], &d.key); {
	case err != nil:
		return err
	case kind == 'I':
		return d.add(InsertTicket)
	case d.change.Before != d.change.After:
		return d.add(UpdateTicket)
	}
	return nil
}

func (d *decoder) run(kind byte) error {
	if kind == 'D' || kind == 'U' && !bytes.Equal(d.old[0], d.new[0]) {
		if err := readRun(d.old[:], &d.change.Run); err != nil {
			return err
		}
		if err := d.add(DeleteRun); err != nil || kind == 'D' {
			return err
		}
	}
	if err := readRun(d.new[:], &d.change.Run); err != nil {
		return err
	}
	return d.add(PutRun)
}

func (d *decoder) truncate(in *cursor) error {
	n := be.Uint32(in.fixed(4))
	for in.byte(); n > 0 && !in.failed; n-- {
		r, err := d.lookUp(in)
		switch {
		case err != nil:
		case r.table == tickets:
			err = d.add(TruncateTickets)
		case r.table == runs:
			err = d.add(TruncateRuns)
		case r.table == edition:
			d.change.Edition = rail.Edition{}
			err = d.add(SetEdition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
