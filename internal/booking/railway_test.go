package booking_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// Every train calls at A to E, an hour apart. G1 and G2 leave at 08:00, G3 at 13:00, and K4 at 22:00.
var departures = map[string]int{"G1": 8, "G2": 8, "G3": 13, "K4": 22}

// plan gives G2 and G3 the last source. Class "one" has one seat, and "two" has two.
const salesPlan = `currency: CNY
consists:
  small:
    - {coaches: [1], class: one, seats: 1}
    - {coaches: [1], class: two, seats: 2}
    - {coaches: [2-4], class: second, seats: 10, row: "ABC DF"}
    - {coaches: [5-14], class: many, seats: 100, row: "ABC DF"}
trains:
  - {match: [G2, G3], consist: small, source: %d}
  - {match: "*", consist: small, source: 1}
fares:
  - {match: "*", base: {one: 100, two: 50.5, second: 10, many: 1}}
`

func build(t testing.TB, sources int, stops, morePlan string) *timetable.Timetable {
	parsed, err := plan.Parse("plan.yaml", []byte(fmt.Sprintf(salesPlan, sources)+morePlan))
	require.NoError(t, err)
	return buildUnder(t, parsed, sources, stops)
}

func buildUnder(t testing.TB, parsed *plan.Plan, sources int, stops string) *timetable.Timetable {
	trips, times := "route_id,service_id,trip_id,trip_short_name\n", "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"
	for trip, hour := range departures {
		trips += fmt.Sprintf("r,daily,%s,%[1]s\n", trip)
		for i, stop := range stops {
			times += fmt.Sprintf("%s,%02d:00:00,%02[2]d:00:00,%c,%d\n", trip, hour+i, stop, i+1)
		}
	}
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"agency.txt": "agency_name,agency_timezone\nRail,Asia/Shanghai\n", "routes.txt": "route_id,route_short_name\nr,R\n",
		"stops.txt":    "stop_id,stop_name\nA,Ash\nB,Birch\nC,Cedar\nD,Date\nE,Elm\n",
		"calendar.txt": "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\ndaily,1,1,1,1,1,1,1,20310101,20321231\n",
		"trips.txt":    trips, "stop_times.txt": times,
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	feed, err := gtfs.ReadFS(files, nil)
	require.NoError(t, err)
	tt, err := timetable.Build(feed, parsed, sources)
	require.NoError(t, err)
	return tt
}

// railway is a cluster with a test to fail. Subtests share the cluster, and each takes days of its own.
type railway struct {
	*testcluster.Cluster
	t     *testing.T
	days  *atomic.Int64
	calls *atomic.Int64
}

func start(t *testing.T, nodes, sources int, morePlan string, configure func(*node.Config)) railway {
	return on(t, testcluster.Start(t, testcluster.Options{
		Nodes: nodes, Sources: sources, Days: 40, Timetable: build(t, sources, "ABCDE", morePlan), Configure: configure,
	}))
}

func on(t *testing.T, c *testcluster.Cluster) railway {
	return railway{c, t, new(atomic.Int64), new(atomic.Int64)}
}

func (r railway) run(name string, test func(t *testing.T, r railway, day string)) {
	r.t.Run(name, func(t *testing.T) {
		r.t = t
		test(t, r, r.newDay())
	})
}

func (r railway) newDay() string { return (r.First + rail.Date(r.days.Add(1))).String() }

type leg struct {
	TripID string `json:"trip_id"`
	Date   string `json:"service_date"`
	From   int    `json:"from_stop"`
	To     int    `json:"to_stop"`
	Class  string `json:"class"`
}

type person struct {
	Type   string `json:"id_type"`
	Number string `json:"id_number"`
	Name   string `json:"name"`
	Wish   string `json:"wish,omitempty"`
}

type body struct {
	Legs       []leg    `json:"legs"`
	Passengers []person `json:"passengers"`
	Waitlist   bool     `json:"waitlist"`
}

type ticket struct {
	leg
	ID, Replaces            int64
	Status, Label, Position string
	Coach, Seat, Passenger  int
	Fare                    float64
}

type order struct {
	ID, Status, Reason, Position, Hint, Detail string
	Place                                      int
	Total                                      float64
	Tickets                                    []ticket
}

var people atomic.Int64

func strangers(n int) (party []person) {
	for range n {
		party = append(party, person{Type: "passport", Number: fmt.Sprintf("ZZ%07d", people.Add(1)), Name: "Kim Example"})
	}
	return party
}

func single(legs ...leg) body { return body{Legs: legs, Passengers: strangers(1)} }

func waiting(l leg, party int) body { return body{[]leg{l}, strangers(party), true} }

// call takes the nodes in turn.
func (r railway) call(method, path string, content any, headers ...string) testcluster.Reply {
	r.t.Helper()
	return testcluster.Call(r.t, method, r.Nodes[int(r.calls.Add(1))%len(r.Nodes)].URL+path, r.Keys[state.RoleSales], content, headers...)
}

func (r railway) post(path string, content any, headers ...string) testcluster.Reply {
	r.t.Helper()
	return r.call(http.MethodPost, path, content, headers...)
}

const placeAndWait = "/v1/orders?wait=30s&consistent=true"

// place requires an order to be decided as outcome: a status, or the reason for its rejection.
func (r railway) place(b body, outcome string, headers ...string) order {
	r.t.Helper()
	o := testcluster.Decode[order](r.t, r.post(placeAndWait, b, headers...), http.StatusOK)
	require.Equal(r.t, outcome, o.outcome())
	return o
}

func (o order) outcome() string {
	if o.Status == "rejected" {
		return o.Reason
	}
	return o.Status
}

func (r railway) enqueue(b body) order {
	r.t.Helper()
	return testcluster.Decode[order](r.t, r.post("/v1/orders", b), http.StatusAccepted)
}

func (r railway) buy(b body) order {
	r.t.Helper()
	return r.step(r.place(b, "held"), "pay")
}

func (r railway) step(o order, step string) order {
	r.t.Helper()
	return testcluster.Decode[order](r.t, r.post("/v1/orders/"+o.ID+"/"+step, nil), http.StatusOK)
}

func (r railway) get(o order) order {
	r.t.Helper()
	return testcluster.Decode[order](r.t, r.call(http.MethodGet, "/v1/orders/"+o.ID, nil), http.StatusOK)
}

func (r railway) await(o order, outcome string) (now order) {
	r.t.Helper()
	testcluster.Await(r.t, func(c *assert.CollectT) {
		now = testcluster.Decode[order](c, r.call(http.MethodGet, "/v1/orders/"+o.ID, nil), http.StatusOK)
		require.Equal(c, outcome, now.outcome())
	})
	return now
}

func (r railway) refused(reply testcluster.Reply, status int, code string) {
	r.t.Helper()
	require.Equal(r.t, code, testcluster.Decode[struct{ Code string }](r.t, reply, status).Code, "%s", reply.Body)
}

// remaining asks availability.
func (r railway) remaining(l leg) int {
	r.t.Helper()
	path := fmt.Sprintf("/v1/availability?consistent=true&from=%c&to=%c&date=%s&train=%s", 'A'+l.From-1, 'A'+l.To-1, l.Date, l.TripID)
	answer := testcluster.Decode[struct {
		Trains []struct{ Remaining map[string]int }
	}](r.t, r.call(http.MethodGet, path, nil), http.StatusOK)
	require.Len(r.t, answer.Trains, 1)
	return answer.Trains[0].Remaining[l.Class]
}

func (r railway) source(l leg) *source.DB {
	if l.TripID == "G2" || l.TripID == "G3" {
		return r.Store.Sources[len(r.Store.Sources)-1]
	}
	return r.Store.First()
}

const insertTicket = `
	INSERT INTO seatgrid.tickets (trip_id, service_date, from_stop, to_stop, class, coach, seat, id_type, id_number)
	VALUES ($1, $2, $3, $4, $5, $6, $7, 'passport', $8) RETURNING id`

func (r railway) sellBySQL(l leg, coach, seat int, number string) (id int64) {
	r.t.Helper()
	require.NoError(r.t, r.source(l).Pool.QueryRow(r.t.Context(), insertTicket, l.TripID, l.Date, l.From, l.To, l.Class, coach, seat, number).Scan(&id))
	return id
}

func (r railway) count(source *source.DB, sql string, arguments ...any) (n int) {
	r.t.Helper()
	require.NoError(r.t, source.Pool.QueryRow(r.t.Context(), sql, arguments...).Scan(&n))
	return n
}

func (r railway) liveTickets(l leg) int {
	r.t.Helper()
	return r.count(r.source(l), `SELECT count(*) FROM seatgrid.tickets WHERE trip_id = $1 AND service_date = $2 AND status IN ('held', 'paid')`, l.TripID, l.Date)
}

func (r railway) allocator() *node.Node { return r.allocatorOf(0) }

func (r railway) allocatorOf(source rail.Source) (found *node.Node) {
	r.t.Helper()
	testcluster.Await(r.t, func(c *assert.CollectT) {
		for _, n := range r.Nodes {
			if n.Booking.AllocatesFor(source) {
				found = n
			}
		}
		require.NotNil(c, found)
	})
	return found
}

// holdUp stops the allocator's commits in a source until release is called.
func (r railway) holdUp(source *source.DB) (release func()) {
	r.t.Helper()
	r.allocatorOf(source.Number)
	tx, err := source.Pool.Begin(r.t.Context())
	require.NoError(r.t, err)
	_, err = tx.Exec(r.t.Context(), `SELECT FROM seatgrid.allocator_fence FOR UPDATE`)
	require.NoError(r.t, err)
	release = func() { _ = tx.Rollback(r.t.Context()) }
	r.t.Cleanup(release)
	return release
}
