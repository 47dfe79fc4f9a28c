package timetable_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

const datedPlan = `
consists:
  short: [{coaches: [1], class: second, seats: 10}]
  long: [{coaches: [1-2], class: second, seats: 10}]
trains:
  - {match: G1, dates: [2027-01-10 to 2027-01-11, 2027/1/14], consist: long}
  - {match: [G1, "*"], consist: short}
fares:
  - {match: "G*", dates: 2027-01-11..2027-01-12, base: {second: 9}}
  - {match: "*", base: {second: 5}}
quotas:
  - {match: G1, dates: 2027年1月12日, on_sale: {days_before: 1}}
`

func TestRulesHoldOnTheirDates(t *testing.T) {
	first := feedtest.Day(t, "2027-01-09")
	describe := func(tt *timetable.Timetable) (days []string) {
		for day := first; day < first+6; day++ {
			_, trip, runs := tt.FindRun("G1", day)
			require.True(t, runs, day)
			fare, _ := tt.Fare(trip, 0, 1, 2)
			days = append(days, fmt.Sprintf("%d seats at %d, %t", trip.Consist.Classes[0].Seats, int64(fare), trip.Rationed()))
			assert.Len(t, tt.Rides(nil, feedtest.Place(t, tt, "A"), feedtest.Place(t, tt, "D"), day),
				len(feedtest.SmallFeed.Build(t, feedtest.SmallPlan).Rides(nil, feedtest.Place(t, tt, "A"), feedtest.Place(t, tt, "D"), day)))
		}
		return days
	}
	want := []string{
		"10 seats at 500, false", "20 seats at 500, false", "20 seats at 900, false",
		"10 seats at 900, true", "10 seats at 500, false", "20 seats at 500, false",
	}
	built := feedtest.SmallFeed.Build(t, datedPlan)
	assert.Equal(t, want, describe(built))

	succession, err := built.Succeed(timetable.History{Sources: 2})
	require.NoError(t, err)
	stored, err := succession.Timetable.MarshalBinary()
	require.NoError(t, err)
	loaded, err := timetable.Unmarshal(stored)
	require.NoError(t, err)
	assert.Equal(t, want, describe(loaded))

	// Kept runs hold on to their seats, and each takes the fares of its own day.
	kept, err := loaded.Keep(loaded, []rail.RunID{feedtest.RunOf(t, loaded, "G1", "2027-01-10"), feedtest.RunOf(t, loaded, "G1", "2027-01-14")})
	require.NoError(t, err)
	assert.Equal(t, want, describe(kept))
}

func TestWrongDatesAreRefused(t *testing.T) {
	for rule, message := range map[string]string{
		`dates: 10/01/2027`:               "start with the year",
		`dates: 2027-01-12 to 2027-01-10`: "ends before it starts",
		`dates: 2027-01-01 to 2037-01-01`: "at most 1000 different days",
		`dates: []`:                       "`dates` is empty",
		`dates: 2027-01-10, source: 1`:    "the same on every day",
	} {
		_, err := plan.Parse("plan.yaml", []byte("consists: {a: [{coaches: 1, class: second, seats: 1}]}\ntrains: [{match: G1, consist: a, "+rule+"}]"))
		assert.ErrorContains(t, err, "line 2", rule)
		assert.ErrorContains(t, err, message, rule)
	}
}
