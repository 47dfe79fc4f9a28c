package control_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// firstDay is that of every cluster here. Its trains call hourly from 08:00 UTC.
const firstDay = "2031-03-03"

func at(hour, minute int) time.Time { return time.Date(2031, 3, 3, hour, minute, 0, 0, time.UTC) }

// network builds trips as testdb.Network does, under a plan that has a second consist to swap to.
func network(t *testing.T, trips ...string) *timetable.Timetable {
	t.Helper()
	salesPlan, err := plan.Parse("plan.yaml", []byte(`
consists:
  long:
    - {coaches: [1], class: first, seats: 2}
    - {coaches: [2, 3], class: second, seats: 4}
  short:
    - {coaches: [2], class: second, seats: 5}
    - {coaches: [1], class: first, seats: 1}
trains:
  - {match: "*", consist: long}
`))
	require.NoError(t, err)
	return testdb.NetworkUnder(t, salesPlan, trips...)
}

// railway is a cluster with the calls that these tests make.
type railway struct {
	*testcluster.Cluster
	t *testing.T
	// calls counts the calls, which go to each node in turn.
	calls *int
}

func startRailway(t *testing.T, nodes, sources int, trips ...string) railway {
	t.Helper()
	c := testcluster.Start(t, testcluster.Options{Nodes: nodes, Sources: sources, Timetable: network(t, trips...), Now: at(7, 0)})
	var err error
	c.Keys[state.RoleControl], err = state.RegistryOf(c.Store).AddKey(t.Context(), "desk", state.RoleControl)
	require.NoError(t, err)
	return railway{c, t, new(int)}
}

func (r railway) call(role state.Role, method, path string, body any) testcluster.Reply {
	r.t.Helper()
	*r.calls++
	if text, ok := body.(string); ok {
		body = []byte(text)
	}
	return testcluster.Call(r.t, method, r.Nodes[*r.calls%len(r.Nodes)].URL+path, r.Keys[role], body)
}

func (r railway) tryPatch(trip, query, body string) testcluster.Reply {
	return r.call(state.RoleControl, http.MethodPatch, "/v1/runs/"+trip+"/"+firstDay+query, body)
}

func (r railway) patch(trip, body string) wire.RunPatchResult {
	r.t.Helper()
	return testcluster.Decode[wire.RunPatchResult](r.t, r.tryPatch(trip, "", body), http.StatusOK)
}

// rows returns today's rows of one train between two stations.
func (r railway) rows(trip, from, to string) []wire.Row {
	r.t.Helper()
	reply := r.call("", http.MethodGet, "/v1/availability?consistent=true&train="+trip+"&from="+from+"&to="+to, nil)
	return testcluster.Decode[wire.Availability](r.t, reply, http.StatusOK).Trains
}

func (r railway) run(trip string) (rail.RunID, *timetable.Trip) {
	run, found, ok := r.Timetable.FindRun(trip, r.First)
	require.True(r.t, ok)
	return run, found
}

// sell sells a seat from a stop to stop 4.
func (r railway) sell(trip string, passenger int, seat rail.Seat, from rail.Stop) wire.TicketID {
	run, _ := r.run(trip)
	return wire.TicketID(r.Sell(testcluster.Sale{Run: run, Seat: seat, From: from, To: 4, Passenger: passenger}))
}

func document(passenger int) wire.Document {
	d, _ := simulate.Passenger(passenger)
	return wire.Document{Type: d.Type, Number: d.Number}
}

func (r railway) ticketOf(passenger int) wire.Ticket {
	r.t.Helper()
	reply := r.call(state.RoleGate, http.MethodPost, "/v1/tickets/lookup?consistent=true", document(passenger))
	tickets := testcluster.Decode[wire.Tickets](r.t, reply, http.StatusOK).Tickets
	require.Len(r.t, tickets, 1)
	return tickets[0]
}

func (r railway) enter(passenger int, station string) wire.Verdict {
	r.t.Helper()
	check := wire.GateCheck{Document: document(passenger), Station: station, Direction: wire.Entry}
	return testcluster.Decode[wire.Verdict](r.t, r.call(state.RoleGate, http.MethodPost, "/v1/gates/check?consistent=true", check), http.StatusOK)
}

func (r railway) order(trip string, passenger, from, to int) testcluster.Reply {
	d := document(passenger)
	return r.call(state.RoleSales, http.MethodPost, "/v1/orders?consistent=true&wait=30s", map[string]any{
		"legs":       []any{map[string]any{"trip_id": trip, "service_date": firstDay, "from_stop": from, "to_stop": to, "class": "second"}},
		"passengers": []any{map[string]any{"id_type": d.Type, "id_number": d.Number, "name": "Li Lei"}},
	})
}

func (r railway) requireRefused(reply testcluster.Reply, status int, code string) {
	r.t.Helper()
	require.Equal(r.t, code, testcluster.Decode[wire.Problem](r.t, reply, status).Code)
}

func (r railway) requireHeld(reply testcluster.Reply) wire.Order {
	r.t.Helper()
	order := testcluster.Decode[wire.Order](r.t, reply, http.StatusOK)
	require.Equal(r.t, "held", order.Status)
	return order
}
