package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/state"
)

func testMonitorRole(t *testing.T, n network) {
	key, err := state.RegistryOf(n.Store).AddKey(t.Context(), "prometheus", state.RoleMonitor)
	require.NoError(t, err)
	for _, route := range n.Nodes[0].API.Calls() {
		if isPublic(route.Method, route.Path) {
			continue
		}
		want := http.StatusForbidden
		if route.Path == "/metrics" || route.Path == "/v1/status" {
			want = http.StatusOK
		}
		assert.Equal(t, want, n.sendAs(t, key, route.Method, examplePath(route.Path), "").Status, route.Path)
	}
}
