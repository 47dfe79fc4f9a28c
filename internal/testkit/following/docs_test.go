package following

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
)

// The manual's two examples must be the very SQL and mappings that the other tests run.
func TestTheManualPrintsTheTestedMappings(t *testing.T) {
	page, err := os.ReadFile("../../../docs/following.md")
	require.NoError(t, err)
	for _, shape := range legacy.Shapes {
		assert.Contains(t, string(page), shape.OwnerSQL())
		assert.Contains(t, string(page), shape.TicketsYAML())
	}
}
