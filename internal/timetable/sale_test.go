package timetable_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

func TestFares(t *testing.T) {
	const planText = feedtest.SmallPlan + `currency: cny
cities: {North: [C, D]}
fares:
  - match: "G*"
    per_km: {second: 0.5}
    base: {second: 2}
    minimum: {second: 60}
    round_to: 0.5
    table:
      - {from: North, to: A, prices: {First: 300}}
      - {from: A, to: D, prices: {first: 333.3}}
`
	tt := feedtest.SmallFeed.Build(t, planText)
	fare := func(trip int, c rail.Class, from, to rail.Stop) string {
		if price, ok := tt.Fare(&tt.Trips[trip], c, from, to); ok {
			return price.String()
		}
		return "none"
	}
	assert.Equal(t, "CNY", tt.Currency)
	assert.Equal(t, "169.00", fare(0, 1, 1, 4), "333.6 km")
	assert.Equal(t, "60.00", fare(0, 1, 1, 2), "the minimum")
	assert.Equal(t, "333.30", fare(0, 0, 1, 4), "stations before cities")
	assert.Equal(t, "300.00", fare(0, 0, 1, 3), "either direction")
	assert.Equal(t, "none", fare(0, 0, 1, 2))
	assert.Equal(t, "none", fare(1, 1, 1, 2))

	tt = feedtest.SmallFeed.With("stop_times.txt", "trip_id,arrival_time,departure_time,stop_id,stop_sequence,shape_dist_traveled\n"+
		"G1,8:00,8:00,A,1,0\nG1,9:00,9:00,B,2,400\n").Build(t, planText+"distance_unit: km")
	assert.Equal(t, "202.00", fare(0, 1, 1, 2))

	text, err := json.Marshal([]rail.Money{55300, -5})
	require.NoError(t, err)
	assert.Equal(t, "[553.00,-0.05]", string(text))
	var back []rail.Money
	require.NoError(t, json.Unmarshal(text, &back))
	assert.Equal(t, []rail.Money{55300, -5}, back)
}

func TestSale(t *testing.T) {
	// Second class is seats 8 to 248, in coaches of 60.
	tt := feedtest.SmallFeed.Build(t, feedtest.SmallPlan+`quotas:
  - match: "G*"
    on_sale: {days_before: 5, at: "08:30"}
    blocks:
      - {class: second, seats: 70, as_far_as: terminus, reuse: true}
      - {class: second, coaches: [4], board_at: [长沙], release_hours: 1.5}
      - {class: first, seats: 8, board_at: origin, as_far_as: C}
`)
	trip, date := &tt.Trips[0], feedtest.Day(t, "2027-01-10")
	withheld := func(from, to rail.Stop, now string) []timetable.Block {
		blocks, open := tt.Sale(nil, trip, date, from, to, feedtest.Instant(t, "2027-01-"+now+"+08:00"))
		require.True(t, open)
		return blocks
	}
	opens, _ := tt.SaleOpens(trip, date)
	assert.Equal(t, feedtest.Instant(t, "2027-01-05T08:30:00+08:00"), opens)
	_, open := tt.Sale(nil, trip, date, 1, 4, opens-1)
	assert.False(t, open)

	first, coach, low, high := timetable.Block{First: 0, End: 8, Reuse: false}, timetable.Block{First: 128, End: 188, Reuse: false}, timetable.Block{First: 118, End: 128, Reuse: true}, timetable.Block{First: 188, End: 248, Reuse: true}
	assert.Equal(t, []timetable.Block{first, low, coach, high}, withheld(1, 2, "05T08:30:00"))
	assert.Equal(t, []timetable.Block{low, coach, high}, withheld(1, 3, "06T00:00:00"))
	assert.Equal(t, []timetable.Block{first}, withheld(2, 4, "06T00:00:00"))
	assert.Equal(t, []timetable.Block{coach}, withheld(1, 4, "10T06:29:59"))
	assert.Empty(t, withheld(1, 4, "10T06:30:00"))

	assert.True(t, trip.Rationed())
	assert.False(t, tt.Trips[1].Rationed())
	blocks := make([]timetable.Block, 0, 4)
	assert.Zero(t, testing.AllocsPerRun(10, func() { tt.Sale(blocks, trip, date, 1, 2, opens) }))
}
