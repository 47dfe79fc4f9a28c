// Package testfeed writes small GTFS feeds for tests of what changes between imports.
package testfeed

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Files returns a feed in UTC with stations A to E. Each trip is written "id number stations departure",
// such as "a G1 ABC 08:00", and calls hourly. It runs on ten days from first, or on those that a fifth
// word lists: "02" is the first and the third.
func Files(t testing.TB, first rail.Date, trips ...string) fstest.MapFS {
	t.Helper()
	texts := map[string]string{
		"agency.txt":         "agency_name,agency_url,agency_timezone\nRail,https://example.com,UTC\n",
		"stops.txt":          "stop_id,stop_name\nA,Alder\nB,Birch\nC,Cedar\nD,Damson\nE,Elm\n",
		"routes.txt":         "route_id,route_short_name,route_type\nr,r,2\n",
		"trips.txt":          "route_id,service_id,trip_id,trip_short_name\n",
		"calendar_dates.txt": "service_id,date,exception_type\n",
		"stop_times.txt":     "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n",
	}
	for _, trip := range trips {
		words := append(strings.Fields(trip), "0123456789")
		id, number, stations, days := words[0], words[1], words[2], words[4]
		departs, err := time.Parse("15:04", words[3])
		require.NoError(t, err)
		texts["trips.txt"] += fmt.Sprintf("r,%s,%[1]s,%s\n", id, number)
		for _, day := range days {
			texts["calendar_dates.txt"] += fmt.Sprintf("%s,%s,1\n", id, first+rail.Date(day-'0'))
		}
		for i, station := range stations {
			at := fmt.Sprintf("%02d:%02d:00", departs.Hour()+i, departs.Minute())
			texts["stop_times.txt"] += fmt.Sprintf("%s,%s,%[2]s,%c,%d\n", id, at, station, i)
		}
	}
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// Timetable puts the feed that Files returns under a plan.
func Timetable(t testing.TB, first rail.Date, salesPlan *plan.Plan, sources int, trips ...string) *timetable.Timetable {
	t.Helper()
	feed, err := gtfs.ReadFS(Files(t, first, trips...), nil)
	require.NoError(t, err)
	tt, err := timetable.Build(feed, salesPlan, sources)
	require.NoError(t, err)
	return tt
}
