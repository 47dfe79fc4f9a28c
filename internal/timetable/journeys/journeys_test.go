package journeys_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/journeys"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// soldOut refuses the given percentage of rides, by a hash, and counts its calls.
func soldOut(percent uint64, calls *int) journeys.SeatCheck {
	return func(_ context.Context, rides []timetable.Ride) ([]bool, error) {
		*calls++
		buyable := make([]bool, len(rides))
		for i := range rides {
			buyable[i] = isBuyable(&rides[i], percent)
		}
		return buyable, nil
	}
}

func isBuyable(r *timetable.Ride, percent uint64) bool {
	h := (uint64(r.Run)<<16 | uint64(r.From)<<8 | uint64(r.To)) * 0x9e3779b97f4a7c15
	return (h^h>>29)*0xbf58476d1ce4e5b9>>40%100 >= percent
}

// connects is the rule for a change, written without the search's tables.
func connects(tt *timetable.Timetable, transfers []timetable.Transfer, q journeys.Query, in, out timetable.Ride) bool {
	a, b := in.ToStation, out.FromStation
	if out.ExpectedDeparts() < in.ExpectedArrives() || q.From.Has(a) || q.To.Has(a) || q.From.Has(b) || q.To.Has(b) {
		return false
	}
	parent := tt.Stations[a].Parent
	siblings := parent != places.NoStation && parent == tt.Stations[b].Parent
	need := timetable.NoChange
	if a == b || siblings {
		need = timetable.UsualChange
	} else if tt.City(a) != "" && tt.City(a) == tt.City(b) {
		need = 7200
	}
	narrowest := -1 // stays so until a rule for these very stops is found
	for _, rule := range transfers {
		if rule.From == a && rule.To == b {
			from, to := narrowness(rule.FromTrips, &tt.Trips[in.Trip]), narrowness(rule.ToTrips, &tt.Trips[out.Trip])
			// Of two rules that are equally narrow, the one that is narrower about the first train wins.
			if score := (from+to)*10 + from; min(from, to) >= 0 && score >= narrowest {
				need, narrowest = rule.Time, score
			}
		} else if siblings && rule.From == parent && narrowest < 0 {
			need = rule.Time
		}
	}
	if need == timetable.UsualChange {
		need = 1200
	}
	return need != timetable.NoChange && out.ExpectedDeparts()-in.ExpectedArrives() >= rail.Instant(need)
}

// narrowness scores one side of a transfer, so that a trip outweighs two routes. It is -1 if the trip is not among those named.
func narrowness(choice timetable.TripChoice, trip *timetable.Trip) int {
	switch choice {
	case timetable.TripChoice{}:
		return 0
	case timetable.TripChoice{Route: trip.Service.Route}:
		return 1
	case timetable.TripChoice{Trip: trip.ID}:
		return 3
	}
	return -1
}

type outcome struct {
	departs, arrives rail.Instant
	legs             int
}

func bruteForce(tt *timetable.Timetable, transfers []timetable.Transfer, q journeys.Query, rides []timetable.Ride) []outcome {
	horizon := rail.InstantOf(time.Date(1970, 1, int(q.Date)+2, 0, 0, 0, 0, tt.Local(q.From.Stations[0], 0).Location()).Add(tt.Horizon()))
	all := map[outcome]bool{}
	var extend func(departs rail.Instant, last timetable.Ride, legs int)
	extend = func(departs rail.Instant, last timetable.Ride, legs int) {
		if last.ExpectedArrives() >= horizon || rail.DateOf(tt.Local(last.FromStation, last.Departs)) > q.LastDay {
			return
		}
		if q.To.Has(last.ToStation) {
			all[outcome{departs, last.ExpectedArrives(), legs}] = true
		}
		for i := 0; i < len(rides) && legs <= q.MaxChanges; i++ {
			if connects(tt, transfers, q, last, rides[i]) {
				extend(departs, rides[i], legs+1)
			}
		}
	}
	for _, r := range rides {
		if q.From.Has(r.FromStation) && r.ExpectedDeparts() >= q.Earliest && rail.DateOf(tt.Local(r.FromStation, r.ExpectedDeparts())) == q.Date {
			extend(r.ExpectedDeparts(), r, 1)
		}
	}
	var best []outcome
	for o := range all {
		beaten := false
		for p := range all {
			beaten = beaten || p != o && p.departs >= o.departs && p.arrives <= o.arrives && p.legs <= o.legs
		}
		if !beaten {
			best = append(best, o)
		}
	}
	slices.SortFunc(best, func(a, b outcome) int { return int(cmp.Or(a.departs-b.departs, a.arrives-b.arrives)) })
	return best
}

// randomDisruptions changes a share of the runs of some days, as operators and feeds do. Delays grow and shrink
// along a run, and may be negative or longer than a day.
func randomDisruptions(tt *timetable.Timetable, random *rand.Rand, first, last rail.Date) *running.Table {
	var entries []running.Entry
	for run, trip := range tt.Runs(first, last) {
		if random.IntN(2) == 0 {
			continue
		}
		entry := running.Entry{Run: run, Cancelled: random.IntN(10) == 0}
		entry.Disruption.Feed.Expires = 1
		late := []rail.Seconds{0, -1200, 1200, 5400, 30 * 3600}[random.IntN(5)]
		for i := range trip.Calls {
			arrival := late
			late += rail.Seconds(random.IntN(9)-4) * 1200
			entry.Disruption.Feed.Delays = append(entry.Disruption.Feed.Delays, rail.StopDelay{Arrival: arrival, Departure: late})
			late += rail.Seconds(random.IntN(7)-3) * 600
			if random.IntN(8) == 0 {
				entry.Disruption.Skipped = append(entry.Disruption.Skipped, rail.Stop(i+1))
			}
		}
		entries = append(entries, entry)
	}
	table, _ := running.NewTable(entries, 0)
	return table
}

func TestJourneysEqualBruteForce(t *testing.T) {
	t.Parallel()
	compareWithBruteForce(t, false)
}

func TestJourneysUnderDelaysEqualBruteForce(t *testing.T) {
	t.Parallel()
	compareWithBruteForce(t, true)
}

func compareWithBruteForce(t *testing.T, disrupted bool) {
	byLegs, mostCalls := map[int]int{}, 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 7))
		tt, transfers := feedtest.RandomNetwork(t, random)
		date := feedtest.Day(t, "2027-03-12") + rail.Date(random.IntN(4))
		var table *running.Table
		if disrupted {
			table = randomDisruptions(tt, random, date-1, date+3)
		}
		var served []timetable.Ride
		for _, ride := range feedtest.AllRides(tt, date-1, date+6) {
			if table.Adjust(&ride) {
				served = append(served, ride)
			}
		}
		for _, percent := range []uint64{0, 30, 60} {
			rides := slices.DeleteFunc(slices.Clone(served), func(r timetable.Ride) bool { return !isBuyable(&r, percent) })
			for range 4 {
				q := journeys.Query{
					From: tt.Places.All()[random.IntN(len(tt.Places.All()))], To: tt.Places.All()[random.IntN(len(tt.Places.All()))],
					Date: date, LastDay: date + rail.Date(random.IntN(8)), MaxChanges: min(random.IntN(10), 2),
					Earliest: rail.Instant(date)*rail.SecondsPerDay + rail.Instant(random.IntN(rail.SecondsPerDay)-rail.SecondsPerDay/2),
				}
				q.Changes = journeys.NewChanges(tt, table)
				calls := 0
				found, err := journeys.Find(t.Context(), tt, q, soldOut(percent, &calls))
				require.NoError(t, err)
				var got []outcome
				for _, j := range found {
					got = append(got, outcome{j.Departs(), j.Arrives(), len(j.Legs)})
					byLegs[len(j.Legs)]++
					require.True(t, q.From.Has(j.Legs[0].FromStation) && q.To.Has(j.Legs[len(j.Legs)-1].ToStation))
					for i, leg := range j.Legs {
						require.True(t, slices.Contains(rides, leg), "seed %d: a leg cannot be bought", seed)
						require.True(t, i == 0 || connects(tt, transfers, q, j.Legs[i-1], leg), "seed %d: a change cannot be made", seed)
					}
				}
				require.Equal(t, bruteForce(tt, transfers, q, rides), got, "seed %d, %d%% sold out", seed, percent)
				mostCalls = max(mostCalls, calls)
			}
		}
	}
	assert.Equal(t, 4, mostCalls)
	assert.Greater(t, min(byLegs[1], byLegs[2], byLegs[3]), 100, "the networks should have journeys of every length")
}

func TestJourneysPassOnErrors(t *testing.T) {
	tt := feedtest.SmallFeed.Build(t, feedtest.SmallPlan)
	q := journeys.Query{From: feedtest.Place(t, tt, "A"), To: feedtest.Place(t, tt, "D"), Date: feedtest.Day(t, "2027-01-10"), MaxChanges: 2}
	stale := errors.New("stale")
	_, err := journeys.Find(t.Context(), tt, q, func(context.Context, []timetable.Ride) ([]bool, error) { return nil, stale })
	require.ErrorIs(t, err, stale)

	found, err := journeys.Find(t.Context(), tt, q, nil)
	require.NoError(t, err)
	assert.Len(t, found, 1)

	q.MaxChanges = 3
	_, err = journeys.Find(t.Context(), tt, q, nil)
	assert.ErrorContains(t, err, "from 0 to 2 changes")
}

func TestAlternatives(t *testing.T) {
	tt := feedtest.SmallFeed.Build(t, feedtest.SmallPlan)
	var table *running.Table
	offers := func(from, to rail.Stop, now string, onSale ...string) (offers []string) {
		ride, err := tt.Ride(feedtest.RunOf(t, tt, "G1", "2027-01-10"), from, to)
		require.NoError(t, err)
		require.True(t, table.Adjust(&ride))
		name := func(r timetable.Ride) string { return fmt.Sprintf("%d-%d", r.From, r.To) }
		found, err := journeys.Alternatives(t.Context(), tt, table, []timetable.Ride{ride}, feedtest.Instant(t, "2027-01-10T"+now+":00+08:00"), func(_ context.Context, rides []timetable.Ride) (buyable []bool, _ error) {
			for _, r := range rides {
				buyable = append(buyable, slices.Contains(onSale, name(r)))
			}
			return buyable, nil
		})
		require.NoError(t, err)
		for _, a := range found {
			assert.Equal(t, ride, a.Ride)
			offer := string(a.Kind)
			for _, leg := range a.Legs {
				offer += " " + name(leg)
			}
			offers = append(offers, offer)
		}
		return offers
	}
	assert.Equal(t, []string{"seat_change 1-3 3-4"}, offers(1, 4, "07:00", "1-2", "2-4", "1-3", "3-4"), "the longer halt")
	assert.Empty(t, offers(1, 4, "07:00", "1-2", "3-4"))
	assert.Equal(t, []string{"longer_ticket 2-4"}, offers(2, 3, "07:00", "1-4", "1-3", "2-4"))
	assert.Equal(t, []string{"longer_ticket 1-4"}, offers(2, 3, "07:00", "1-4"))
	assert.Empty(t, offers(2, 3, "08:30", "1-4"), "that ticket's train has left")
	assert.Equal(t, []string{"seat_change 1-2 2-3", "longer_ticket 1-4"}, offers(1, 3, "07:00", "1-2", "2-3", "1-4"))

	late := rail.Disruption{Delays: []rail.Seconds{3600, 3600, 3600, 3600}}
	table, _ = running.NewTable([]running.Entry{{Run: feedtest.RunOf(t, tt, "G1", "2027-01-10"), Disruption: late}}, 0)
	assert.Equal(t, []string{"longer_ticket 1-4"}, offers(2, 3, "08:30", "1-4"), "the train is late, and has not left")
	table, _ = running.NewTable([]running.Entry{{Run: feedtest.RunOf(t, tt, "G1", "2027-01-10"), Disruption: rail.Disruption{Skipped: []rail.Stop{3}}}}, 0)
	assert.Equal(t, []string{"seat_change 1-2 2-4"}, offers(1, 4, "07:00", "1-2", "2-4", "1-3", "3-4"), "no ticket ends at a skipped stop")
}

// BenchmarkJourneys adds the usual cost of a seat check across nodes to each search's own time.
func BenchmarkJourneys(b *testing.B) {
	const perCall, perRide = 50 * time.Microsecond, 100 * time.Nanosecond
	tt, date := feedtest.RealFeed(b, feedtest.China), feedtest.Day(b, "2027-02-05")
	ends := map[string]func(*rand.Rand) (from, to *timetable.Place){
		"one-train": func(r *rand.Rand) (from, to *timetable.Place) { return feedtest.RandomPair(tt, r) },
		"anywhere": func(r *rand.Rand) (from, to *timetable.Place) {
			from, _ = feedtest.RandomPair(tt, r)
			_, to = feedtest.RandomPair(tt, r)
			return from, to
		},
		"cities": func(r *rand.Rand) (from, to *timetable.Place) {
			from, _ = feedtest.RandomPair(tt, r)
			_, to = feedtest.RandomPair(tt, r)
			return cmp.Or(tt.Places.At(from.Stations[0], places.CityLevel), from), cmp.Or(tt.Places.At(to.Stations[0], places.CityLevel), to)
		},
	}
	for _, name := range []string{"one-train", "anywhere", "cities"} {
		for _, percent := range []uint64{0, 30, 90} {
			b.Run(fmt.Sprintf("%s/sold-out=%d%%", name, percent), func(b *testing.B) {
				random := rand.New(rand.NewPCG(1, 2))
				var times []time.Duration
				calls, asked := 0, 0
				check := soldOut(percent, &calls)
				for b.Loop() {
					q := journeys.Query{Date: date, LastDay: date + 14, MaxChanges: 2}
					q.From, q.To = ends[name](random)
					start, network := time.Now(), time.Duration(0)
					_, err := journeys.Find(b.Context(), tt, q, func(ctx context.Context, rides []timetable.Ride) ([]bool, error) {
						network += perCall + time.Duration(len(rides))*perRide
						asked += len(rides)
						return check(ctx, rides)
					})
					times = append(times, time.Since(start)+network)
					require.NoError(b, err)
				}
				slices.Sort(times)
				b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
				b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
				b.ReportMetric(float64(calls)/float64(b.N), "checks/op")
				b.ReportMetric(float64(asked)/float64(b.N), "rides/op")
			})
		}
	}
}

// BenchmarkJourneysUnderDelays makes each search twice, with and without delays to 5,000 runs of its day.
func BenchmarkJourneysUnderDelays(b *testing.B) {
	tt, date := feedtest.RealFeed(b, feedtest.China), feedtest.Day(b, "2027-02-05")
	random := rand.New(rand.NewPCG(1, 2))
	var entries []running.Entry
	for _, i := range random.Perm(len(tt.Trips))[:5000] {
		entry := running.Entry{Run: rail.NewRunID(tt.Trips[i].No, date)}
		late := 60 * rail.Seconds(1+random.IntN(60))
		for range tt.Trips[i].Calls {
			entry.Disruption.Delays = append(entry.Disruption.Delays, late)
			late = max(late+60*rail.Seconds(random.IntN(3)-1), 0)
		}
		entries = append(entries, entry)
	}
	table, _ := running.NewTable(entries, 0)
	changes := [2]*journeys.Changes{nil, journeys.NewChanges(tt, table)}
	var took [2]time.Duration
	calls := 0
	for b.Loop() {
		q := journeys.Query{Date: date, LastDay: date + 14, MaxChanges: 2}
		q.From, _ = feedtest.RandomPair(tt, random)
		_, q.To = feedtest.RandomPair(tt, random)
		for _, i := range random.Perm(2) { // the second search finds the caches warm
			q.Changes = changes[i]
			start := time.Now()
			_, err := journeys.Find(b.Context(), tt, q, soldOut(30, &calls))
			took[i] += time.Since(start)
			require.NoError(b, err)
		}
	}
	b.ReportMetric(float64(took[0])/float64(took[1]), "of-usual-rate")
}
