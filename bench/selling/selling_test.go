package selling

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkSelling(b *testing.B) {
	for b.Loop() {
		require.NoError(b, Run(b.Context(), os.Stdout))
	}
}
