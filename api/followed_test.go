package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// These tests write the followed tables themselves, so that they decide exactly how far a railway's database has come.
func TestFollowedTickets(t *testing.T) {
	t.Parallel()
	openGatesEarly := func(c *node.Config) { c.EntryWindow = 48 * time.Hour }
	f := &followedNetwork{network: startNetwork(t, testcluster.Options{Nodes: 3, Sources: 2, Days: 2, Configure: openGatesEarly})}
	f.store = followed.NewStore(f.Store)
	f.ride = f.rideIn(t, 1)
	own := slices.IndexFunc(f.Timetable.Trips, func(trip timetable.Trip) bool { return trip.Source == 1 && trip.Train[0] != 'G' })
	f.ownRide = f.whole(t, f.Timetable.Trips[own].ID, 1)
	f.capacity = f.seats(t, f.ride)

	ctx, stop := context.WithCancel(t.Context())
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for pace.Sleep(ctx, 10*time.Millisecond) {
			f.reportProgress(ctx)
		}
	})
	defer reporting.Wait()
	defer stop()

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"nothing is answered until the first load is complete", f.testFirstLoad},
		{"freshness is that of the railway's database", f.testFreshness},
		{"overlaps are counted exactly and named", f.testOverlaps},
		{"a row that cannot be placed makes its run inexact", f.testInexact},
		{"followed trains and tickets are sold elsewhere", f.testSoldElsewhere},
		{"pickup, and marks that outlast their row", f.testMarks},
		{"a connection between two followed tickets", f.testConnection},
		{"provisional marks, and a refund that arrives after them", f.testProvisional},
		{"a reshaped run is not exact until it is placed again", f.testReshape},
		{"checkpoints and a new node have it all", f.testCopies},
		{"truncating our own tickets keeps the followed ones", f.testTruncate},
		{"stopping frees the trains", f.testStop},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

// followedNetwork follows the G trains of a database named north.
type followedNetwork struct {
	network
	store         followed.Store
	ride, ownRide timetable.Ride
	capacity      int // of ride
	// reporting is held while progress is being reported, and up says whether it should be.
	reporting sync.Mutex
	up        atomic.Bool
}

// reportProgress does what a follower does when it has caught up.
func (f *followedNetwork) reportProgress(ctx context.Context) {
	f.reporting.Lock()
	defer f.reporting.Unlock()
	for _, db := range f.Store.Sources {
		if !f.up.Load() {
			return
		}
		if mark, err := db.CommitMark(ctx, db.Pool); err == nil {
			// If this fails, so does the read that waits for it.
			_, _ = db.Pool.Exec(ctx, `
				UPDATE seatgrid.followed_databases SET loaded_trains = trains, complete_micros = $1, complete_lsn = $2, fault = '',
					(version, last_day) = (SELECT version, last_day FROM seatgrid.edition)`, mark.Time, mark.LSN)
		}
	}
}

func (f *followedNetwork) setUp(up bool) {
	f.reporting.Lock()
	defer f.reporting.Unlock()
	f.up.Store(up)
}

func (f *followedNetwork) setFault(cause string) {
	for source := range f.Store.Sources {
		f.Exec(rail.Source(source), `UPDATE seatgrid.followed_databases SET fault = $1`, cause)
	}
}

// place stores a passenger's paid ticket under the key "k" and their number.
func (f *followedNetwork) place(t *testing.T, ride timetable.Ride, seat rail.Seat, passenger int) (id client.TicketID) {
	t.Helper()
	document, _ := simulate.Passenger(passenger)
	key := f.Store.DocumentKey()
	hash := key.Hash(document)
	require.NoError(t, f.Store.Sources[ride.Source].Pool.QueryRow(t.Context(), `
		INSERT INTO seatgrid.followed_tickets (database, part, key, run_id, seat_index, from_stop, to_stop, status, document, fare_hundredths)
		VALUES ('north', 'app.item_3', $1, $2, $3, $4, $5, 'paid', $6, 1250) RETURNING id`,
		fmt.Sprintf("k%d-%d", passenger, ride.From), ride.Run, seat, ride.From, ride.To, hash[:]).Scan(&id))
	return id
}

func (f *followedNetwork) setStatus(id client.TicketID, status string) {
	f.Exec(f.ride.Source, `UPDATE seatgrid.followed_tickets SET status = $2 WHERE id = $1`, id, status)
}

// seats returns the consistent count of a ride, on which all nodes must agree.
func (f *followedNetwork) seats(t *testing.T, ride timetable.Ride) int {
	t.Helper()
	var counts []int
	for i := range f.Nodes {
		answer, err := f.client(t, i).Availability(t.Context(), f.query(ride), consistent)
		require.NoError(t, err)
		counts = append(counts, seatsLeft(answer))
	}
	require.Len(t, slices.Compact(counts), 1)
	return counts[0]
}

func (f *followedNetwork) testFirstLoad(t *testing.T) {
	require.NoError(t, f.store.SetDatabases(t.Context(), []string{"north"}, []string{"g*"}))
	f.place(t, f.ride, 0, 1)
	noTrains := f.query(f.ride)
	noTrains.Train = "none"
	for i := range f.Nodes {
		c := f.client(t, i)
		_, err := c.Availability(t.Context(), f.query(f.ride), consistent)
		requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")
		_, err = c.Availability(t.Context(), noTrains, consistent)
		requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")
		_, err = c.Lookup(t.Context(), documentOf(1), consistent)
		requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")
		assert.NoError(t, f.Nodes[i].API.Ready(t.Context()))
	}
	f.settle(t)
	_, err := f.client(t, 0).Availability(t.Context(), f.query(f.ride), client.Freshness{})
	assert.ErrorContains(t, err, "database north is still being loaded")
	assert.Positive(t, f.seats(t, f.ownRide))

	f.setUp(true)
	testcluster.Await(t, func(c *assert.CollectT) {
		_, err := f.client(t, 0).Lookup(t.Context(), documentOf(1), consistent)
		require.NoError(c, err)
	})
	assert.Equal(t, f.capacity-1, f.seats(t, f.ride))
}

func (f *followedNetwork) testFreshness(t *testing.T) {
	c := f.client(t, 0)
	began := time.Now()
	testcluster.Await(t, func(collect *assert.CollectT) {
		answer, err := c.Availability(t.Context(), f.query(f.ride), client.Freshness{})
		require.NoError(collect, err)
		require.True(collect, answer.AsOf.After(began))
	})

	f.setUp(false)
	stopped := time.Now()
	waiting, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := c.Availability(waiting, f.query(f.ride), consistent)
	require.ErrorIs(t, err, context.DeadlineExceeded, "a consistent read waits for the follower")

	f.setFault("the query names a column that is gone")
	strict := client.Freshness{MaxStaleness: time.Second}
	testcluster.Await(t, func(collect *assert.CollectT) {
		_, err := c.Availability(t.Context(), f.query(f.ride), strict)
		require.ErrorContains(collect, err, "north is not being followed: the query names a column that is gone")
	})
	old, err := c.Availability(t.Context(), f.query(f.ride), client.Freshness{MaxStaleness: time.Hour})
	require.NoError(t, err)
	assert.False(t, old.AsOf.After(stopped))
	own, err := c.Availability(t.Context(), f.query(f.ownRide), consistent)
	require.NoError(t, err)
	assert.True(t, own.AsOf.After(stopped))

	// A ticket that was sold here still passes, and a refusal would need the railway's database.
	f.sell(f.ownRide, 2, rail.Paid)
	check := string(testJSON(t, f.gate(f.ownRide, 2, client.Entry)))
	assert.True(t, testcluster.Decode[client.Verdict](t, f.send(t, "/v1/gates/check?consistent=true", check), http.StatusOK).Admit)
	assert.Equal(t, http.StatusServiceUnavailable, f.send(t, "/v1/gates/check?consistent=true", check).Status)

	f.setFault("")
	f.setUp(true)
	assert.Equal(t, f.capacity-1, f.seats(t, f.ride))
}

func (f *followedNetwork) testOverlaps(t *testing.T) {
	second := f.place(t, f.ride, 0, 3)
	assert.Equal(t, f.capacity-1, f.seats(t, f.ride))
	problems, err := f.store.Problems(t.Context())
	require.NoError(t, err)
	require.Len(t, problems, 2)
	assert.Equal(t, followed.Key{Database: "north", Part: "app.item_3", Ticket: "k1-1"}, problems[0].Key)
	assert.Contains(t, problems[0].Cause, "overlaps ticket k3-1 of database north")
	f.settle(t)
	status := f.Nodes[0].Status(t.Context())
	assert.Equal(t, 1, status.Sources[1].OverlappingSeats)
	assert.Zero(t, status.Sources[1].BadRuns)

	f.setStatus(second, "refunded")
	assert.Equal(t, f.capacity-1, f.seats(t, f.ride), "the first ticket still has the seat")
}

// exactness returns whether availability, a batch, the run and journeys call the followed ride exact.
func (f *followedNetwork) exactness(t *testing.T) []bool {
	t.Helper()
	c, q := f.client(t, 0), f.query(f.ride)
	answer, err := c.Availability(t.Context(), q, consistent)
	require.NoError(t, err)
	batch, err := c.Batch(t.Context(), []client.Query{q}, consistent)
	require.NoError(t, err)
	run, err := c.Run(t.Context(), answer.Trains[0].TripID, answer.Trains[0].ServiceDate, consistent)
	require.NoError(t, err)
	journeys := f.send(t, fmt.Sprintf("/v1/journeys?consistent=true&from=%s&to=%s&date=%s&train=%s", q.From, q.To, q.Date, q.Train), "")
	require.Equal(t, http.StatusOK, journeys.Status)
	assert.Equal(t, answer.Trains[0].Remaining, batch.Results[0].Trains[0].Remaining)
	whole := slices.IndexFunc(run.Rides, func(r client.RunRide) bool { return r.FromStop == 1 && r.ToStop == int(f.ride.To) })
	assert.Equal(t, answer.Trains[0].Remaining, run.Rides[whole].Remaining)
	return []bool{
		answer.Trains[0].Exact == nil, len(batch.Results[0].Inexact) == 0, run.Exact == nil,
		!strings.Contains(string(journeys.Body), `"exact":false`),
	}
}

var allExact, noneExact = []bool{true, true, true, true}, []bool{false, false, false, false}

func (f *followedNetwork) addProblem(key string) {
	f.Exec(1, `INSERT INTO seatgrid.followed_problems (database, part, key, cause, runs) VALUES ('north', 'app.item_3', $1, 'no such seat', $2)`,
		key, []rail.RunID{f.ride.Run})
}

func (f *followedNetwork) testInexact(t *testing.T) {
	f.addProblem("a")
	f.addProblem("b")
	assert.Equal(t, noneExact, f.exactness(t))
	assert.Equal(t, f.capacity-1, f.seats(t, f.ride))
	f.settle(t)
	assert.Zero(t, f.Nodes[0].Status(t.Context()).Sources[1].BadRuns)
	f.Exec(1, `UPDATE seatgrid.followed_problems SET runs = '{}' WHERE key = 'a'`)
	assert.Equal(t, noneExact, f.exactness(t))
	f.Exec(1, `DELETE FROM seatgrid.followed_problems`)
	assert.Equal(t, allExact, f.exactness(t))
}

func (f *followedNetwork) order(t *testing.T, ride timetable.Ride) error {
	trip := &f.Timetable.Trips[ride.Trip]
	_, err := f.client(t, 0).PlaceOrder(t.Context(), client.NewOrder{
		Legs: []client.OrderLeg{{
			TripID: trip.ID, ServiceDate: ride.Run.Date().String(), FromStop: int(ride.From), ToStop: int(ride.To), Class: trip.Consist.Classes[0].Name,
		}},
		Passengers: []client.Passenger{{Document: documentOf(4), Name: "Li"}},
	}, 0)
	return err
}

func (f *followedNetwork) testSoldElsewhere(t *testing.T) {
	requireProblem(t, f.order(t, f.ride), http.StatusConflict, "sold_elsewhere")
	id := f.place(t, f.ride, 1, 5)
	for path, body := range map[string]string{"/refund": "{}", "/change": `{"wish":"window"}`} {
		reply := f.send(t, "/v1/tickets/"+id.Text()+path, body)
		assert.Equal(t, "sold_elsewhere", testcluster.Decode[client.Problem](t, reply, http.StatusConflict).Code, path)
	}

	class := f.Timetable.Trips[f.ride.Trip].Consist.Classes[0]
	for seat := 2; seat < class.Seats; seat++ {
		f.place(t, f.ride, rail.Seat(seat), 1000+seat)
	}
	answer, err := f.client(t, 0).Availability(t.Context(), f.query(f.ride), consistent)
	require.NoError(t, err)
	assert.Zero(t, answer.Trains[0].Remaining[class.Name])
	assert.Empty(t, answer.Trains[0].Waitlist)

	sales, err := orderdb.In(f.Store.Sources[1]).Sales(t.Context(), f.ride.Run.Date())
	require.NoError(t, err)
	i := slices.IndexFunc(sales, func(s orderdb.RunSales) bool { return s.Run == f.ride.Run })
	require.GreaterOrEqual(t, i, 0)
	want := orderdb.Sales{Class: class.Name, From: f.ride.From, To: f.ride.To, Sold: class.Seats, Hundredths: 1250 * int64(class.Seats)}
	assert.Equal(t, []orderdb.Sales{want}, sales[i].Sales)
}

func (f *followedNetwork) testMarks(t *testing.T) {
	c := f.client(t, 1)
	id := f.place(t, f.ride, 100, 6)
	f.settle(t)
	ticket, err := c.Collect(t.Context(), id, documentOf(6))
	require.NoError(t, err)
	assert.Equal(t, []string{"collected", "north", "app.item_3", "k6-1", ""},
		[]string{ticket.Status, ticket.RailwayDatabase, ticket.RailwayPart, ticket.RailwayKey, ticket.Name})
	_, err = c.Collect(t.Context(), id, documentOf(6))
	requireProblem(t, err, http.StatusConflict, "already_used")

	entry := f.gate(f.ride, 6, client.Entry)
	retried := entry
	retried.IdempotencyKey = "first"
	requireVerdict(t, c, retried, "ok", id)
	requireVerdict(t, c, retried, "ok", id)

	f.Exec(1, `UPDATE seatgrid.followed_tickets SET seat_index = 101, status = 'held' WHERE id = $1`, id)
	f.settle(t)
	requireVerdict(t, c, entry, "already_used", id)

	f.Exec(1, `DELETE FROM seatgrid.followed_tickets WHERE id = $1`, id)
	id = f.place(t, f.ride, 100, 6)
	f.settle(t)
	requireVerdict(t, c, entry, "already_used", id)

	before := f.seats(t, f.ride)
	f.setStatus(id, "refunded")
	assert.Equal(t, before+1, f.seats(t, f.ride))
	f.settle(t)
	requireVerdict(t, c, f.gate(f.ride, 6, client.Exit), "no_ticket", 0)
}

func (f *followedNetwork) testConnection(t *testing.T) {
	first, err := f.Timetable.Ride(f.ride.Run, 1, 2)
	require.NoError(t, err)
	second, err := f.Timetable.Ride(f.ride.Run, 2, f.ride.To)
	require.NoError(t, err)
	firstID, secondID := f.place(t, first, 102, 7), f.place(t, second, 103, 7)
	f.settle(t)
	c := f.client(t, 2)
	requireVerdict(t, c, f.gate(first, 7, client.Entry), "ok", firstID)
	f.settle(t)
	requireVerdict(t, c, f.gate(second, 7, client.Exit), "ok", secondID)
	found, err := c.Lookup(t.Context(), documentOf(7), consistent)
	require.NoError(t, err)
	require.Len(t, found.Tickets, 2)
	assert.Equal(t, []string{"exited", "exited"}, []string{found.Tickets[0].Status, found.Tickets[1].Status})
}

func (f *followedNetwork) testReshape(t *testing.T) {
	before := f.seats(t, f.ride)
	f.Import(f.Timetable)
	assert.Equal(t, before, f.seats(t, f.ride), "an import that changes nothing keeps the tickets")
	assert.Equal(t, allExact, f.exactness(t))

	swap := func(consist string) {
		noOwnTickets := func(context.Context, pgx.Tx, *timetable.Timetable) error { return nil }
		require.NoError(t, importer.New(f.Store).SwapConsist(t.Context(), importer.Swap{Run: f.ride.Run, Consist: consist, After: noOwnTickets}))
	}
	names := f.Timetable.Plan().ConsistNames()
	swap(names[slices.IndexFunc(names, func(name string) bool { return name != f.Timetable.Trips[f.ride.Trip].Consist.Name })])
	assert.Equal(t, noneExact, f.exactness(t))
	problems, err := f.store.Problems(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, problems)
	assert.Contains(t, problems[0].Cause, "its run has changed")

	swap("")
	f.Exec(1, `DELETE FROM seatgrid.followed_problems`)
	f.place(t, f.ride, 0, 1)
	assert.Equal(t, f.capacity-1, f.seats(t, f.ride))
}

func (f *followedNetwork) testCopies(t *testing.T) {
	f.addProblem("c")
	f.RequireVerified(t)
	f.AddNode()
	f.AwaitHealthy()
	f.RequireVerified(t)
	assert.Equal(t, f.capacity-1, f.seats(t, f.ride))
	assert.Equal(t, noneExact, f.exactness(t))
}

func (f *followedNetwork) testTruncate(t *testing.T) {
	f.Exec(1, `TRUNCATE seatgrid.tickets`)
	testcluster.Await(t, func(collect *assert.CollectT) {
		answer, err := f.client(t, 0).Availability(t.Context(), f.query(f.ride), consistent)
		require.NoError(collect, err)
		assert.Equal(t, f.capacity-1, seatsLeft(answer))
	})
	f.AwaitHealthy()
}

func (f *followedNetwork) testStop(t *testing.T) {
	f.setUp(false)
	require.NoError(t, f.store.SetDatabases(t.Context(), nil, nil))
	assert.Equal(t, f.capacity, f.seats(t, f.ride))
	assert.Equal(t, allExact, f.exactness(t))
	f.settle(t)
	assert.NoError(t, f.order(t, f.ride))
}

func testJSON(t *testing.T, check client.GateCheck) []byte {
	t.Helper()
	text, err := json.Marshal(check)
	require.NoError(t, err)
	return text
}
