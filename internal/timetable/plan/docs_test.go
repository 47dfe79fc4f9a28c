package plan_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestPlansInTheManualFitTheSampleNetwork(t *testing.T) {
	page, err := os.ReadFile("../../../docs/plan.md")
	require.NoError(t, err)
	network, err := sample.Timetable(1)
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		parsed, err := plan.Parse("plan.md", example[1])
		require.NoError(t, err)
		_, err = network.Replan(parsed, 1)
		assert.NoError(t, err)
	}
}
