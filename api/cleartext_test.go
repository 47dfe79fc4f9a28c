package api_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/state"
)

// testKeysInTheClear hands requests straight to the handler, so the addresses are only labels.
func testKeysInTheClear(t *testing.T, n network) {
	status := func(target, local, remote string) int {
		at := net.TCPAddrFromAddrPort(netip.MustParseAddrPort(local + ":8080"))
		request := httptest.NewRequestWithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, at), http.MethodGet, target, nil)
		request.RemoteAddr = remote + ":50000"
		request.Header.Set("Authorization", "Bearer "+n.Keys[state.RoleOps])
		reply := httptest.NewRecorder()
		n.Nodes[0].API.ServeHTTP(reply, request)
		return reply.Code
	}
	const public, stranger, private = "203.0.113.7", "198.51.100.9", "10.0.0.11"
	assert.Equal(t, http.StatusForbidden, status("http://node/metrics", public, stranger))
	assert.Equal(t, http.StatusOK, status("https://node/metrics", public, stranger))
	assert.Equal(t, http.StatusOK, status("http://node/healthz", public, stranger), "a call that needs no key")
	assert.Equal(t, http.StatusOK, status("http://node/metrics", private, stranger), "a balancer that keeps the caller's address")
	assert.Equal(t, http.StatusOK, status("http://node/metrics", public, private), "a proxy on the private network")
	assert.Equal(t, http.StatusOK, status("http://node/metrics", public, public), "a proxy on the same machine")
}
