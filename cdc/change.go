package cdc

import (
	"github.com/seatgrid/seatgrid/cdc/internal/cursor"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Op is what a change does. The numbers are stored in the journal, so they must never change.
type Op uint8

// The operations, and the fields of Change that each one sets.
const (
	InsertTicket    Op = iota + 1 // After
	UpdateTicket                  // Before, After
	DeleteTicket                  // Before
	TruncateTickets               // none
	PutRun                        // Run, for an insert or an update
	DeleteRun                     // Run.ID
	TruncateRuns                  // none
	SetEdition                    // Edition
	SetDisruption                 // Run.ID, Disruption
	// ReviseRuns sets no field. It tells every partition that some run was cancelled or reinstated, or
	// went away with its disruption, which PutRun and DeleteRun do not show.
	ReviseRuns
)

// The operations on the railway's own databases. Their tickets use the operations above.
const (
	PutFollowed    Op = iota + 20 // Followed, for an insert or an update
	DeleteFollowed                // Followed.Name
)

// Change is one row's change.
type Change struct {
	Op Op
	// Before and After are zero where there is no such ticket.
	Before, After rail.Ticket
	// The other fields mean nothing unless Op sets them. They may be left from an earlier change.
	Run      rail.Run
	Edition  rail.Edition
	Followed rail.FollowedDatabase
	// Disruption replaces the whole of the run's.
	Disruption rail.EncodedDisruption
}

// Changes is a sequence of encoded changes.
type Changes []byte

// Each decodes the changes in order into c, and calls f after each one. The caller supplies c so
// that decoding allocates nothing. f must copy whatever it keeps, including Run.ClassSeats and Disruption.
func (cs Changes) Each(c *Change, f func(*Change)) error {
	in := cursor.New(cs)
	for in.Len() > 0 {
		readChange(&in, c)
		if in.Failed() {
			return ErrDamaged
		}
		f(c)
	}
	return nil
}
