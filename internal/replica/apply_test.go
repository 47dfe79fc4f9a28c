package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

func nth(n int) rail.Position { return rail.Position{Time: int64(10 * n), LSN: uint64(100 * n)} }

// stretch returns the transactions after one number, up to another. Each opens a run of its own in
// each of the first partitions, so the runs of a copy count the transactions that it took.
func stretch(prev, end int) cdc.Batch {
	batch := cdc.Batch{Prev: nth(prev), End: nth(prev)}
	for n := prev + 1; n <= end; n++ {
		batch.Add(nth(n), opensRuns(n))
	}
	return batch
}

func opensRuns(n int) (changes cdc.Changes) {
	for p := range uint8(8) {
		id := rail.RunID(n << 16)
		for placement.Run(id) != p {
			id++
		}
		changes = changes.Append(&cdc.Change{Op: cdc.PutRun, Run: rail.Run{ID: id, Stops: 2, ClassSeats: []rail.ClassSize{1}}})
	}
	return changes
}

func copiesAt(positions ...rail.Position) *grid.Copies {
	copies := new(grid.Copies)
	for p, at := range positions {
		copies[p] = emptyCopy()
		copies[p].Position = at
	}
	return copies
}

type copyState struct {
	At       rail.Position
	Took     int
	Detached bool
}

func statesOf(copies *grid.Copies) (states []copyState) {
	for p := range copies {
		if c := &copies[p]; c.Present() {
			states = append(states, copyState{c.Position, Runs(c).Len(), c.Detached})
		}
	}
	return states
}

func TestAdvance(t *testing.T) {
	elsewhere := rail.Position{Time: nth(3).Time, LSN: nth(9).LSN}
	for name, c := range map[string]struct {
		from         []rail.Position
		batch        cdc.Batch
		after, until rail.Position
		want         []copyState
	}{
		"each copy takes what follows its own position": {
			[]rail.Position{nth(2), nth(4), nth(5), nth(7)}, stretch(2, 5), nth(2), forever,
			[]copyState{{nth(5), 3, false}, {nth(5), 1, false}, {nth(5), 0, false}, {nth(7), 0, false}},
		},
		"a batch that begins earlier than asked": {
			[]rail.Position{nth(3)}, stretch(1, 5), nth(3), forever, []copyState{{nth(5), 2, false}},
		},
		"a copy loaded since the batch was asked for waits for the next": {
			[]rail.Position{nth(1), nth(3)}, stretch(3, 5), nth(3), forever, []copyState{{nth(1), 0, false}, {nth(5), 2, false}},
		},
		"a gap detaches only the copies before it": {
			[]rail.Position{nth(1), nth(2), nth(3)}, stretch(3, 5), nth(1), forever,
			[]copyState{{nth(1), 0, true}, {nth(2), 0, true}, {nth(5), 2, false}},
		},
		"the empty batch of a new snapshot is a gap": {
			[]rail.Position{nth(1)}, stretch(3, 3), nth(1), forever, []copyState{{nth(1), 0, true}},
		},
		"a position of another history": {
			[]rail.Position{elsewhere, nth(3)}, stretch(2, 5), nth(3), forever, []copyState{{elsewhere, 0, true}, {nth(5), 2, false}},
		},
		"another history that has not yet come as far": {
			[]rail.Position{elsewhere}, stretch(1, 2), elsewhere, forever, []copyState{{elsewhere, 0, false}},
		},
		"it stops at until, and judges no copy beyond": {
			[]rail.Position{nth(1), nth(4)}, stretch(1, 5), nth(1), nth(3), []copyState{{nth(3), 2, false}, {nth(4), 0, false}},
		},
		"a gap beyond until does not count": {
			[]rail.Position{nth(1)}, stretch(3, 5), nth(1), nth(2), []copyState{{nth(1), 0, false}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			copies := copiesAt(c.from...)
			require.NoError(t, advance(copies, c.batch, c.after, c.until))
			require.Equal(t, c.want, statesOf(copies))

			// Without their runs, the copies would show any transaction that a repeat applied again.
			want := statesOf(copies)
			for p := range want {
				copies[p].Entries, want[p].Took = emptyCopy().Entries, 0
			}
			require.NoError(t, advance(copies, c.batch, c.after, c.until))
			require.Equal(t, want, statesOf(copies))
		})
	}
}

func TestADetachedCopyTakesNothingMore(t *testing.T) {
	copies := copiesAt(nth(1))
	copies[0].Detached = true
	require.NoError(t, advance(copies, stretch(1, 2), nth(1), forever))
	require.Equal(t, []copyState{{nth(1), 0, true}}, statesOf(copies))
}

func TestAdvanceThroughTheParts(t *testing.T) {
	// A part has the LSN at which its transaction's commit begins, where the one before may end.
	part := rail.Position{Time: nth(1).Time, LSN: nth(1).LSN, Part: 1}
	first, rest := stretch(1, 1), cdc.Batch{Prev: part, End: part}
	first.Add(part, opensRuns(2))
	rest.Add(nth(2), opensRuns(3))

	copies := copiesAt(nth(1))
	require.NoError(t, advance(copies, first, nth(1), forever))
	require.Equal(t, []copyState{{part, 1, false}}, statesOf(copies))
	require.NoError(t, advance(copies, rest, part, forever))
	require.Equal(t, []copyState{{nth(2), 2, false}}, statesOf(copies))

	skipped := copiesAt(nth(1))
	require.NoError(t, advance(skipped, rest, nth(1), forever))
	require.Equal(t, []copyState{{nth(1), 0, true}}, statesOf(skipped))
}

func TestADamagedTransactionDropsTheCopiesThatBeganIt(t *testing.T) {
	batch := stretch(1, 2)
	batch.Add(nth(3), append(opensRuns(3), 0xff))
	batch.Add(nth(4), nil)
	copies := copiesAt(nth(1), nth(4))
	require.ErrorIs(t, advance(copies, batch, nth(1), forever), cdc.ErrDamaged)
	require.Equal(t, []copyState{{nth(4), 0, false}}, statesOf(copies))
}

// Checkpoints are stored by partition, so every later release must place things as this one does.
func TestFormat1OfThePlacement(t *testing.T) {
	require.Equal(t, []int{251, 131, 93, 130}, []int{
		placement.Partitions, int(placement.Run(0x015748)), int(placement.Run(0xff00015748)),
		int(placement.Document(rail.DocumentHash{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})),
	})
}
