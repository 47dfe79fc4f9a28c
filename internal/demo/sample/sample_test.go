package sample

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestEveryTrainHasFaresAndNoQuota(t *testing.T) {
	tt, err := Timetable(2)
	require.NoError(t, err)
	assert.Empty(t, tt.Notes())
	assert.Greater(t, len(tt.Trips), 200)
	assert.Greater(t, tt.LongestTrip().Hours(), 48.0)
	served := map[timetable.StationIndex]bool{}
	for i := range tt.Trips {
		assert.False(t, tt.Trips[i].Rationed())
		for _, call := range tt.Trips[i].Calls {
			served[call.Station] = true
		}
	}
	assert.Len(t, served, len(stations))
}

func TestWrittenFilesGiveTheSameTimetable(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "feed")
	require.NoError(t, Write(dir))
	feed, err := gtfs.Read(dir, nil)
	require.NoError(t, err)
	salesPlan, err := plan.Read(filepath.Join(dir, planFile))
	require.NoError(t, err)
	written, err := timetable.Build(feed, salesPlan, 1)
	require.NoError(t, err)
	built, err := Timetable(1)
	require.NoError(t, err)
	assert.Equal(t, built.Stations, written.Stations)
	for i := range built.Trips {
		require.Equal(t, built.Trips[i].Calls, written.Trips[i].Calls)
		require.Equal(t, built.Trips[i].Consist, written.Trips[i].Consist)
	}
}
