package replica

import (
	"errors"
	"math"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// forever is a position that the stream never reaches.
var forever = rail.Position{Time: math.MaxInt64}

// advance applies a batch to the copies, as far as the position until. The batch is the answer to a
// request for what follows the position after.
//
// This is where the rules of the chain are enforced (see package cdc). A copy joins in when the batch
// names its position, and takes the transactions from there on, so a repeat does nothing. If the
// batch passes a copy without naming its position, a gap or another history lies between them, and
// the copy is detached. A copy that is behind after was loaded since the request, and is left alone.
func advance(copies *grid.Copies, batch cdc.Batch, after, until rail.Position) error {
	active, waiting := sortByPosition(copies, batch, after)
	a := applier{copies: copies, active: active}
	var change cdc.Change
	reached := batch.Prev
	err := batch.Each(func(at rail.Position, changes cdc.Changes) (err error) {
		if until.Before(at) {
			return cdc.ErrStop
		}
		reached = at
		if a.active != (grid.PartitionSet{}) {
			err = changes.Each(&change, a.apply)
			a.stampRevision(at)
		}
		if joining, ok := waiting[at]; ok {
			a.active = a.active.With(joining)
			delete(waiting, at)
		}
		return err
	})
	if errors.Is(err, cdc.ErrStop) {
		err = nil
	}
	for p := range a.active.All() {
		if err != nil {
			copies[p] = grid.Copy{} // it may hold half a transaction
		} else {
			copies[p].Position = reached
		}
	}
	for at, unnamed := range waiting {
		passed := at.Before(reached) && !until.Before(reached) // a gap that ends beyond until does not count
		for p := range unnamed.All() {
			copies[p].Detached = passed
		}
	}
	return err
}

// sortByPosition returns the warm copies that stand at a batch's start, and by position the others
// that it should name. The map is nil when there are none, as is usual.
func sortByPosition(copies *grid.Copies, batch cdc.Batch, after rail.Position) (atStart grid.PartitionSet, waiting map[rail.Position]grid.PartitionSet) {
	for p := range grid.Partition(grid.Partitions) {
		at := copies[p].Position
		switch {
		case !copies[p].Warm():
		case at == batch.Prev:
			atStart.Add(p)
		case !at.Before(after) && at.Before(batch.End):
			if waiting == nil {
				waiting = map[rail.Position]grid.PartitionSet{}
			}
			set := waiting[at]
			set.Add(p)
			waiting[at] = set
		}
	}
	return atStart, waiting
}

// oldest returns the position of the warm copy that is furthest behind, if any copy is warm.
func oldest(copies *grid.Copies) (at rail.Position, found bool) {
	for p := range copies {
		c := &copies[p]
		if c.Warm() && (!found || c.Position.Before(at)) {
			at, found = c.Position, true
		}
	}
	return at, found
}
