package timetable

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
)

const networkStations = 12

// randomNetwork has loops, bans, night trains, thin calendars, two cities, a parent station,
// transfer rules and, on some seeds, two zones whose clocks change on 2027-03-14.
func randomNetwork(t testing.TB, random *rand.Rand) *Timetable {
	f := smallFeed.with("calendar.txt", calendarHeader+"0,1,1,1,1,1,1,1,20270101,20271231\n1,1,0,1,0,1,0,1,20270101,20271231\n")
	f["calendar_dates.txt"] = "service_id,date,exception_type\n1,20270313,1\n1,20270315,2\n2,20270314,1\n"
	zones := []string{"", ""}
	if random.IntN(2) == 0 {
		f["agency.txt"] = "agency_timezone\nAmerica/New_York\n"
		zones[random.IntN(2)] = []string{"", "America/Los_Angeles"}[random.IntN(2)]
	}
	f["stops.txt"] = "stop_id,stop_name,parent_station,stop_timezone\nP,P,,\ns0,s0,P,\ns1,s1,P,\n"
	for s := 2; s < networkStations; s++ {
		f["stops.txt"] += fmt.Sprintf("s%d,s%[1]d,,%s\n", s, zones[s%2])
	}
	f["transfers.txt"] = "from_stop_id,to_stop_id,transfer_type,min_transfer_time\n"
	for range random.IntN(8) {
		from := random.IntN(networkStations)
		to := []int{from, random.IntN(networkStations)}[random.IntN(2)]
		f["transfers.txt"] += fmt.Sprintf("s%d,s%d,%s\n", from, to, []string{"0,", "1,", "2,600", "2,14400", "3,"}[random.IntN(5)])
	}
	f["transfers.txt"] += []string{"", "P,P,2,3600\n"}[random.IntN(2)]
	f["trips.txt"] = "route_id,service_id,trip_id\n"
	f["stop_times.txt"] = "trip_id,arrival_time,departure_time,stop_id,stop_sequence,pickup_type,drop_off_type\n"
	for trip := range 8 + random.IntN(14) {
		f["trips.txt"] += fmt.Sprintf("r,%d,t%d\n", max(random.IntN(5)-2, 0), trip)
		at := Seconds(random.IntN(80)) * 1200
		for stop := range 2 + random.IntN(4) {
			leaves := at + Seconds(random.IntN(3))*600
			f["stop_times.txt"] += fmt.Sprintf("t%d,%s,%s,s%d,%d,%d,%d\n", trip, at, leaves, random.IntN(networkStations), stop, random.IntN(9)/8, random.IntN(9)/8)
			at = leaves + Seconds(1+random.IntN(12))*1200
		}
	}
	return f.build(t, "cities: {X: [s1, s2, s3], Y: [s4, s5]}")
}

// soldOut refuses the given percentage of rides, by a hash, and counts its calls.
func soldOut(percent uint64, calls *int) SeatCheck {
	return func(_ context.Context, rides []Ride) ([]bool, error) {
		*calls++
		buyable := make([]bool, len(rides))
		for i := range rides {
			buyable[i] = isBuyable(&rides[i], percent)
		}
		return buyable, nil
	}
}

func isBuyable(r *Ride, percent uint64) bool {
	h := (uint64(r.Run)<<16 | uint64(r.From)<<8 | uint64(r.To)) * 0x9e3779b97f4a7c15
	return (h^h>>29)*0xbf58476d1ce4e5b9>>40%100 >= percent
}

func allRides(tt *Timetable, first, last rail.Date) []Ride {
	var rides []Ride
	for run, trip := range tt.Runs(first, last) {
		for from := range rail.Stop(len(trip.Calls)) {
			for to := range rail.Stop(len(trip.Calls)) {
				if ride, err := tt.Ride(run, from+1, to+1); err == nil {
					rides = append(rides, ride)
				}
			}
		}
	}
	return rides
}

// connects is the rule for a change, written without the search's tables.
func connects(tt *Timetable, q JourneyQuery, in, out Ride) bool {
	a, b := in.ToStation, out.FromStation
	if out.Departs < in.Arrives || q.From.has(a) || q.To.has(a) || q.From.has(b) || q.To.has(b) {
		return false
	}
	parent := tt.Stations[a].Parent
	siblings := parent != noStation && parent == tt.Stations[b].Parent
	need := noChange
	if a == b || siblings {
		need = stationChange
	} else if tt.City(a) != "" && tt.City(a) == tt.City(b) {
		need = 7200
	}
	exact := false
	for _, rule := range tt.feed.Transfers {
		if rule.From == a && rule.To == b {
			need, exact = rule.Time, true
		} else if siblings && rule.From == parent && !exact {
			need = rule.Time
		}
	}
	if need == stationChange {
		need = 1200
	}
	return need != noChange && out.Departs-in.Arrives >= rail.Instant(need)
}

type outcome struct {
	departs, arrives rail.Instant
	legs             int
}

func bruteForce(tt *Timetable, q JourneyQuery, rides []Ride) []outcome {
	horizon := rail.InstantOf(time.Date(1970, 1, int(q.Date)+2, 0, 0, 0, 0, tt.Local(q.From.Stations[0], 0).Location()).Add(tt.Horizon()))
	all := map[outcome]bool{}
	var extend func(departs rail.Instant, last Ride, legs int)
	extend = func(departs rail.Instant, last Ride, legs int) {
		if last.Arrives >= horizon || rail.DateOf(tt.Local(last.FromStation, last.Departs)) > q.LastDay {
			return
		}
		if q.To.has(last.ToStation) {
			all[outcome{departs, last.Arrives, legs}] = true
		}
		for i := 0; i < len(rides) && legs <= q.MaxChanges; i++ {
			if connects(tt, q, last, rides[i]) {
				extend(departs, rides[i], legs+1)
			}
		}
	}
	for _, r := range rides {
		if q.From.has(r.FromStation) && r.Departs >= q.Earliest && rail.DateOf(tt.Local(r.FromStation, r.Departs)) == q.Date {
			extend(r.Departs, r, 1)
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

func TestJourneysEqualBruteForce(t *testing.T) {
	byLegs, mostCalls := map[int]int{}, 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 7))
		tt := randomNetwork(t, random)
		date := day(t, "2027-03-12") + rail.Date(random.IntN(4))
		for _, percent := range []uint64{0, 30, 60} {
			rides := slices.DeleteFunc(allRides(tt, date-1, date+6), func(r Ride) bool { return !isBuyable(&r, percent) })
			for range 4 {
				q := JourneyQuery{
					From: tt.places[random.IntN(len(tt.places))], To: tt.places[random.IntN(len(tt.places))],
					Date: date, LastDay: date + rail.Date(random.IntN(8)), MaxChanges: min(random.IntN(10), 2),
					Earliest: rail.Instant(date)*rail.SecondsPerDay + rail.Instant(random.IntN(rail.SecondsPerDay)-rail.SecondsPerDay/2),
				}
				calls := 0
				journeys, err := tt.Journeys(t.Context(), q, soldOut(percent, &calls))
				require.NoError(t, err)
				var got []outcome
				for _, j := range journeys {
					got = append(got, outcome{j.Departs(), j.Arrives(), len(j.Legs)})
					byLegs[len(j.Legs)]++
					require.True(t, q.From.has(j.Legs[0].FromStation) && q.To.has(j.Legs[len(j.Legs)-1].ToStation))
					for i, leg := range j.Legs {
						require.True(t, slices.Contains(rides, leg), "seed %d: a leg cannot be bought", seed)
						require.True(t, i == 0 || connects(tt, q, j.Legs[i-1], leg), "seed %d: a change cannot be made", seed)
					}
				}
				require.Equal(t, bruteForce(tt, q, rides), got, "seed %d, %d%% sold out", seed, percent)
				mostCalls = max(mostCalls, calls)
			}
		}
	}
	assert.Equal(t, 4, mostCalls)
	assert.Greater(t, min(byLegs[1], byLegs[2], byLegs[3]), 100, "the networks should have journeys of every length")
}

func TestJourneysPassOnErrors(t *testing.T) {
	tt := smallFeed.build(t, smallPlan)
	q := JourneyQuery{From: place(t, tt, "A"), To: place(t, tt, "D"), Date: day(t, "2027-01-10"), MaxChanges: 2}
	stale := errors.New("stale")
	_, err := tt.Journeys(t.Context(), q, func(context.Context, []Ride) ([]bool, error) { return nil, stale })
	require.ErrorIs(t, err, stale)

	journeys, err := tt.Journeys(t.Context(), q, nil)
	require.NoError(t, err)
	assert.Len(t, journeys, 1)

	q.MaxChanges = 3
	_, err = tt.Journeys(t.Context(), q, nil)
	assert.ErrorContains(t, err, "from 0 to 2 changes")
}

func TestAlternatives(t *testing.T) {
	tt := smallFeed.build(t, smallPlan)
	offers := func(from, to rail.Stop, now string, onSale ...string) (offers []string) {
		ride, err := tt.Ride(runOf(t, tt, "G1", "2027-01-10"), from, to)
		require.NoError(t, err)
		name := func(r Ride) string { return fmt.Sprintf("%d-%d", r.From, r.To) }
		found, err := tt.Alternatives(t.Context(), []Ride{ride}, instant(t, "2027-01-10T"+now+":00+08:00"), func(_ context.Context, rides []Ride) (buyable []bool, _ error) {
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
}

// BenchmarkJourneys adds the usual cost of a seat check across nodes to each search's own time.
func BenchmarkJourneys(b *testing.B) {
	const perCall, perRide = 50 * time.Microsecond, 100 * time.Nanosecond
	tt, date := realFeed(b, china), day(b, "2027-02-05")
	ends := map[string]func(*rand.Rand) (from, to *Place){
		"one-train": func(r *rand.Rand) (from, to *Place) { return randomPair(tt, r) },
		"anywhere": func(r *rand.Rand) (from, to *Place) {
			from, _ = randomPair(tt, r)
			_, to = randomPair(tt, r)
			return from, to
		},
		"cities": func(r *rand.Rand) (from, to *Place) {
			from, _ = randomPair(tt, r)
			_, to = randomPair(tt, r)
			return cmp.Or(tt.placeAt(from.station, cityLevel), from), cmp.Or(tt.placeAt(to.station, cityLevel), to)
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
					q := JourneyQuery{Date: date, LastDay: date + 14, MaxChanges: 2}
					q.From, q.To = ends[name](random)
					start, network := time.Now(), time.Duration(0)
					_, err := tt.Journeys(b.Context(), q, func(ctx context.Context, rides []Ride) ([]bool, error) {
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
