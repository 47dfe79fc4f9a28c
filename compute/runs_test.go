package compute

import (
	"errors"
	"flag"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// ask answers one item from a table, as the grid would.
func ask(runs *Runs, id rail.RunID, arg uint64) (Remaining, grid.Outcome) {
	var (
		r      grid.Read
		copies grid.Copies
	)
	r.Header = make([]byte, 8)
	r.Add(0, Hash(id), uint64(id), arg)
	copies[Hash(id).Partition()].Entries[Kind] = runs
	Answerer(func() *Railway { return nil })(&r, &copies, []int32{0})
	return r.Result(0), r.Items[0].Outcome
}

func left(t require.TestingT, runs *Runs, id rail.RunID, from, to rail.Stop) (counts []int) {
	remaining, outcome := ask(runs, id, uint64(from)|uint64(to)<<8)
	require.Equal(t, grid.Answered, outcome)
	for class := range rail.Class(remaining.Classes()) {
		counts = append(counts, remaining.Of(class))
	}
	return counts
}

func sell(runs *Runs, tickets ...rail.Ticket) {
	for _, t := range tickets {
		runs.Take(&t, Hash(t.Run))
	}
}

func differences(have, want *Runs) (found []string) {
	have.Diff(want, func(rail.RunID) bool { return false }, func(_ rail.RunID, what string) { found = append(found, what) })
	return found
}

func TestASaleChangesExactlyTheOverlappingPairs(t *testing.T) {
	var runs Runs
	runs.Put(rail.Run{ID: 1, Stops: 5, ClassSeats: []rail.ClassSize{10, 20}})
	sell(&runs, rail.Ticket{Run: 1, Seat: 12, From: 2, To: 4})
	for from := rail.Stop(1); from < 5; from++ {
		for to := from + 1; to <= 5; to++ {
			want := []int{10, 19}
			if to <= 2 || from >= 4 {
				want[1] = 20
			}
			assert.Equal(t, want, left(t, &runs, 1, from, to), "%d to %d", from, to)
		}
	}
}

func TestAFreeSeatOnEachLegIsNotASeatForTheRide(t *testing.T) {
	var runs Runs
	runs.Put(rail.Run{ID: 1, Stops: 3, ClassSeats: []rail.ClassSize{2}})
	sell(&runs, rail.Ticket{Run: 1, Seat: 0, From: 1, To: 2}, rail.Ticket{Run: 1, Seat: 1, From: 2, To: 3})
	assert.Equal(t, []int{1}, left(t, &runs, 1, 1, 2))
	assert.Equal(t, []int{1}, left(t, &runs, 1, 2, 3))
	assert.Equal(t, []int{0}, left(t, &runs, 1, 1, 3))
}

func TestASeatIsTakenWhileAnyTicketCoversIt(t *testing.T) {
	var runs Runs
	runs.Put(rail.Run{ID: 1, Stops: 3, ClassSeats: []rail.ClassSize{2}})
	first, second := rail.Ticket{Run: 1, From: 1, To: 3}, rail.Ticket{Run: 1, From: 2, To: 3}
	sell(&runs, first, second)
	assert.Equal(t, []int{1}, left(t, &runs, 1, 1, 2))
	assert.Equal(t, []int{1}, left(t, &runs, 1, 2, 3))
	assert.Equal(t, map[rail.RunID]Irregularity{1: {OverlappingSeats: 1}}, maps.Collect(runs.Irregular()))
	runs.Free(&first, Hash(1))
	assert.Equal(t, []int{2}, left(t, &runs, 1, 1, 2))
	assert.Equal(t, []int{1}, left(t, &runs, 1, 2, 3))
	assert.Empty(t, maps.Collect(runs.Irregular()))
}

func TestARunThatCannotBeTrustedIsRefused(t *testing.T) {
	var runs Runs
	runs.Put(rail.Run{ID: 1, Stops: 3, ClassSeats: []rail.ClassSize{2}})
	runs.Free(&rail.Ticket{Run: 1, From: 1, To: 3}, Hash(1))
	_, outcome := ask(&runs, 1, 1|2<<8)
	assert.Equal(t, grid.Faulted, outcome, "the copy missed a sale")
	assert.Empty(t, left(t, &runs, 2, 1, 2), "a run that Postgres lacks is not on sale")
	runs.Sweep(1, func(rail.RunID) bool { return true })
	_, outcome = ask(&runs, 1, 1|2<<8)
	assert.Equal(t, grid.Faulted, outcome, "a clock ahead of the asker's swept the run")
}

func TestQuotaBlocksAndReuse(t *testing.T) {
	seats := NewSeats(rail.Run{Stops: 4, ClassSeats: []rail.ClassSize{70}})
	seats.Take(65, 1, 2)
	assert.Equal(t, 60, seats.Remaining(0, 2, 4, []timetable.Block{{First: 60, End: 70}}))
	assert.Equal(t, []rail.Seat{65}, seats.OnSale(nil, 0, 2, 4, []timetable.Block{{First: 0, End: 70, Reuse: true}}))
	first, last := seats.Gap(65, 2, 3)
	assert.Equal(t, []rail.Stop{2, 4}, []rail.Stop{first, last})
}

// The model keeps a list of tickets, and counts by looking at each.
func TestCountsEqualAListOfTickets(t *testing.T) {
	require.NoError(t, errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40")))
	rapid.Check(t, func(t *rapid.T) {
		run := rail.Run{
			ID: 7, Stops: rapid.SampledFrom([]rail.Stop{2, 3, 9, maxTableStops, maxTableStops + 1, rail.MaxStops}).Draw(t, "stops"),
			ClassSeats: rapid.SliceOfN(rapid.Map(rapid.Int16Range(1, 70), func(n int16) rail.ClassSize { return rail.ClassSize(n) }), 1, 3).Draw(t, "classes"),
		}
		shape, runs := NewSeats(run), &Runs{}
		runs.Put(run)
		var sold []rail.Ticket
		ride := func() (from, to rail.Stop) {
			a := rapid.IntRange(1, int(run.Stops)-1).Draw(t, "from")
			return rail.Stop(a), rail.Stop(rapid.IntRange(a+1, int(run.Stops)).Draw(t, "to"))
		}
		free := func(seat rail.Seat, from, to rail.Stop) bool {
			return !slices.ContainsFunc(sold, func(o rail.Ticket) bool { return o.Seat == seat && o.From < to && from < o.To })
		}
		t.Repeat(map[string]func(*rapid.T){
			"sell": func(t *rapid.T) {
				ticket := rail.Ticket{Run: run.ID, Seat: rail.Seat(rapid.IntRange(0, int(shape.size())-1).Draw(t, "seat"))}
				if ticket.From, ticket.To = ride(); free(ticket.Seat, ticket.From, ticket.To) {
					sold = append(sold, ticket)
					sell(runs, ticket)
				}
			},
			"resell, taking before freeing": func(*rapid.T) {
				if len(sold) > 0 {
					old := sold[0]
					next := rail.Ticket{Run: run.ID, Seat: old.Seat}
					sold = sold[1:]
					if next.From, next.To = ride(); free(next.Seat, next.From, next.To) {
						sold = append(sold, next)
						sell(runs, next)
					}
					runs.Free(&old, Hash(run.ID))
				}
			},
			"transfer": func(t *rapid.T) {
				data, err := runs.AppendBinary(nil)
				require.NoError(t, err)
				var twin Runs
				require.NoError(t, twin.UnmarshalBinary(data))
				require.Empty(t, differences(runs, &twin))
				runs = &twin
			},
			"open and sweep other runs": func(*rapid.T) {
				for id := range rail.RunID(40) {
					runs.Put(rail.Run{ID: 100 + id, Stops: 4, ClassSeats: []rail.ClassSize{5}})
				}
				runs.Sweep(0, func(id rail.RunID) bool { return id != run.ID })
				require.Equal(t, 1, runs.Len())
			},
			"": func(t *rapid.T) {
				from, to := ride()
				want := make([]int, len(run.ClassSeats))
				for seat := range shape.size() {
					if free(seat, from, to) {
						want[shape.classOf(seat)]++
					}
				}
				require.Equal(t, want, left(t, runs, run.ID, from, to))
				every, _ := ask(runs, run.ID, askEveryPair)
				require.Equal(t, want[0], every.Pair(&timetable.Trip{Calls: make([]timetable.Call, run.Stops)}, from, to).Of(0))
			},
		})
	})
}

func TestDiffSeesOneFlippedBit(t *testing.T) {
	for what, damage := range map[string]func(*Runs){
		"its seats differ":            func(r *Runs) { r.seats[0].taken[1] ^= 1 << 9 },
		"its stops or classes differ": func(r *Runs) { r.Delete(1) },
		"its counts differ":           func(r *Runs) { r.tables[2] ^= 1 },
		"its status differs":          func(r *Runs) { r.find(1, Hash(1)).state ^= cancelled },
		"the run is missing":          func(r *Runs) { r.remove(r.find(1, Hash(1))) },
		"the run should not exist":    func(r *Runs) { r.Put(rail.Run{ID: 2, Stops: 2}) },
	} {
		var have, want Runs
		for _, runs := range []*Runs{&have, &want} {
			runs.Put(rail.Run{ID: 1, Stops: 3, ClassSeats: []rail.ClassSize{20}})
			sell(runs, rail.Ticket{Run: 1, From: 1, To: 2})
		}
		damage(&have)
		assert.Equal(t, []string{what}, differences(&have, &want))
	}
}

func FuzzUnmarshalRuns(f *testing.F) {
	var runs Runs
	runs.Put(rail.Run{ID: 1, Stops: 4, ClassSeats: []rail.ClassSize{3, 70}})
	runs.Put(rail.Run{ID: 2, Stops: 3, Cancelled: true, ClassSeats: []rail.ClassSize{9}})
	sell(&runs, rail.Ticket{Run: 1, Seat: 5, From: 1, To: 3})
	seed, _ := runs.AppendBinary(nil)
	f.Add(seed, uint64(1|3<<8))
	f.Add(seed, uint64(askEveryPair))
	f.Fuzz(func(t *testing.T, data []byte, arg uint64) {
		var before, after runtime.MemStats
		var runs Runs
		runtime.ReadMemStats(&before)
		err := runs.UnmarshalBinary(data)
		runtime.ReadMemStats(&after)
		// An unsold run's 48 bytes can rightly stand for a 64 KB table.
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20+10_000*len(data)))
		if err == nil {
			ask(&runs, 1, arg)
			sell(&runs, rail.Ticket{Run: 1, Seat: rail.Seat(arg >> 32), From: rail.Stop(arg), To: rail.Stop(arg >> 8)})
		}
	})
}
