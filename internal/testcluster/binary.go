package testcluster

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Binary builds the seatgrid command into the test's temporary folder.
func Binary(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "seatgrid")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", path, "github.com/seatgrid/seatgrid/cmd/seatgrid").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}
