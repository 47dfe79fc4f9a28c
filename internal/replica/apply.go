package replica

import (
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// placement divides a checkpoint into the same partitions as the grid.
var placement = listener.Placement{
	Partitions: grid.Partitions,
	Run:        func(id rail.RunID) uint8 { return uint8(compute.Hash(id).Partition()) },
	Document:   func(d rail.DocumentHash) uint8 { return uint8(index.Hash(d).Partition()) },
}

// emptyCopy returns a copy that is present, and holds nothing.
func emptyCopy() (c grid.Copy) {
	c.Entries[compute.Kind] = &compute.Runs{}
	c.Entries[index.Kind] = &index.Table{}
	return c
}

// Runs returns the runs of a copy that is present.
func Runs(c *grid.Copy) *compute.Runs { return c.Entries[compute.Kind].(*compute.Runs) }

// Index returns the tickets of a copy that is present.
func Index(c *grid.Copy) *index.Table { return c.Entries[index.Kind].(*index.Table) }

// applier applies changes to the active partitions, and ignores what belongs to any other. A
// ticket's change can touch two: that of its run, and that of its passenger.
type applier struct {
	copies *grid.Copies
	// active holds only partitions whose copies are present.
	active grid.PartitionSet
	// revised is set by a change to any run's disruption or status, until stampRevision.
	revised bool
}

// stampRevision ends a transaction, or a checkpoint, at a position. See grid.Copy.Revised.
func (a *applier) stampRevision(at rail.Position) {
	if !a.revised {
		return
	}
	a.revised = false
	for p := range a.active.All() {
		a.copies[p].Revised = at
	}
}

func (a *applier) apply(c *cdc.Change) {
	switch c.Op {
	case cdc.InsertTicket, cdc.UpdateTicket, cdc.DeleteTicket:
		a.updateSeats(&c.Before, &c.After)
		a.updateIndex(&c.Before, &c.After)
	case cdc.PutRun:
		if p := compute.Hash(c.Run.ID).Partition(); a.active.Has(p) {
			Runs(&a.copies[p]).Put(c.Run)
		}
	case cdc.DeleteRun:
		if p := compute.Hash(c.Run.ID).Partition(); a.active.Has(p) {
			Runs(&a.copies[p]).Delete(c.Run.ID)
		}
	case cdc.PutFollowed, cdc.DeleteFollowed:
		a.applyFollowed(c)
	case cdc.SetDisruption:
		a.revised = true
		if p := compute.Hash(c.Run.ID).Partition(); a.active.Has(p) {
			Runs(&a.copies[p]).Disrupt(c.Run.ID, c.Disruption)
		}
	case cdc.ReviseRuns:
		a.revised = true
	default:
		a.applyToAll(c)
	}
}

// applyToAll applies a change that concerns every partition.
func (a *applier) applyToAll(c *cdc.Change) {
	for p := range a.active.All() {
		target := &a.copies[p]
		switch c.Op {
		case cdc.TruncateTickets:
			Runs(target).FreeAll()
			*Index(target) = index.Table{}
		case cdc.TruncateRuns:
			Runs(target).DeleteAll()
			a.revised = true
		case cdc.SetEdition:
			target.Edition = c.Edition
		}
	}
}

// updateSeats frees the seat that a ticket had, and takes the one that it has now.
func (a *applier) updateSeats(before, after *rail.Ticket) {
	if before.Status.Live() {
		if after.Status.Live() && sameSeatAndStops(before, after) {
			return
		}
		if hash := compute.Hash(before.Run); a.active.Has(hash.Partition()) {
			Runs(&a.copies[hash.Partition()]).Free(before, hash)
		}
	}
	if after.Status.Live() {
		if hash := compute.Hash(after.Run); a.active.Has(hash.Partition()) {
			Runs(&a.copies[hash.Partition()]).Take(after, hash)
		}
	}
}

func sameSeatAndStops(a, b *rail.Ticket) bool {
	return a.Run == b.Run && a.Seat == b.Seat && a.From == b.From && a.To == b.To
}

// indexed reports whether the ID index holds a ticket: it must be valid, and name a passenger.
func indexed(t *rail.Ticket) bool {
	return t.Status.Valid() && t.Document != rail.DocumentHash{}
}

// updateIndex stores the new ticket, after removing the old one unless that will be overwritten.
func (a *applier) updateIndex(before, after *rail.Ticket) {
	if indexed(before) && (!indexed(after) || before.ID != after.ID || before.Document != after.Document) {
		if p := index.Hash(before.Document).Partition(); a.active.Has(p) {
			Index(&a.copies[p]).Remove(before.Document, before.ID)
		}
	}
	if indexed(after) {
		if p := index.Hash(after.Document).Partition(); a.active.Has(p) {
			Index(&a.copies[p]).Put(after)
		}
	}
}
