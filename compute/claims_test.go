package compute

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// ticketList is the independent count: it looks at every ticket for every question.
type ticketList []rail.Ticket

func (l ticketList) covering(seat rail.Seat, from, to rail.Stop) (tickets int) {
	for _, t := range l {
		if t.Seat == seat && t.From < to && from < t.To {
			tickets++
		}
	}
	return tickets
}

func (l ticketList) requireCounts(t *testing.T, runs *Runs, run rail.Run) {
	t.Helper()
	size := rail.Seat(run.ClassSeats[0] + run.ClassSeats[1])
	overlapping := map[rail.Seat]bool{}
	for from := rail.Stop(1); from < run.Stops; from++ {
		for to := from + 1; to <= run.Stops; to++ {
			want := []int{0, 0}
			for seat := range size {
				switch tickets := l.covering(seat, from, to); {
				case tickets == 0 && seat < rail.Seat(run.ClassSeats[0]):
					want[0]++
				case tickets == 0:
					want[1]++
				case tickets > 1 && to == from+1:
					overlapping[seat] = true
				}
			}
			require.Equal(t, want, left(t, runs, run.ID, from, to), "%d to %d", from, to)
		}
	}
	outside := slices.ContainsFunc(l, func(t rail.Ticket) bool { return t.Seat >= size || t.To > run.Stops })
	require.Equal(t, Irregularity{len(overlapping), outside}, maps.Collect(runs.Irregular())[run.ID])
}

func TestAnyTicketsInAnyOrderGiveTheCountOfAList(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		randomShape := func() rail.Run {
			return rail.Run{ID: 7, Stops: rail.Stop(4 + random.IntN(3)), ClassSeats: []rail.ClassSize{63, rail.ClassSize(2 + random.IntN(3))}}
		}
		run, runs := randomShape(), &Runs{}
		runs.Put(run)
		var live ticketList
		for range 30 {
			var changes []func()
			for range min(random.IntN(4), len(live)) {
				i := random.IntN(len(live))
				refunded := live[i]
				live = slices.Delete(live, i, i+1)
				changes = append(changes, func() { runs.Free(&refunded, Hash(run.ID)) })
			}
			for range random.IntN(4) {
				from := rail.Stop(1 + random.IntN(4))
				sold := rail.Ticket{Run: run.ID, Seat: rail.Seat(61 + random.IntN(6)), From: from, To: from + rail.Stop(1+random.IntN(2))}
				live = append(live, sold)
				changes = append(changes, func() { sell(runs, sold) })
			}
			if random.IntN(4) == 0 {
				run = randomShape()
				changes = append(changes, runs.DeleteAll)
			}
			changes = append(changes, func() {
				data, err := runs.AppendBinary(nil)
				require.NoError(t, err)
				require.NoError(t, runs.UnmarshalBinary(data))
			})
			random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
			for _, change := range changes {
				change()
			}
			runs.Put(run)
			live.requireCounts(t, runs, run)

			loaded := LoadRuns()
			loaded.Put(run)
			sell(loaded, live...)
			loaded.Settle()
			require.Empty(t, differences(runs, loaded), "seed %d", seed)
		}
	}
}
