// Package alloctest checks that a decoder cannot be made to allocate much by a short input.
package alloctest

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// RequireProportional fails if decode allocates far more than the size of its input.
func RequireProportional(t *testing.T, input []byte, decode func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	decode()
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20+32*len(input)))
}
