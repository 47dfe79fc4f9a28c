package api_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const businessSeats = 21

func (n network) journeys(t *testing.T, q client.JourneyQuery) client.Journeys {
	t.Helper()
	found, err := n.client(t, 0).Journeys(t.Context(), q, consistent)
	require.NoError(t, err)
	return found
}

func usesTrain(found client.Journeys, train string) bool {
	return slices.ContainsFunc(found.Journeys, func(j client.Journey) bool {
		return slices.ContainsFunc(j.Legs, func(leg client.Leg) bool { return leg.Train == train })
	})
}

func testJourneys(t *testing.T, n network) {
	q := client.JourneyQuery{From: "青岛", To: "上海", Date: "2031-03-04"}
	found := n.journeys(t, q)
	require.NotEmpty(t, found.Journeys)
	for _, j := range found.Journeys {
		require.Equal(t, len(j.Legs)-1, j.Changes)
		require.Positive(t, j.Changes, "no train is direct")
		assert.Equal(t, "青岛", found.Stations[j.Legs[0].From])
		for i, leg := range j.Legs {
			direct := n.ask(t, client.Query{From: leg.From, To: leg.To, Date: leg.Departs.Format(time.DateOnly), Train: leg.Train})
			assert.Equal(t, []client.Row{leg.Row}, direct.Trains)
			assert.NotEmpty(t, leg.Fare)
			if i > 0 {
				assert.GreaterOrEqual(t, leg.Departs.Sub(j.Legs[i-1].Arrives), 20*time.Minute)
			}
		}
	}
	q.MaxChanges = new(0)
	none := n.journeys(t, q)
	assert.Empty(t, none.Journeys)
	assert.WithinDuration(t, time.Now(), none.AsOf, time.Hour)

	ride := n.whole(t, "G7", 2)
	for seat := range rail.Seat(businessSeats - 1) {
		n.Sell(testcluster.Sale{Run: ride.Run, Seat: seat, From: ride.From, To: ride.To})
	}
	q = client.JourneyQuery{From: "VNP", To: "AOH", Date: "2031-03-05", Class: "business"}
	assert.True(t, usesTrain(n.journeys(t, q), "G7"), "one seat is left")
	q.Seats = 2
	found = n.journeys(t, q)
	require.NotEmpty(t, found.Journeys)
	assert.False(t, usesTrain(found, "G7"))
	q.Class = ""
	assert.True(t, usesTrain(n.journeys(t, q), "G7"), "another class has two")
}

func testAlternatives(t *testing.T, n network) {
	ride := n.whole(t, "G9", 2)
	for seat := range rail.Seat(businessSeats) {
		sale := testcluster.Sale{Run: ride.Run, Seat: seat, From: ride.From, To: ride.To}
		switch seat {
		case 0:
			sale.To = 3
		case 1:
			sale.From = 3
		}
		n.Sell(sale)
	}
	q := n.query(ride)
	row := n.ask(t, q).Trains[0]
	assert.Zero(t, row.Remaining["business"], "though every leg has a free seat")
	assert.Equal(t, []string{"business"}, row.Waitlist)

	found := n.journeys(t, client.JourneyQuery{From: q.From, To: q.To, Date: q.Date, Class: "business"})
	require.Len(t, found.Alternatives, 1)
	other := found.Alternatives[0]
	assert.Equal(t, "seat_change", other.Kind)
	assert.Equal(t, row.Ride, other.Ride)
	require.Len(t, other.Legs, 2)
	assert.Equal(t, [2]int{3, 3}, [2]int{other.Legs[0].ToStop, other.Legs[1].FromStop})
	for _, leg := range other.Legs {
		assert.Equal(t, map[string]int{"business": 1}, leg.Remaining)
	}
}
