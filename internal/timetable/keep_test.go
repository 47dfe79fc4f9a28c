package timetable_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

func TestKeptRunsStayAsTheyWere(t *testing.T) {
	first := feedtest.SmallFeed.Build(t, feedtest.SmallPlan)
	// The next feed is in another zone, drops K2 and station C, and has another consist.
	changed := feedtest.SmallFeed.Replacing("agency.txt", "Asia/Shanghai", "Asia/Tokyo").
		Replacing("stops.txt", "C,CCC,Zürich Hbf", "E,CCC,Elsewhere").
		With("stop_times.txt", feedtest.StopTimesHeader+"G1,12:00:00,12:00:00,A,1\nG1,14:00:00,14:00:00,D,2\n")
	second := changed.Build(t, "fares: [{match: G1, base: {first: 9}}]\nquotas: [{match: G1, on_sale: {days_before: 3}}]")
	sold := []rail.RunID{feedtest.RunOf(t, first, "G1", "2027-01-10"), feedtest.RunOf(t, first, "K2", "2027-01-10"), feedtest.RunOf(t, first, "G1", "2027-01-10")}

	old := first
	for range 2 { // the second time, the old timetable's trips are themselves kept ones
		tt, err := second.Keep(old, sold)
		require.NoError(t, err)
		tt = feedtest.Reloaded(t, tt)
		for _, run := range sold {
			was, _ := first.Run(run)
			is, ok := tt.Run(run)
			require.True(t, ok)
			assert.True(t, is.Kept)
			assert.Equal(t, first.Shape(was), tt.Shape(is))
			assert.Equal(t, was.Source, is.Source)
			assert.Equal(t, first.Departs(was, run.Date(), 2), tt.Departs(is, run.Date(), 2))
		}
		assert.Equal(t, []string{"G1 2027-01-10 1-4 09:00+09"}, feedtest.Rows(t, tt, "A", "D", "2027-01-10"))
		assert.Equal(t, []string{"G1 2027-01-11 1-2 12:00+09"}, feedtest.Rows(t, tt, "A", "D", "2027-01-11"))
		assert.Equal(t, []string{"G1 2027-01-10 3-4 10:10+08"}, feedtest.Rows(t, tt, "Zürich Hbf", "D", "2027-01-10"))
		assert.Equal(t, "E", feedtest.Place(t, tt, "CCC").ID, "the feed's station keeps its code")
		_, ok := tt.Run(feedtest.RunOf(t, tt, "K2", "2027-01-11"))
		assert.False(t, ok)

		kept, _ := tt.Run(sold[0])
		fare, _ := tt.Fare(kept, 0, 1, 3)
		assert.Equal(t, rail.Money(900), fare)
		assert.True(t, kept.Rationed())

		replanned, err := tt.Replan(second.Plan(), 2)
		require.NoError(t, err)
		assert.Equal(t, feedtest.Stored(t, second), feedtest.Stored(t, replanned))
		old = tt
	}

	_, err := second.Keep(first, []rail.RunID{rail.NewRunID(1, feedtest.Day(t, "2030-01-01"))})
	require.ErrorContains(t, err, "no such run")
}

func TestShapeIgnoresTimes(t *testing.T) {
	shape := func(f feedtest.Files) string {
		tt := f.Build(t, feedtest.SmallPlan)
		return tt.Shape(&tt.Trips[0])
	}
	assert.Equal(t, shape(feedtest.SmallFeed), shape(feedtest.SmallFeed.Replacing("stop_times.txt", "09:02", "09:05")))
	assert.NotEqual(t, shape(feedtest.SmallFeed), shape(feedtest.SmallFeed.Replacing("stop_times.txt", "C,3", "A,3")))
}

func TestDamagedStoredFormIsRefused(t *testing.T) {
	data := feedtest.Stored(t, feedtest.SmallFeed.Build(t, feedtest.SmallPlan))
	for n := range data {
		_, err := timetable.Unmarshal(data[:n])
		require.ErrorContains(t, err, "damaged")
	}
	data[0]++
	_, err := timetable.Unmarshal(data)
	assert.ErrorContains(t, err, "upgrade seatgrid")
}
