package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var consistent = client.Freshness{Consistent: true}

// network is a cluster whose every reply is checked against the OpenAPI file.
type network struct{ *testcluster.Cluster }

func startNetwork(t *testing.T, o testcluster.Options) network {
	t.Helper()
	return network{testcluster.Start(t, o)}
}

// client calls one node, once, with the ops key.
func (n network) client(t *testing.T, node int) *client.Client {
	t.Helper()
	c, err := client.New(n.Nodes[node].URL, client.Options{
		Key: n.Keys[state.RoleOps], Pinned: true, Attempts: 1, Timeout: testcluster.Patience, Transport: conforming{t},
	})
	require.NoError(t, err)
	return c
}

// send calls the first node with the ops key. It posts if it has a body.
func (n network) send(t *testing.T, path, body string, headers ...string) testcluster.Reply {
	t.Helper()
	if body == "" {
		return n.sendAs(t, n.Keys[state.RoleOps], http.MethodGet, path, body, headers...)
	}
	return n.sendAs(t, n.Keys[state.RoleOps], http.MethodPost, path, body, headers...)
}

func (n network) sendAs(t *testing.T, key, method, path, body string, headers ...string) testcluster.Reply {
	t.Helper()
	reply := testcluster.Call(t, method, n.Nodes[0].URL+path, key, []byte(body), headers...)
	path, _, _ = strings.Cut(path, "?")
	require.NoError(t, conforms(method, path, reply))
	return reply
}

// whole returns a train's ride from end to end, on a day of the window.
func (n network) whole(t *testing.T, train string, day int) timetable.Ride {
	t.Helper()
	i := slices.IndexFunc(n.Timetable.Trips, func(trip timetable.Trip) bool { return trip.ID == train })
	require.GreaterOrEqual(t, i, 0, train)
	trip, run := n.Run(timetable.TripIndex(i), day)
	ride, err := n.Timetable.Ride(run, 1, rail.Stop(len(trip.Calls)))
	require.NoError(t, err)
	return ride
}

// rideIn returns a ride of the second day whose tickets live in a source.
func (n network) rideIn(t *testing.T, source rail.Source) timetable.Ride {
	t.Helper()
	i := slices.IndexFunc(n.Timetable.Trips, func(trip timetable.Trip) bool { return trip.Source == source && trip.ID[0] == 'G' })
	return n.whole(t, n.Timetable.Trips[i].ID, 1)
}

// query shows a ride's train alone.
func (n network) query(ride timetable.Ride) client.Query {
	q := n.Query(ride.Run, ride.From, ride.To)
	return client.Query{From: q.From, To: q.To, Date: q.Date, Train: n.Timetable.Trips[ride.Trip].Train}
}

// sell gives a passenger the seat with their own number, so that no two sales clash.
func (n network) sell(ride timetable.Ride, passenger int, status rail.Status) client.TicketID {
	sale := testcluster.Sale{Run: ride.Run, Seat: rail.Seat(passenger % 500), From: ride.From, To: ride.To, Status: status, Passenger: passenger}
	return client.TicketID(n.Sell(sale))
}

func (n network) cancel(ride timetable.Ride) {
	n.Exec(ride.Source, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE id = $1`, ride.Run)
}

func documentOf(passenger int) client.Document {
	d, _ := simulate.Passenger(passenger)
	return client.Document{Type: d.Type, Number: d.Number}
}

func requireProblem(t *testing.T, err error, status int, code string) {
	t.Helper()
	var p *client.Problem
	require.ErrorAs(t, err, &p)
	require.Equal(t, status, p.Status, p.Detail)
	require.Equal(t, code, p.Code, p.Detail)
}

// seatsLeft adds up an answer's counts.
func seatsLeft(answer client.Availability) (seats int) {
	for _, row := range answer.Trains {
		for _, n := range row.Remaining {
			seats += n
		}
	}
	return seats
}
