package api_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// step is a subtest on a shared cluster. Steps run in order, and each has trains of its own.
type step struct {
	name string
	run  func(*testing.T, network)
}

func (n network) runSteps(t *testing.T, steps []step) {
	for _, s := range steps {
		t.Run(s.name, func(t *testing.T) { s.run(t, n) })
	}
}

func TestCalls(t *testing.T) {
	t.Parallel()
	startNetwork(t, testcluster.Options{Nodes: 3, Sources: 2}).runSteps(t, []step{
		{"the OpenAPI file describes every route", testOpenAPI},
		{"every route refuses a missing or wrong-role key", testRoles},
		{"a monitor key reads metrics and status, and nothing else", testMonitorRole},
		{"a key that crossed a public network in the clear is refused", testKeysInTheClear},
		{"a key works at once and ends on every node", testRevocation},
		{"no cache may keep keyed, fresh or failed replies", testCaching},
		{"limits", testLimits},
		{"places and dates as people type them", testSpellings},
		{"bad queries", testBadQueries},
		{"filters", testFilters},
		{"a sale shows at once in a consistent read, or after its position", testReadAfterSale},
		{"a cancelled run is left out", testCancelledRun},
		{"runs", testRuns},
		{"stations and the timetable", testStations},
		{"journeys", testJourneys},
		{"alternatives to a sold-out train", testAlternatives},
		{"orders through the client", testOrdersThroughClient},
		{"a batch equals single queries", testBatch},
		{"status, verify and replay", testOperatorCalls},
		{"rides that have left are left out", testDeparted},
	})
}

// publicCalls stands apart from the route table and the OpenAPI file, so that opening a call takes a decision here.
var publicCalls = []string{
	"/v1/availability", "/v1/availability/batch", "/v1/availability/watch", "/v1/journeys", "/v1/stations", "/v1/timetable",
	"/v1/cancellations", "/v1/departures", "/v1/runs/*run", "/v1/nodes", "/healthz", "/readyz", "/openapi.yaml",
}

// isPublic tells reading a run from changing it, which has the same path.
func isPublic(method, path string) bool {
	return method != http.MethodPatch && slices.Contains(publicCalls, path)
}

func testRoles(t *testing.T, n network) {
	for _, route := range n.Nodes[0].API.Calls() {
		path := examplePath(route.Path)
		status := func(key string) int { return n.sendAs(t, key, route.Method, path, "not JSON").Status }
		refusals := []int{http.StatusUnauthorized, http.StatusForbidden}
		operation := described().operation(route.Method, path)
		require.NotNil(t, operation, path)
		if isPublic(route.Method, route.Path) {
			assert.Nil(t, operation.Security, path)
			assert.NotContains(t, refusals, status(""), path)
			continue
		}
		assert.NotNil(t, operation.Security, path)
		assert.Equal(t, http.StatusUnauthorized, status(""), path)
		assert.Equal(t, http.StatusUnauthorized, status("sg_UNKNOWN"), path)
		roles, _ := operation.Extensions["x-roles"].([]any)
		for role, key := range n.Keys {
			if role == state.RoleOps || slices.Contains(roles, any(string(role))) {
				assert.NotContains(t, refusals, status(key), "%s as %s", path, role)
			} else {
				assert.Equal(t, http.StatusForbidden, status(key), "%s as %s", path, role)
			}
		}
	}
}

func testRevocation(t *testing.T, n network) {
	key, err := state.RegistryOf(n.Store).AddKey(t.Context(), "platform 9", state.RoleGate)
	require.NoError(t, err)
	lookUp := func(t require.TestingT, want int) {
		for _, node := range n.Nodes {
			require.Equal(t, want, testcluster.Call(t, http.MethodPost, node.URL+"/v1/tickets/lookup", key, documentOf(1)).Status)
		}
	}
	lookUp(t, http.StatusOK)
	require.NoError(t, state.RegistryOf(n.Store).RevokeKey(t.Context(), "platform 9"))
	testcluster.Await(t, func(t *assert.CollectT) { lookUp(t, http.StatusUnauthorized) })
}

func testLimits(t *testing.T, n network) {
	padded := func(body string, size int) string { return body + strings.Repeat(" ", size-len(body)) }
	batchOf := func(queries int) string {
		return `{"queries":[` + strings.TrimSuffix(strings.Repeat(`{"from":"QDK","to":"VAB"},`, queries), ",") + `]}`
	}
	const passenger = `{"id_number":"1"}`
	for _, limit := range []struct {
		path, at, past string
		named          int
	}{
		{"/v1/tickets/lookup", padded(passenger, api.MaxBodyBytes), padded(passenger, api.MaxBodyBytes+1), api.MaxBodyBytes},
		{"/v1/availability/batch", padded(batchOf(1), api.MaxBatchBytes), padded(batchOf(1), api.MaxBatchBytes+1), api.MaxBatchBytes},
		{"/v1/availability/batch", batchOf(api.MaxBatchQueries), batchOf(api.MaxBatchQueries + 1), api.MaxBatchQueries},
	} {
		assert.Equal(t, http.StatusOK, n.send(t, limit.path, limit.at).Status)
		p := testcluster.Decode[api.Problem](t, n.send(t, limit.path, limit.past), http.StatusRequestEntityTooLarge)
		assert.Contains(t, p.Detail, fmt.Sprint(limit.named))
	}

	unsized := io.MultiReader(strings.NewReader(padded(batchOf(1), api.MaxBatchBytes+1)))
	response, err := http.Post(n.Nodes[0].URL+"/v1/availability/batch", "application/json", unsized)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)

	reply := testcluster.Call(t, http.MethodGet, n.Nodes[0].URL+"/healthz", "", nil, "X-Padding", strings.Repeat("x", 2*api.MaxHeaderBytes))
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, reply.Status)

	reply = n.send(t, "/v1/gates/check", passenger, "Idempotency-Key", strings.Repeat("k", api.MaxIdempotencyKey+1))
	assert.Contains(t, testcluster.Decode[api.Problem](t, reply, http.StatusBadRequest).Detail, fmt.Sprint(api.MaxIdempotencyKey))
}

func testOperatorCalls(t *testing.T, n network) {
	c, ctx := n.client(t, 1), t.Context()
	n.AwaitHealthy()
	require.NoError(t, c.Alive(ctx))
	require.NoError(t, c.Ready(ctx))
	nodes, err := c.Nodes(ctx)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{n.Nodes[0].URL, n.Nodes[1].URL, n.Nodes[2].URL}, nodes)
	status, err := c.Status(ctx)
	require.NoError(t, err)
	assert.Len(t, status.Nodes, 3)
	assert.Len(t, status.Sources, 2)

	ride := n.whole(t, "G651", 2)
	id := n.sell(ride, 1001, rail.Paid)
	n.awaitEveryCopy(t, ride.Source)
	key := n.Store.DocumentKey()
	hash := key.Hash(rail.Document(documentOf(1001)))
	for _, node := range n.Nodes {
		node.Grid.Copies(ride.Source).Update(func(copies *grid.Copies) {
			if held := &copies[index.Hash(hash).Partition()]; held.Present() {
				replica.Index(held).Remove(hash, rail.TicketID(id))
			}
		})
	}
	var done, total int
	report, err := c.Replay(ctx, time.Now().Format(time.RFC3339Nano), true, func(d, of int) { done, total = d, of })
	require.NoError(t, err)
	assert.Equal(t, [2]int{2 * replica.Steps, 2 * replica.Steps}, [2]int{done, total})
	require.NotEmpty(t, report.Differences)
	assert.Equal(t, id, report.Differences[0].Ticket)
	assert.False(t, report.Mended)

	report, err = c.Verify(ctx, true, nil)
	require.NoError(t, err)
	assert.True(t, report.Mended)
	found, err := c.Lookup(ctx, documentOf(1001), client.Freshness{})
	require.NoError(t, err)
	assert.Len(t, found.Tickets, 1)

	_, err = c.Replay(ctx, "2001-01-01T00:00:00Z", true, nil)
	requireProblem(t, err, http.StatusBadRequest, "out_of_range")
	_, err = c.Replay(ctx, "last week", true, nil)
	requireProblem(t, err, http.StatusBadRequest, "bad_request")
}

// awaitEveryCopy waits until no copy lacks a commit of a source.
func (n network) awaitEveryCopy(t *testing.T, sourceNo rail.Source) {
	t.Helper()
	barrier := source.Barrier{Source: n.Store.Sources[sourceNo]}
	now, err := barrier.Position(t.Context())
	require.NoError(t, err)
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, node := range n.Nodes {
			require.False(t, node.Replicas[sourceNo].Position().Before(now))
		}
	})
}

func testOrdersThroughClient(t *testing.T, n network) {
	c, ctx := n.client(t, 0), t.Context()
	journeys, err := c.Journeys(ctx, client.JourneyQuery{From: "青岛", To: "上海", Date: "2031-03-05", Seats: 1}, client.Freshness{})
	require.NoError(t, err)
	request := client.NewOrder{Passengers: []client.Passenger{{Document: documentOf(1002), Name: "Kim Example"}}}
	for _, leg := range journeys.Journeys[0].Legs {
		request.Legs = append(request.Legs, leg.In(leg.Class))
	}
	requireStatuses := func(want ...string) {
		t.Helper()
		found, err := c.Lookup(ctx, documentOf(1002), client.Freshness{})
		require.NoError(t, err)
		var statuses []string
		for _, ticket := range found.Tickets {
			statuses = append(statuses, ticket.Status)
		}
		require.Equal(t, want, statuses, "the client reads its own writes")
	}

	order, err := c.PlaceOrder(ctx, request, 30*time.Second)
	require.NoError(t, err)
	requireStatuses("held", "held")
	_, err = c.Cancel(ctx, order.ID)
	require.NoError(t, err)
	requireStatuses()

	order, err = c.PlaceOrder(ctx, request, 0)
	require.NoError(t, err)
	order, err = c.Order(ctx, order.ID, 30*time.Second)
	require.NoError(t, err)
	require.Equal(t, "held", order.Status)
	order, err = c.Pay(ctx, order.ID)
	require.NoError(t, err)
	requireStatuses("paid", "paid")

	refunded, err := c.Refund(ctx, order.Tickets[0].ID)
	require.NoError(t, err)
	assert.Equal(t, "refunded", refunded.Status)
	requireStatuses("paid")
	changed, err := c.Change(ctx, order.Tickets[1].ID, client.Change{OrderLeg: client.OrderLeg{ServiceDate: "2031-03-04"}}, 30*time.Second)
	require.NoError(t, err)
	require.NotNil(t, changed.Ticket)
	assert.Equal(t, "2031-03-04", changed.Ticket.ServiceDate)
	assert.NotEmpty(t, changed.OrderID)
	requireStatuses("paid")
}
