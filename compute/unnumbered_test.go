package compute

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// countByHand works out what remains from the tickets alone.
func countByHand(run rail.Run, tickets []rail.Ticket, class int, from, to rail.Stop) int {
	first := 0
	for _, earlier := range run.ClassSeats[:class] {
		first += earlier.Places()
	}
	capacity := run.ClassSeats[class].Places()
	fullest, taken := 0, map[rail.Seat]bool{}
	for stop := from; stop < to; stop++ {
		aboard := 0
		for _, t := range tickets {
			if first <= int(t.Seat) && int(t.Seat) < first+capacity && t.From <= stop && stop < t.To {
				aboard++
				taken[t.Seat] = true
			}
		}
		fullest = max(fullest, aboard)
	}
	if run.ClassSeats[class].Unnumbered() {
		return max(capacity-fullest, 0)
	}
	return capacity - len(taken)
}

func TestUnnumberedClassesEqualACountOfTheTicketsInAnyOrderOfChanges(t *testing.T) {
	const id rail.RunID = 7
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		shape := func() rail.Run {
			run := rail.Run{ID: id, Stops: rail.Stop(3 + random.IntN(4))}
			for range 3 {
				run.ClassSeats = append(run.ClassSeats, rail.NewClassSize(1+random.IntN(5), random.IntN(3) > 0))
			}
			return run
		}
		runs := &Runs{}
		var live []rail.Ticket
		changes := []func(){
			func() { runs.Put(shape()) },
			func() { runs.Put(shape()) },
			func() { runs.Delete(id) },
			func() {
				data, err := runs.AppendBinary(nil)
				require.NoError(t, err)
				require.NoError(t, runs.UnmarshalBinary(data))
			},
		}
		for range random.IntN(40) {
			from := rail.Stop(1 + random.IntN(5))
			ticket := rail.Ticket{Run: id, Seat: rail.Seat(random.IntN(10)), From: from, To: from + rail.Stop(1+random.IntN(3))}
			changes = append(changes, func() { runs.Take(&ticket, Hash(id)) })
			if random.IntN(3) > 0 {
				live = append(live, ticket)
				continue
			}
			changes = append(changes, func() {
				if runs.find(id, Hash(id)) == nil { // Free ignores a run that is not in memory
					runs.Put(shape())
				}
				runs.Free(&ticket, Hash(id))
			})
		}
		random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
		final := shape()
		changes = slices.Insert(changes, len(changes), func() { runs.Put(final) })
		for _, change := range changes {
			change()
		}

		// A second copy takes only the live tickets, so its pair table is kept up one sale at a time.
		direct := &Runs{}
		direct.Put(final)
		for i := range live {
			direct.Take(&live[i], Hash(id))
		}
		runs.Diff(direct, func(rail.RunID) bool { return false }, func(_ rail.RunID, what string) { t.Errorf("seed %d: %s", seed, what) })
		slot := runs.find(id, Hash(id))
		for class := range final.ClassSeats {
			for to := rail.Stop(2); to <= final.Stops; to++ {
				for from := rail.Stop(1); from < to; from++ {
					want := countByHand(final, live, class, from, to)
					require.Equal(t, want, runs.seats[slot.seats].Remaining(rail.Class(class), from, to, nil), "seed %d", seed)
					require.EqualValues(t, want, runs.table(slot)[pair(from, to)*3+class], "seed %d", seed)
				}
			}
		}
	}
}

func TestAnUnnumberedClassSoldBeyondItsCapacityIsFullAndNotIrregular(t *testing.T) {
	var runs Runs
	runs.Put(rail.Run{ID: 1, Stops: 3, ClassSeats: []rail.ClassSize{rail.NewClassSize(2, true)}})
	for range 5 {
		runs.Take(&rail.Ticket{Run: 1, From: 1, To: 2}, Hash(1))
	}
	slot := runs.find(1, Hash(1))
	assert.Equal(t, pairTable{0, 0, 2}, runs.table(slot))
	assert.Equal(t, used, slot.state)

	runs.FreeAll()
	assert.Equal(t, pairTable{2, 2, 2}, runs.table(slot))
}

func TestAQuotaKeepsTheLastPlacesOfAnUnnumberedClass(t *testing.T) {
	seats := NewSeats(rail.Run{Stops: 3, ClassSeats: []rail.ClassSize{4, rail.NewClassSize(5, true)}})
	seats.Take(4, 1, 2)
	withheld := []timetable.Block{{First: 0, End: 4}, {First: 7, End: 9}}
	assert.Equal(t, []rail.Seat{4, 4}, seats.OnSale(nil, 1, 1, 3, withheld))
	assert.Equal(t, 3, seats.Remaining(1, 2, 3, withheld))
}

func TestClosedPlacesLowerTheCapacityOfAnUnnumberedClass(t *testing.T) {
	seats := NewSeats(rail.Run{Stops: 3, ClassSeats: []rail.ClassSize{rail.NewClassSize(6, true)}})
	seats.Close([]rail.Seat{0, 1, 5})
	table := make(pairTable, tableSize(&seats))
	table.recount(&seats)
	assert.Equal(t, pairTable{3, 3, 3}, table)

	seats.claimRide(0, 1, 2, +1, table) // the index of a ticket without a coach, although place 0 is closed
	assert.Equal(t, pairTable{2, 2, 3}, table)
	// A place that is both closed and withheld is taken off only once.
	assert.Equal(t, 1, seats.Remaining(0, 1, 3, []timetable.Block{{First: 4, End: 6}}))
}

func TestATicketOnAClosedNumberedSeatChangesNoCount(t *testing.T) {
	seats := NewSeats(rail.Run{Stops: 2, ClassSeats: []rail.ClassSize{3}})
	seats.Take(0, 1, 2)
	seats.Close([]rail.Seat{0})
	table := make(pairTable, tableSize(&seats))
	table.recount(&seats)
	seats.claimRide(0, 1, 2, -1, table)
	assert.Equal(t, pairTable{2}, table)
}
