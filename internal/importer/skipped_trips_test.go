package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
)

func TestTripsWithTicketsAreNotSkipped(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABC 0", "K2 DBA 0")
	importFeed := func(files feedtest.Files) error {
		feed, err := gtfs.ReadFS(files.FS(), nil)
		require.NoError(t, err)
		_, _, err = importer.New(r.Cluster).Import(t.Context(), feed, importer.Options{First: new(testdb.Day0)})
		return err
	}
	assert.ErrorContains(t, importFeed(feedtest.SmallFeed), "its trains run from 2027-01-01 to 2027-12-31")

	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
	files := feedtest.SmallFeed.Replacing("calendar.txt", "20270101", "20240101")
	err := importFeed(files.Replacing("stop_times.txt", "C,3", "Z,3"))
	assert.ErrorContains(t, err, `stop_times.txt, line 4: stop_id "Z"`)
	assert.ErrorContains(t, err, "a trip that has tickets cannot be skipped")
	assert.NoError(t, importFeed(files.Replacing("stop_times.txt", "25:00:00", "01:00:00")))
}
