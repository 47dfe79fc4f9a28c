package grid_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestNodesOfDifferentVersionsStayApart(t *testing.T) {
	t.Parallel()
	other := newGrid(t, secret())
	other.SpeakVersion(rpc.Version + 1)
	hold(t, join(t, other), "in another layout")

	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	g := grid.New(grid.Config{Sources: 1, Key: secret(), Log: slog.New(slog.NewTextHandler(log, nil))})
	t.Cleanup(g.Close)
	join(t, g, other)
	other.Know(addresses(g))

	reason := fmt.Sprintf("speaks protocol version %d, and this node speaks %d", rpc.Version+1, rpc.Version)
	assert.Contains(t, g.IncompatiblePeers()[other.Address()], reason)
	testcluster.Await(t, func(t *assert.CollectT) { require.Contains(t, other.IncompatiblePeers(), g.Address()) })

	_, err = g.Call(t.Context(), other.Address(), echo, nil)
	assert.ErrorContains(t, err, reason)
	old := join(t, newGrid(t, secret()))
	old.TrustAnyServer()
	_, err = old.Call(t.Context(), other.Address(), echo, nil)
	assert.Error(t, err, "the callee refuses too, as it must when the caller is too old to check")
	_, err = ask(t.Context(), g)
	assert.ErrorAs(t, err, new(*grid.UnavailableError), "the other node's copy is not used")
	assert.Equal(t, addresses(g), g.Holdings().Members)
	assert.Equal(t, addresses(other), other.Holdings().Members)

	logged, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(logged), reason), "the log says it once")
}
