package listener

import (
	"errors"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// partChanges is the number of changes at which an oversized transaction is split into parts,
	// which bounds memory at about 30 MB. It must never change: the journal may end between two
	// parts, and the listener that resumes there has to split at the same rows.
	partChanges = 500_000
	// keptBufferBytes is the largest buffer of changes that is kept for the next transaction.
	keptBufferBytes = 1 << 20
)

var errAltered = errors.New("the publication or a published table was altered")

// decoder turns pgoutput's messages into transactions of changes, and gives each its position. It
// does no I/O. After an error it must not be used again.
type decoder struct {
	key     rail.DocumentKey
	capture source.Capture
	// commit takes each transaction, or part of one, that follows head. The changes are valid only
	// during the call.
	commit func(at rail.Position, changes cdc.Changes, count int) error
	// now is the listener's time of day, against which the times in the stream are judged.
	now func() time.Time
	// head is the last position given to commit, or at first the journal's head. It only rises.
	head rail.Position
	// asOf is when this process sent the latest of its own marks that the stream has reached.
	asOf clock.Instant

	parser pgoutput.Parser
	// current and currentTable remember the relation of the last row, and its table or nil. They
	// spare a lookup for each row.
	current      *pgoutput.Relation
	currentTable *table
	// at is the position of the open transaction's latest part. Its Time is never below head's.
	at rail.Position
	// changes holds the count changes of the open transaction that commit has not been given yet.
	changes cdc.Changes
	count   int
	// change is the change being built. Reusing it avoids an allocation for each row.
	change cdc.Change
}

// decode takes the stream's next message.
func (d *decoder) decode(data []byte) error {
	m, err := d.parser.Parse(data)
	if err != nil {
		return err
	}
	switch m.Kind {
	case pgoutput.Insert, pgoutput.Update, pgoutput.Delete:
		return d.row(m)
	case pgoutput.Begin:
		d.at = rail.Position{Time: d.head.Time, LSN: m.LSN}
		d.raiseTime(m.Time, clock.MaxSkew)
	case pgoutput.Commit:
		return d.emit(rail.Position{Time: d.at.Time, LSN: m.EndLSN})
	case pgoutput.Describe:
		return d.describe(m.Relation)
	case pgoutput.Truncate:
		return d.truncate(m.Truncated)
	case pgoutput.Logical:
		return d.logicalMessage(m.Prefix, m.Content)
	}
	return nil
}

// raiseTime moves the open transaction on to a time, unless that is more than lead into the future.
//
// A time is taken as it is or not at all, and never replaced by the listener's own. So a listener
// that takes over gives each transaction the position that the last one gave it, and the nodes'
// copies that are ahead of the journal carry on. Should the two still differ, because a time lay right at
// the limit, those copies find that no batch names their position, and are loaded again.
func (d *decoder) raiseTime(micros int64, lead time.Duration) {
	if micros > d.at.Time && micros <= d.now().Add(lead).UnixMicro() {
		d.at.Time = micros
	}
}

// logicalMessage reads the two messages that come with every mark, and ignores those of other programs.
func (d *decoder) logicalMessage(prefix, content []byte) error {
	switch string(prefix) {
	case source.CapturePrefix:
		if string(content) != d.capture.State {
			return errAltered
		}
	case source.MarkPrefix:
		if d.parser.InTransaction() {
			mark := source.ParseMark(content)
			d.raiseTime(mark.Time, source.MaxLead) // keeps positions moving while Postgres's clock is wrong
			d.asOf = max(d.asOf, mark.Sent)
		}
	}
	return nil
}

// emit hands on the changes gathered so far, as the transaction or part at a position.
func (d *decoder) emit(at rail.Position) error {
	// After a restart, Postgres sends the whole of a transaction of which the journal has some parts.
	journalled := at.LSN < d.head.LSN || !d.head.Before(at)
	if !journalled {
		if err := d.commit(at, d.changes, d.count); err != nil {
			return err
		}
		d.head = at
	}
	d.changes = d.changes[:0]
	d.count = 0
	if at.Part == 0 && cap(d.changes) > keptBufferBytes {
		d.changes = nil
	}
	return nil
}

// add appends d.change to the open transaction, and ends a part if that is now full.
func (d *decoder) add(op cdc.Op) error {
	d.change.Op = op
	d.changes = d.changes.Append(&d.change)
	d.count++
	if d.count < partChanges {
		return nil
	}
	d.at.Part++
	return d.emit(d.at)
}

// tableOf returns the table that a relation is, or nil if its rows do not matter. It goes by the
// OID, because a name can change and change back between two marks.
func (d *decoder) tableOf(relation *pgoutput.Relation) *table {
	if relation != d.current {
		d.current = relation
		d.currentTable = tablesByName[d.capture.Tables[relation.OID]]
	}
	return d.currentTable
}

// describe checks that a table can still be followed, and selects its columns. Postgres describes
// partitions too, although their changes come in the name of the partitioned table.
func (d *decoder) describe(relation *pgoutput.Relation) error {
	if _, known := d.capture.Tables[relation.OID]; !known {
		return errAltered
	}
	t := d.tableOf(relation)
	if t == nil {
		return nil
	}
	err := relation.Select(t.columns...)
	if err != nil && t == runs {
		err = relation.Select(runColumns...) // the stream may still hold changes from before a migration
	}
	if err != nil {
		return fmt.Errorf("seatgrid.%s %w", t.name, err)
	}
	if !relation.FullIdentity {
		return fmt.Errorf("seatgrid.%s was changed without REPLICA IDENTITY FULL", t.name)
	}
	return nil
}

func (d *decoder) row(m *pgoutput.Message) error {
	t := d.tableOf(m.Relation)
	switch {
	case t == nil:
		return nil
	case m.Kind != pgoutput.Insert && m.OldRow != pgoutput.FullOldRow:
		return fmt.Errorf("a change to seatgrid.%s came without its old row", t.name)
	case t == tickets || t == followedTickets:
		return d.ticket(t, m)
	case t == followedProblems:
		return d.problem(m)
	case t == followedDatabases:
		return d.followedDatabase(m)
	case t == runs:
		return d.run(m)
	default:
		return d.edition(m)
	}
}

func (d *decoder) readTicket(from *table, row pgoutput.Row) (rail.Ticket, error) {
	if from == followedTickets {
		return readFollowedTicket(row)
	}
	return readTicket(row, &d.key)
}

func (d *decoder) ticket(from *table, m *pgoutput.Message) (err error) {
	if m.Kind != pgoutput.Insert {
		if d.change.Before, err = d.readTicket(from, m.Old); err != nil {
			return err
		}
	}
	if m.Kind == pgoutput.Delete {
		return d.add(cdc.DeleteTicket)
	}
	if d.change.After, err = d.readTicket(from, m.New); err != nil {
		return err
	}
	if m.Kind == pgoutput.Insert {
		return d.add(cdc.InsertTicket)
	}
	if d.change.Before == d.change.After {
		return nil // only columns changed that no copy holds
	}
	return d.add(cdc.UpdateTicket)
}

func (d *decoder) addRun(op cdc.Op, row pgoutput.Row) error {
	if err := readRun(row, &d.change.Run); err != nil {
		return err
	}
	return d.add(op)
}

func (d *decoder) edition(m *pgoutput.Message) (err error) {
	if m.Kind == pgoutput.Delete {
		return d.clearEdition()
	}
	if d.change.Edition, err = readEdition(m.New); err != nil {
		return err
	}
	return d.add(cdc.SetEdition)
}

func (d *decoder) clearEdition() error {
	d.change.Edition = rail.Edition{}
	return d.add(cdc.SetEdition)
}

func (d *decoder) truncate(relations []*pgoutput.Relation) error {
	for _, relation := range relations {
		var err error
		switch d.tableOf(relation) {
		case tickets:
			if d.capture.Following {
				return errTruncatedWhileFollowing
			}
			err = d.add(cdc.TruncateTickets)
		case followedTickets, followedProblems, followedDatabases:
			return errTruncatedWhileFollowing
		case runs:
			err = d.add(cdc.TruncateRuns)
		case edition:
			err = d.clearEdition()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
