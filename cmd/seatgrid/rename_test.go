package main

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestPassengersFollowARenamedTrain(t *testing.T) {
	t.Parallel()
	const date = "2031-03-03"
	ctx, now := t.Context(), time.Date(2031, 3, 3, 0, 0, 0, 0, time.UTC)
	salesPlan, err := plan.Parse("plan", []byte(`{consists: {one: [{coaches: [1], class: only, seats: 2}]}, trains: [{match: "*", consist: one}]}`))
	require.NoError(t, err)
	feed := func(trips ...string) *timetable.Timetable {
		return testfeed.Timetable(t, rail.DateOf(now), salesPlan, 2, append(trips, "z G9 DE 20:00")...)
	}
	c := testcluster.Start(t, testcluster.Options{Sources: 2, Days: 1, Now: now, Timetable: feed("old G1 ABC 12:00")})
	began := time.Now().Format(time.RFC3339Nano)
	channel, err := client.New(c.Nodes[0].URL, client.Options{Key: c.Keys[state.RoleOps]})
	require.NoError(t, err)
	consistent := client.Freshness{Consistent: true}

	passport := func(number string) client.Document { return client.Document{Type: "passport", Number: number} }
	order := func(tripID, number string, waitlist bool) (client.Order, error) {
		return channel.PlaceOrder(ctx, client.NewOrder{
			Legs:       []client.OrderLeg{{TripID: tripID, ServiceDate: date, FromStop: 1, ToStop: 3, Class: "only"}},
			Passengers: []client.Passenger{{Document: passport(number), Name: "Kim Example"}}, Waitlist: waitlist,
		}, 30*time.Second)
	}
	awaitStatus := func(o client.Order, status string) (got client.Order) {
		testcluster.Await(t, func(t *assert.CollectT) {
			var err error
			got, err = channel.Order(ctx, o.ID, 0)
			require.NoError(t, err)
			require.Equal(t, status, got.Status)
		})
		return got
	}
	// offered waits for the node to serve the newest import, and returns the trips from A to C.
	offered := func(published *importer.Summary) (ids []string) {
		testcluster.Await(t, func(t *assert.CollectT) {
			served, err := channel.Timetable(ctx)
			require.NoError(t, err)
			require.EqualValues(t, published.Version, served.Version)
		})
		answer, err := channel.Availability(ctx, client.Query{From: "A", To: "C", Date: date}, consistent)
		require.NoError(t, err)
		for _, train := range answer.Trains {
			ids = append(ids, train.TripID)
		}
		return ids
	}

	var orders []client.Order // paid, held, and two on the waitlist
	for _, number := range []string{"EX1", "EX2", "EX3", "EX4"} {
		o, err := order("old", number, true)
		require.NoError(t, err)
		orders = append(orders, o)
	}
	_, err = channel.Pay(ctx, orders[0].ID)
	require.NoError(t, err)

	assert.Equal(t, []string{"new"}, offered(c.Import(feed("new G1 ABC 12:05"))))
	_, err = order("new", "EX5", false)
	require.ErrorContains(t, err, "too few")
	_, err = order("old", "EX5", false)
	require.ErrorContains(t, err, "does not run")
	paid, err := channel.Pay(ctx, orders[1].ID)
	require.NoError(t, err)
	assert.Equal(t, "new", paid.Tickets[0].TripID)
	_, err = channel.Refund(ctx, paid.Tickets[0].ID)
	require.NoError(t, err)
	seated := awaitStatus(orders[2], "held")
	assert.Equal(t, paid.Tickets[0].Seat, seated.Tickets[0].Seat)

	assert.Empty(t, offered(c.Import(feed())), "a dropped run is not on sale")
	assert.Equal(t, "not_on_sale", awaitStatus(orders[3], "rejected").Reason)
	_, err = channel.Cancel(ctx, seated.ID)
	require.NoError(t, err)
	_, err = order("new", "EX5", false)
	require.ErrorContains(t, err, "no longer in the timetable")
	journeys := testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/v1/journeys?from=A&to=C&consistent=true&date="+date, "", nil)
	assert.Contains(t, string(journeys.Body), `"journeys":[]`)
	run, err := channel.Run(ctx, "new", date, consistent)
	require.NoError(t, err)
	assert.Equal(t, "withdrawn", run.Status)
	found, err := channel.Lookup(ctx, passport("EX1"), consistent)
	require.NoError(t, err)
	assert.Len(t, found.Tickets, 1)

	assert.Equal(t, []string{"back"}, offered(c.Import(feed("back G1 ABC 12:05"))))
	_, err = order("back", "EX5", false)
	require.NoError(t, err)
	c.SetNow(now.Add(12 * time.Hour))
	verdict, err := channel.CheckGate(ctx, client.GateCheck{Document: passport("EX1"), Station: "A", Direction: client.Entry})
	require.NoError(t, err)
	require.True(t, verdict.Admit, verdict.Message)
	assert.Equal(t, "back", verdict.Ticket.TripID)

	sh := shellFor(t, c)
	assert.Contains(t, sh.ok("verify"), "no differences")
	assert.Contains(t, sh.ok("cdc", "replay", "--from", began), "no differences")
	assert.Regexp(t, `(?s)"trip_id":"old".*"trip_id":"new".*"trip_id":"back"`, sh.ok("cdc", "tail", "--train", "G1"))
}
