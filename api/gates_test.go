package api_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/width"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func TestGates(t *testing.T) {
	t.Parallel()
	var log logBook
	startNetwork(t, testcluster.Options{Nodes: 3, Sources: 3, Days: 2, Configure: func(c *node.Config) { c.Log = log.logger() }}).runSteps(t, []step{
		{"documents as typed, in the table and the request", testTypedDocuments},
		{"sixteen racing gates admit one", testRacingGates},
		{"every reason", testReasons},
		{"the right ticket among several", testSeveralTickets},
		{"a retry gets the same answer", testGateRetry},
		{"pickup", testCollect},
		{"pickup prints the fare paid", testFarePaid},
		{"ids too large for JavaScript", testLargeTicketIDs},
		{"lookups equal SQL under seeded changes", testLookupsEqualSQL},
		{"no document or name leaves Postgres", func(t *testing.T, n network) { testPrivacy(t, n, &log) }},
		{"a late train, and a ride long over", testAfterTheRide},
		{"an idempotency key belongs to its caller", testKeysOfTwoCallers},
	})
}

// gate is a passenger at the station where a ride begins or, to exit, where it ends.
func (n network) gate(ride timetable.Ride, passenger int, direction client.Direction) client.GateCheck {
	station := ride.FromStation
	if direction == client.Exit {
		station = ride.ToStation
	}
	return client.GateCheck{Document: documentOf(passenger), Station: n.Timetable.Stations[station].ID, Direction: direction}
}

// settle waits until the grid has every commit.
func (n network) settle(t *testing.T) {
	t.Helper()
	for source := range n.Store.Sources {
		n.awaitEveryCopy(t, rail.Source(source))
	}
}

func requireVerdict(t *testing.T, c *client.Client, check client.GateCheck, reason string, ticket client.TicketID) {
	t.Helper()
	verdict, err := c.CheckGate(t.Context(), check)
	require.NoError(t, err)
	require.Equal(t, reason, verdict.Reason)
	require.Equal(t, reason == "ok", verdict.Admit)
	require.NotEmpty(t, verdict.Message)
	require.Equal(t, ticket, cmp.Or(verdict.Ticket, &client.Ticket{}).ID)
}

// boardingTime sets the clock to ten minutes before a ride.
func (n network) boardingTime(ride timetable.Ride) {
	n.SetNow(ride.Departs.Time().Add(-10 * time.Minute))
}

func testLookupsEqualSQL(t *testing.T, n network) {
	n.SetNow(testcluster.Midnight)
	documents := make([]rail.Document, testcluster.Passengers)
	for i := range documents {
		documents[i] = rail.Document(documentOf(i))
	}
	for seed := range 2 {
		n.Simulate(uint64(seed+1), 600)
		want, err := oracle.LiveTicketsAll(t.Context(), n.Store, documents)
		require.NoError(t, err)
		require.Greater(t, len(slices.Concat(want...)), 100)
		n.settle(t)
		for i := range documents {
			found, err := n.client(t, (i+seed)%3).Lookup(t.Context(), documentOf(i), client.Freshness{})
			require.NoError(t, err)
			require.True(t, slices.IsSortedFunc(found.Tickets, func(a, b client.Ticket) int { return a.Departs.Compare(b.Departs) }))
			var got []oracle.Ticket
			for _, f := range found.Tickets {
				day, err := rail.ParseDate(f.ServiceDate)
				require.NoError(t, err)
				got = append(got, oracle.Ticket{
					ID: rail.TicketID(f.ID), Class: f.Class, Coach: f.Coach, Seat: f.Seat, Status: f.Status,
					Ride: oracle.Ride{TripID: f.TripID, Day: day, From: rail.Stop(f.FromStop), To: rail.Stop(f.ToStop)},
				})
			}
			require.ElementsMatch(t, want[i], got, "passenger %d", i)
		}
	}
}

func testTypedDocuments(t *testing.T, n network) {
	passenger := 5000
	for !strings.HasSuffix(documentOf(passenger).Number, "X") {
		passenger++
	}
	number := documentOf(passenger).Number
	spellings := []client.Document{
		{Number: number},
		{Type: " ", Number: " " + strings.ToLower(number) + "\t"},
		{Type: "Resident ", Number: number[:6] + " " + number[6:14] + "\u3000" + number[14:]},
		{Type: "resident", Number: width.Widen.String(strings.ToLower(number))},
	}
	var ids []client.TicketID
	for i, d := range spellings {
		ride := n.rideIn(t, rail.Source(i%3))
		id := n.sell(ride, 5400+i, rail.Paid)
		n.Exec(ride.Source, `UPDATE seatgrid.tickets SET id_type = $2, id_number = $3 WHERE id = $1`, id, cmp.Or(strings.TrimSpace(d.Type), "resident"), d.Number)
		ids = append(ids, id)
	}
	c := n.client(t, 0)
	lookUp := func(d client.Document) (found []client.TicketID, hint string) {
		reply, err := c.Lookup(t.Context(), d, consistent)
		require.NoError(t, err)
		for _, ticket := range reply.Tickets {
			found = append(found, ticket.ID)
		}
		return found, reply.Hint
	}
	for i, d := range spellings {
		found, _ := lookUp(d)
		assert.ElementsMatch(t, ids, found, "spelling %d", i)
		_, err := c.Collect(t.Context(), ids[len(ids)-1-i], d)
		assert.NoError(t, err)
	}
	for d, mistyped := range map[client.Document]bool{
		{Number: number[:17] + "1"}: true, {Number: number[1:]}: true, {Type: "passport", Number: number}: false, documentOf(5400): false,
	} {
		found, hint := lookUp(d)
		assert.Empty(t, found)
		assert.Equal(t, mistyped, strings.Contains(hint, "check digit"))
		verdict, err := c.CheckGate(t.Context(), client.GateCheck{Document: d, Station: "北京南", Direction: client.Entry})
		require.NoError(t, err)
		assert.Equal(t, hint, verdict.Hint)
	}
}

func testRacingGates(t *testing.T, n network) {
	ride := n.whole(t, "G11", 0)
	n.boardingTime(ride)
	for passenger := 1000; passenger < 1005; passenger++ {
		n.sell(ride, passenger, rail.Paid)
		n.settle(t)
		reasons, start := make([]string, 16), make(chan struct{})
		var gates sync.WaitGroup
		for i := range reasons {
			c := n.client(t, i%3)
			gates.Go(func() {
				<-start
				verdict, err := c.CheckGate(t.Context(), n.gate(ride, passenger, client.Entry))
				assert.NoError(t, err)
				reasons[i] = verdict.Reason
			})
		}
		close(start)
		gates.Wait()
		require.ElementsMatch(t, append(slices.Repeat([]string{"already_used"}, 15), "ok"), reasons)
	}
}

func testReasons(t *testing.T, n network) {
	ride, withdrawn := n.whole(t, "G13", 0), n.whole(t, "G15", 0)
	paid, held, late := n.sell(ride, 1010, rail.Paid), n.sell(ride, 1011, rail.Held), n.sell(ride, 1012, rail.Collected)
	n.sell(ride, 1013, rail.Refunded)
	stranded, aboard := n.sell(withdrawn, 1014, rail.Paid), n.sell(withdrawn, 1015, rail.Entered)
	n.cancel(withdrawn)
	n.settle(t)
	c, entry, exit := n.client(t, 1), n.gate(ride, 1010, client.Entry), n.gate(ride, 1010, client.Exit)

	opens := ride.Departs.Time().Add(-2 * time.Hour)
	n.SetNow(opens.Add(-time.Second))
	requireVerdict(t, c, entry, "too_early", paid)
	n.SetNow(opens)
	requireVerdict(t, c, n.gate(ride, 1013, client.Entry), "no_ticket", 0)
	requireVerdict(t, c, n.gate(ride, 1011, client.Entry), "unpaid", held)
	requireVerdict(t, c, n.gate(withdrawn, 1014, client.Entry), "train_cancelled", stranded)
	requireVerdict(t, c, n.gate(withdrawn, 1015, client.Exit), "ok", aboard)
	requireVerdict(t, c, client.GateCheck{Document: entry.Document, Station: "北京西", Direction: client.Entry}, "wrong_station", paid)
	requireVerdict(t, c, exit, "not_entered", paid)
	requireVerdict(t, c, entry, "ok", paid)
	requireVerdict(t, c, entry, "already_used", paid)
	requireVerdict(t, c, exit, "ok", paid)
	requireVerdict(t, c, exit, "already_used", paid)
	n.SetNow(ride.Departs.Time().Add(time.Second))
	requireVerdict(t, c, n.gate(ride, 1012, client.Entry), "train_left", late)
}

func testSeveralTickets(t *testing.T, n network) {
	ride := n.whole(t, "G17", 0)
	n.sell(n.whole(t, "G3", 0), 1020, rail.Paid)
	n.sell(n.whole(t, "G301", 0), 1020, rail.Paid)
	n.sell(n.whole(t, "G17", 1), 1020, rail.Paid)
	id := n.sell(ride, 1020, rail.Paid)
	n.settle(t)
	n.boardingTime(ride)
	c := n.client(t, 2)
	requireVerdict(t, c, n.gate(ride, 1020, client.Entry), "ok", id)
	requireVerdict(t, c, n.gate(ride, 1020, client.Entry), "already_used", id)
}

func testGateRetry(t *testing.T, n network) {
	ride := n.whole(t, "G19", 0)
	first, second := n.sell(ride, 1030, rail.Paid), n.sell(n.whole(t, "G21", 0), 1030, rail.Paid)
	n.settle(t)
	n.boardingTime(ride)
	check := n.gate(ride, 1030, client.Entry)
	check.IdempotencyKey = "gate 4, passage 81"
	for node := range n.Nodes {
		requireVerdict(t, n.client(t, node), check, "ok", first)
		n.settle(t)
	}
	check.IdempotencyKey = "gate 4, passage 82"
	requireVerdict(t, n.client(t, 0), check, "ok", second)
}

func testCollect(t *testing.T, n network) {
	ride, withdrawn := n.whole(t, "G23", 1), n.whole(t, "G25", 1)
	paid, held, stranded := n.sell(ride, 1040, rail.Paid), n.sell(ride, 1041, rail.Held), n.sell(withdrawn, 1042, rail.Paid)
	again := n.sell(ride, 1043, rail.Paid)
	n.cancel(withdrawn)
	n.settle(t)
	c, ctx := n.client(t, 0), t.Context()

	_, err := c.Collect(ctx, paid, documentOf(1041))
	requireProblem(t, err, http.StatusNotFound, "no_ticket")
	_, err = c.Collect(ctx, held, documentOf(1041))
	requireProblem(t, err, http.StatusConflict, "unpaid")
	_, err = c.Collect(ctx, stranded, documentOf(1042))
	requireProblem(t, err, http.StatusConflict, "train_cancelled")

	ticket, err := c.Collect(ctx, paid, documentOf(1040))
	require.NoError(t, err)
	assert.Equal(t, []string{"collected", nameOf(1040), ""}, []string{ticket.Status, ticket.Name, ticket.Fare.String()})
	found, err := c.Lookup(ctx, documentOf(1040), client.Freshness{})
	require.NoError(t, err)
	assert.Equal(t, "collected", found.Tickets[0].Status, "the client reads its own write")
	_, err = c.Collect(ctx, paid, documentOf(1040))
	requireProblem(t, err, http.StatusConflict, "already_used")

	path, body := fmt.Sprintf("/v1/tickets/%d/collect", again), fmt.Sprintf(`{"id_number":%q}`, documentOf(1043).Number)
	for range 2 {
		assert.Equal(t, http.StatusOK, n.send(t, path, body, "Idempotency-Key", "machine 2, job 7").Status)
	}
	assert.Equal(t, http.StatusConflict, n.send(t, path, body).Status)
}

func testAfterTheRide(t *testing.T, n network) {
	ride := n.whole(t, "C2001", 0)
	n.Exec(ride.Source, `DELETE FROM seatgrid.tickets WHERE run_id = $1`, ride.Run)
	aboard, unused := n.sell(ride, 1050, rail.Entered), n.sell(ride, 1051, rail.Paid)
	n.settle(t)
	c := n.client(t, 0)
	n.SetNow(ride.Arrives.Time().Add(6 * time.Hour))
	requireVerdict(t, c, n.gate(ride, 1050, client.Exit), "ok", aboard)
	requireVerdict(t, c, n.gate(ride, 1051, client.Entry), "train_left", unused)
	n.SetNow(n.Now().Add(time.Second))
	requireVerdict(t, c, n.gate(ride, 1051, client.Entry), "no_ticket", 0)
}
