package testcluster

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/process"
)

// buildOnce puts the command beside the test's own program, in a folder that `go test` removes.
var buildOnce = sync.OnceValues(func() (string, error) {
	return process.Build(context.Background(), filepath.Dir(os.Args[0]))
})

// Binary returns the path of the seatgrid command, which all tests of a process share.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := buildOnce()
	require.NoError(t, err)
	return binary
}
