// Package replica keeps a node's copies of one source: it loads them, follows the change stream,
// and rebuilds them to compare or mend.
package replica

import (
	"errors"
	"math"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Placement sorts a checkpoint as the grid does.
var Placement = listener.Placement{
	Partitions: grid.Partitions,
	Run:        func(id rail.RunID) uint8 { return uint8(compute.Hash(id).Partition()) },
	Document:   func(d rail.DocumentHash) uint8 { return uint8(index.Hash(d).Partition()) },
}

var forever = rail.Position{Time: math.MaxInt64}

func emptyCopy() (c grid.Copy) {
	c.Entries[compute.Kind], c.Entries[index.Kind] = &compute.Runs{}, &index.Table{}
	return c
}

// Runs returns the runs of a copy that is present.
func Runs(c *grid.Copy) *compute.Runs { return c.Entries[compute.Kind].(*compute.Runs) }

// Index returns the tickets of a copy that is present.
func Index(c *grid.Copy) *index.Table { return c.Entries[index.Kind].(*index.Table) }

// applier applies changes to the active partitions, and passes over the rest.
type applier struct {
	copies *grid.Copies
	active grid.PartitionSet
}

func (a *applier) apply(c *cdc.Change) {
	switch c.Op {
	case cdc.InsertTicket, cdc.UpdateTicket, cdc.DeleteTicket:
		a.seats(&c.Before, &c.After)
		a.index(&c.Before, &c.After)
	case cdc.PutRun, cdc.DeleteRun:
		switch p := compute.Hash(c.Run.ID).Partition(); {
		case !a.active.Has(p):
		case c.Op == cdc.PutRun:
			Runs(&a.copies[p]).Put(c.Run)
		default:
			Runs(&a.copies[p]).Delete(c.Run.ID)
		}
	default:
		for p := range a.active.All() {
			switch each := &a.copies[p]; c.Op {
			case cdc.TruncateTickets:
				Runs(each).FreeAll()
				*Index(each) = index.Table{}
			case cdc.TruncateRuns:
				Runs(each).DeleteAll()
			case cdc.SetEdition:
				each.Edition = c.Edition
			}
		}
	}
}

func (a *applier) seats(before, after *rail.Ticket) {
	if before.Status.Live() {
		if after.Status.Live() && before.Run == after.Run && before.Seat == after.Seat && before.From == after.From && before.To == after.To {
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

func indexed(t *rail.Ticket) bool {
	return t.Status.Live() && t.Document != rail.DocumentHash{}
}

func (a *applier) index(before, after *rail.Ticket) {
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

// advance applies a batch that was read for the position after, up to the position until.
//
// A copy takes only the transactions that follow its own position, so a repeat does nothing. If the
// batch passes a copy without naming its position, there is a gap or another history between them,
// and the copy is set adrift.
func advance(copies *grid.Copies, batch cdc.Batch, after, until rail.Position) error {
	a := applier{copies: copies}
	var waiting map[rail.Position]grid.PartitionSet
	for p := range grid.Partition(grid.Partitions) {
		switch at := copies[p].Position; {
		case !copies[p].Warm():
		case at == batch.Prev:
			a.active.Add(p)
		case !at.Before(after) && at.Before(batch.End):
			if waiting == nil {
				waiting = map[rail.Position]grid.PartitionSet{}
			}
			set := waiting[at]
			set.Add(p)
			waiting[at] = set
		}
	}
	var change cdc.Change
	reached := batch.Prev
	err := batch.Each(func(at rail.Position, changes cdc.Changes) (err error) {
		if until.Before(at) {
			return cdc.ErrStop
		}
		if reached = at; a.active != (grid.PartitionSet{}) {
			err = changes.Each(&change, a.apply)
		}
		if set, ok := waiting[at]; ok {
			a.active = a.active.With(set)
			delete(waiting, at)
		}
		return err
	})
	if errors.Is(err, cdc.ErrStop) {
		err = nil
	}
	for p := range a.active.All() {
		if copies[p].Position = reached; err != nil {
			copies[p] = grid.Copy{} // it may hold half a transaction
		}
	}
	for at, set := range waiting {
		for p := range set.All() {
			copies[p].Detached = at.Before(reached) && !until.Before(reached)
		}
	}
	return err
}

// oldest returns the position of the warm copy that is furthest behind.
func oldest(copies *grid.Copies) (at rail.Position, ok bool) {
	for p := range copies {
		if c := &copies[p]; c.Warm() && (!ok || c.Position.Before(at)) {
			at, ok = c.Position, true
		}
	}
	return at, ok
}
