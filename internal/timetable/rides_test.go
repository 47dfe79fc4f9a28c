package timetable_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/journeys"
)

func TestNightTrainHasAnEarlierServiceDay(t *testing.T) {
	tt := feedtest.SmallFeed.Build(t, feedtest.SmallPlan)
	assert.Equal(t, []string{"K2 2027-01-09 2-3 01:10+08"}, feedtest.Rows(t, tt, "B", "A", "2027-01-10"))
	assert.Empty(t, feedtest.Rows(t, tt, "B", "A", "2027-01-01"))

	var runs []rail.RunID
	for run := range tt.Runs(feedtest.Day(t, "2027-01-10"), feedtest.Day(t, "2027-01-10")) {
		runs = append(runs, run)
	}
	assert.Equal(t, []rail.RunID{feedtest.RunOf(t, tt, "G1", "2027-01-10"), feedtest.RunOf(t, tt, "K2", "2027-01-09"), feedtest.RunOf(t, tt, "K2", "2027-01-10")}, runs)
	assert.InDelta(t, 30, tt.LongestTrip().Hours(), 0)

	from, to, date, dst := feedtest.Place(t, tt, "A"), feedtest.Place(t, tt, "D"), feedtest.Day(t, "2027-01-10"), make([]timetable.Ride, 0, 4)
	assert.Zero(t, testing.AllocsPerRun(10, func() { tt.Rides(dst, from, to, date) }))
}

func TestTimesCountFromNoonWhenClocksChange(t *testing.T) {
	tt := feedtest.SmallFeed.Replacing("agency.txt", "Asia/Shanghai", "America/New_York").
		Replacing("stop_times.txt", "08:00:00", "00:30:00").Build(t, feedtest.SmallPlan)
	assert.Equal(t, []string{"G1 2027-03-13 1-2 00:30-05", "G1 2027-03-14 1-2 23:30-05"}, feedtest.Rows(t, tt, "A", "B", "2027-03-13"))
	assert.Empty(t, feedtest.Rows(t, tt, "A", "B", "2027-03-14"))
	assert.Equal(t, []string{"G1 2027-03-14 2-3 09:02-04"}, feedtest.Rows(t, tt, "B", "C", "2027-03-14"))
}

func TestRidesEqualBruteForce(t *testing.T) {
	total := 0
	for seed := range uint64(40) {
		tt, _ := feedtest.RandomNetwork(t, rand.New(rand.NewPCG(seed, 3)))
		if seed%4 == 0 {
			tt.IndexRoom().Store(20)
		}
		for _, date := range []rail.Date{feedtest.Day(t, "2027-03-14"), feedtest.Day(t, "2027-06-01"), feedtest.Day(t, "2027-11-07")} {
			// allRides lists a call's rides in order of stops, so the first to each station stays.
			seen := map[timetable.Ride]bool{}
			all := slices.DeleteFunc(feedtest.AllRides(tt, date, date), func(r timetable.Ride) bool {
				key := timetable.Ride{Run: r.Run, From: r.From, ToStation: r.ToStation}
				again := seen[key]
				seen[key] = true
				return again || rail.DateOf(tt.Local(r.FromStation, r.Departs)) != date
			})
			slices.SortFunc(all, timetable.CompareRides)
			for _, from := range tt.Places.All() {
				for _, to := range tt.Places.All() {
					want := slices.DeleteFunc(slices.Clone(all), func(r timetable.Ride) bool { return !from.Has(r.FromStation) || !to.Has(r.ToStation) })
					require.True(t, slices.Equal(want, tt.Rides(nil, from, to, date)), "seed %d, %s to %s on %s", seed, from.ID, to.ID, date)
					total += len(want)
				}
			}
		}
		require.GreaterOrEqual(t, tt.IndexRoom().Load(), int64(0))
	}
	assert.Greater(t, total, 5000)
}

func TestConcurrentFirstUseChargesTheIndexOnce(t *testing.T) {
	roomAfter := func(users int) int64 {
		tt, _ := feedtest.RandomNetwork(t, rand.New(rand.NewPCG(1, 1)))
		date := feedtest.Day(t, "2027-06-01")
		var group sync.WaitGroup
		for range users {
			group.Go(func() {
				for _, p := range tt.Places.All() {
					tt.Rides(nil, p, tt.Places.All()[3], date)
					_, err := journeys.Find(t.Context(), tt, journeys.Query{From: p, To: tt.Places.All()[3], Date: date, MaxChanges: 2}, nil)
					assert.NoError(t, err)
				}
			})
		}
		group.Wait()
		return tt.IndexRoom().Load()
	}
	assert.Equal(t, roomAfter(1), roomAfter(8))
}

func TestTripWithTheMostStops(t *testing.T) {
	f := feedtest.SmallFeed.With("stop_times.txt", feedtest.StopTimesHeader)
	for i := range rail.MaxStops {
		f["stops.txt"] += fmt.Sprintf("s%d,,s%[1]d\n", i+1)
		f["stop_times.txt"] += fmt.Sprintf("G1,%s,,s%d,%[2]d\n", rail.Seconds(i*60), i+1)
	}
	tt := f.Build(t, feedtest.SmallPlan+"quotas: [{match: G1, blocks: [{class: first, seats: 1, as_far_as: terminus}]}]")
	assert.Equal(t, []string{"G1 2027-01-10 254-255 04:13+08"}, feedtest.Rows(t, tt, "s254", "s255", "2027-01-10"))
	found, err := journeys.Find(t.Context(), tt, journeys.Query{From: feedtest.Place(t, tt, "s1"), To: feedtest.Place(t, tt, "s255"), Date: feedtest.Day(t, "2027-01-10"), MaxChanges: 2}, nil)
	require.NoError(t, err)
	require.Len(t, found, 1)
	alternatives, err := journeys.Alternatives(t.Context(), tt, nil, found[0].Legs, 0, nil)
	require.NoError(t, err)
	assert.Len(t, alternatives, 1)
}

func TestRideNamesWhyItCannotBeTaken(t *testing.T) {
	tt := feedtest.SmallFeed.Replacing("stop_times.txt", "stop_sequence", "stop_sequence,pickup_type,drop_off_type").
		Replacing("stop_times.txt", "09:02:00,B,2", "09:02:00,B,2,1,1").Build(t, feedtest.SmallPlan)
	run := feedtest.RunOf(t, tt, "G1", "2027-01-10")
	for want, r := range map[string]timetable.Ride{
		"does not run on 2028-01-10":              {Run: feedtest.RunOf(t, tt, "G1", "2028-01-10"), From: 1, To: 3},
		"does not run on 2027-01-10":              {Run: rail.NewRunID(99, run.Date()), From: 1, To: 3},
		"its stops count from 1 to 4":             {Run: run, From: 1, To: 5},
		"no ride from stop 3 to stop 3":           {Run: run, From: 3, To: 3},
		"nobody may board train G1 at stop 2, 长沙": {Run: run, From: 2, To: 3},
		"nobody may alight from train G1":         {Run: run, From: 1, To: 2},
	} {
		_, err := tt.Ride(r.Run, r.From, r.To)
		assert.ErrorContains(t, err, want)
	}
}
