package feedtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// China is the file name of China's timetable among the real feeds.
const China = "china-2024.zip"

var realFeeds = map[string]*timetable.Timetable{}

// FeedPath returns the path of a file among the real feeds, or skips the test if there are none.
func FeedPath(t testing.TB, name string) string {
	dir := os.Getenv("SEATGRID_FEEDS")
	if dir == "" {
		t.Skip("SEATGRID_FEEDS does not name a folder of real feeds")
	}
	return filepath.Join(dir, name)
}

// RealFeed returns a feed as a node gets it: through the stored form.
func RealFeed(t testing.TB, name string) *timetable.Timetable {
	path := FeedPath(t, name)
	if realFeeds[name] == nil {
		feed, err := gtfs.Read(path, nil)
		require.NoError(t, err)
		salesPlan := plan.Default()
		if name == China {
			salesPlan, err = plan.Read(FeedPath(t, "china-2024.plan.yaml"))
			require.NoError(t, err)
		}
		built, err := timetable.Build(feed, salesPlan, 2)
		require.NoError(t, err)
		realFeeds[name] = Reloaded(t, built)
	}
	return realFeeds[name]
}
