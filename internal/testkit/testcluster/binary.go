package testcluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/process"
)

// Binary builds the seatgrid command into the test's temporary folder.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := process.Build(t.Context(), t.TempDir())
	require.NoError(t, err)
	return binary
}
