package testcluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Reply is a whole HTTP reply.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Call makes a request with an optional key and JSON body. headers are names and values in turn.
func Call(t require.TestingT, method, url, key string, body any, headers ...string) Reply {
	var content io.Reader
	switch body := body.(type) {
	case nil:
	case []byte:
		content = bytes.NewReader(body)
	default:
		text, err := json.Marshal(body)
		require.NoError(t, err)
		content = bytes.NewReader(text)
	}
	request, err := http.NewRequest(method, url, content)
	require.NoError(t, err)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return Reply{response.StatusCode, response.Header, text}
}

var client = &http.Client{Timeout: Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Decode requires a status, and returns the reply's JSON.
func Decode[T any](t require.TestingT, reply Reply, status int) (value T) {
	require.Equal(t, status, reply.Status, "%s", reply.Body)
	require.NoError(t, json.Unmarshal(reply.Body, &value), "%s", reply.Body)
	return value
}

// Run returns a trip and its run on a day of the window, counted from 0.
func (c *Cluster) Run(trip timetable.TripIndex, day int) (*timetable.Trip, rail.RunID) {
	t := &c.Timetable.Trips[trip]
	return t, rail.NewRunID(t.No, c.First+rail.Date(day))
}

// InsertTicket takes the arguments that TicketArguments returns.
const InsertTicket = `
	INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number, name)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`

// Sale is a ticket to sell by SQL. It is paid for unless Status says otherwise.
type Sale struct {
	Run      rail.RunID
	Seat     rail.Seat
	From, To rail.Stop
	Status   rail.Status
	// Passenger is a number for simulate.Passenger.
	Passenger int
}

// TicketArguments returns the arguments of InsertTicket.
func (c *Cluster) TicketArguments(s Sale) []any {
	trip, ok := c.Timetable.Run(s.Run)
	require.True(c.t, ok, "no such run")
	place := trip.Consist.Locate(s.Seat)
	document, name := simulate.Passenger(s.Passenger)
	return []any{
		trip.ID, s.Run.Date().UTC(), trip.Consist.Classes[place.Class].Name, place.CoachOrNil(), place.NumberOrNil(), int(s.From), int(s.To),
		cmp.Or(s.Status, rail.Paid).String(), document.Type, document.Number, name,
	}
}

// Sell sells a ticket by SQL, as a ticket window would.
func (c *Cluster) Sell(s Sale) (id rail.TicketID) {
	c.t.Helper()
	arguments := c.TicketArguments(s)
	trip, _ := c.Timetable.Run(s.Run)
	require.NoError(c.t, c.Store.Sources[trip.Source].Pool.QueryRow(c.t.Context(), InsertTicket, arguments...).Scan(&id))
	return id
}

// Exec runs SQL on a source.
func (c *Cluster) Exec(source rail.Source, sql string, arguments ...any) {
	c.t.Helper()
	_, err := c.Store.Sources[source].Pool.Exec(c.t.Context(), sql, arguments...)
	require.NoError(c.t, err)
}

// Simulate makes a number of seeded changes of every kind, by SQL.
func (c *Cluster) Simulate(seed uint64, changes int) {
	c.t.Helper()
	_, err := simulate.Run(c.t.Context(), c.Store, simulate.Options{Seed: seed, Count: changes, Workers: 1, Passengers: Passengers, Now: c.Now, Deletes: true})
	require.NoError(c.t, err)
}

// Passengers is how many people Simulate sells to.
const Passengers = 300

// Query returns the query that shows a ride.
func (c *Cluster) Query(run rail.RunID, from, to rail.Stop) workload.Query {
	ride, err := c.Timetable.Ride(run, from, to)
	require.NoError(c.t, err)
	stations := c.Timetable.Stations
	return workload.Query{From: stations[ride.FromStation].ID, To: stations[ride.ToStation].ID, Date: c.Timetable.Today(ride.FromStation, ride.Departs).String()}
}

// RequireAnswers requires every node's consistent answer to each query to equal SQL.
func (c *Cluster) RequireAnswers(t testing.TB, queries ...workload.Query) {
	t.Helper()
	for _, q := range queries {
		for _, n := range c.Nodes {
			require.NoError(t, workload.Check(t.Context(), c.Store, c.Timetable, n.URL, q, rail.InstantOf(c.Now())))
		}
	}
}

// RandomQueries draws seeded queries within the window.
func (c *Cluster) RandomQueries(seed uint64, n int) (queries []workload.Query) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range n {
		queries = append(queries, workload.Draw(random, c.Timetable, c.First, c.Days))
	}
	return queries
}

// RequireVerified requires every copy to equal Postgres.
func (c *Cluster) RequireVerified(t testing.TB) {
	t.Helper()
	report, err := c.Nodes[0].Verify(t.Context(), false, func(int, int) {})
	require.NoError(t, err)
	require.Empty(t, report.Differences)
}
