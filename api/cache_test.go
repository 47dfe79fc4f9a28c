package api_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func testCaching(t *testing.T, n network) {
	q := n.query(n.rideIn(t, 0))
	answer, err := n.client(t, 0).Availability(t.Context(), q, client.Freshness{})
	require.NoError(t, err)
	availability := "/v1/availability?from=" + q.From + "&to=" + q.To + "&date=" + q.Date
	get := func(path string) testcluster.Reply {
		return testcluster.Call(t, http.MethodGet, n.Nodes[0].URL+path, n.Keys[state.RoleOps], nil)
	}
	for path, status := range map[string]int{
		availability + "&consistent=true":                  http.StatusOK,
		availability + "&max_staleness=1m":                 http.StatusOK,
		availability + "&after=" + string(answer.Position): http.StatusOK,
		"/v1/status":                    http.StatusOK,
		"/metrics":                      http.StatusOK,
		"/healthz":                      http.StatusOK,
		"/readyz":                       http.StatusOK,
		"/v1/availability?from=nowhere": http.StatusBadRequest,
		"/no/such/call":                 http.StatusNotFound,
	} {
		reply := get(path)
		assert.Equal(t, status, reply.Status, path)
		assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"), path)
	}
	for _, route := range n.Nodes[0].API.Calls() {
		if !slices.Contains(publicCalls, route.Path) {
			reply := n.sendAs(t, n.Keys[state.RoleOps], route.Method, examplePath(route.Path), "not JSON")
			assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"), route.Path)
		}
	}
	assert.Empty(t, get(availability).Header.Get("Cache-Control"), "a plain public read is left to the operator's proxy")
}
