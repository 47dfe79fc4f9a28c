// Package feedtest holds the feeds and helpers that the tests of timetable and its subpackages share.
package feedtest

import (
	"fmt"
	"maps"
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

// The header lines of two files that tests often replace.
const (
	CalendarHeader  = "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
	StopTimesHeader = "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"
)

// Files is a feed, by file name.
type Files map[string]string

// SmallFeed has a day train G1 along A to D, and a night train K2 back. Stations are a degree apart.
var SmallFeed = Files{
	"agency.txt":   "agency_name,agency_timezone\nRail,Asia/Shanghai\n",
	"stops.txt":    "stop_id,stop_code,stop_name,stop_lat,stop_lon\nA,AAA,北京南,30.5,110\nB,BBB,长沙,31.5,110\nC,CCC,Zürich Hbf,32.5,110\nD,DDD,北京,33.5,110\n",
	"routes.txt":   "route_id,route_short_name\nr,R\n",
	"calendar.txt": CalendarHeader + "daily,1,1,1,1,1,1,1,20270101,20271231\n",
	"trips.txt":    "route_id,service_id,trip_id,trip_short_name\nr,daily,G1,G1\nr,daily,K2,K2/K3\n",
	"stop_times.txt": StopTimesHeader + "G1,08:00:00,08:00:00,A,1\nG1,09:00:00,09:02:00,B,2\nG1,10:00:00,10:10:00,C,3\nG1,11:00:00,11:00:00,D,4\n" +
		"K2,22:00:00,22:00:00,D,1\nK2,25:00:00,25:10:00,B,2\nK2,30:00:00,30:00:00,A,3\n",
}

// SmallPlan gives every train 8 first and 240 second class seats.
const SmallPlan = `consists:
  emu:
    - {coaches: [1], class: first, seats: 8, row: "AC DF"}
    - {coaches: [2-5], class: second, seats: 60, row: "ABC DF"}
trains:
  - {match: "*", consist: emu}
`

// With returns a copy in which one file has the given text.
func (f Files) With(name, text string) Files {
	changed := maps.Clone(f)
	changed[name] = text
	return changed
}

// Replacing returns a copy with a piece of one file replaced. It panics if the file lacks that piece.
func (f Files) Replacing(name, old, text string) Files {
	if !strings.Contains(f[name], old) {
		panic(name + " lacks " + old)
	}
	return f.With(name, strings.ReplaceAll(f[name], old, text))
}

// FS returns the feed as a file system.
func (f Files) FS() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// TryBuild puts the feed under a plan, for two sources.
func (f Files) TryBuild(planText string) (*timetable.Timetable, error) {
	feed, err := gtfs.ReadFS(f.FS(), nil)
	if err != nil {
		return nil, err
	}
	salesPlan, err := plan.Parse("plan.yaml", []byte(planText))
	if err != nil {
		return nil, err
	}
	return timetable.Build(feed, salesPlan, 2)
}

// Build is TryBuild for a good feed and plan. The result has been through the stored form.
func (f Files) Build(t testing.TB, planText string) *timetable.Timetable {
	tt, err := f.TryBuild(planText)
	require.NoError(t, err)
	return Reloaded(t, tt)
}

// Reloaded returns a timetable as a node gets it: through the stored form.
func Reloaded(t testing.TB, tt *timetable.Timetable) *timetable.Timetable {
	loaded, err := timetable.Unmarshal(Stored(t, tt))
	require.NoError(t, err)
	return loaded
}

// Day parses a date.
func Day(t testing.TB, text string) rail.Date {
	d, err := rail.ParseDate(text)
	require.NoError(t, err)
	return d
}

// Instant parses an RFC 3339 time.
func Instant(t testing.TB, text string) rail.Instant {
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return rail.InstantOf(at)
}

// Place finds a place that must exist.
func Place(t testing.TB, tt *timetable.Timetable, text string) *timetable.Place {
	p, err := tt.Place(text)
	require.NoError(t, err)
	return p
}

// RunOf names the run of a trip on a date, whether or not it runs then.
func RunOf(t testing.TB, tt *timetable.Timetable, tripID, date string) rail.RunID {
	no, ok := tt.TripNo(tripID)
	require.True(t, ok, tripID)
	return rail.NewRunID(no, Day(t, date))
}

// Rows prints a query's rides as "trip service-day from-to departure".
func Rows(t testing.TB, tt *timetable.Timetable, from, to, date string) []string {
	var rows []string
	for _, r := range tt.Rides(nil, Place(t, tt, from), Place(t, tt, to), Day(t, date)) {
		departs := r.Departs.Time().In(time.FixedZone("", int(r.DepartsOffset)))
		rows = append(rows, fmt.Sprintf("%s %s %d-%d %s", tt.Trips[r.Trip].ID, r.Run.Date(), r.From, r.To, departs.Format("15:04Z07")))
	}
	return rows
}

// Stored returns the stored form of a timetable.
func Stored(t testing.TB, tt *timetable.Timetable) []byte {
	data, err := tt.MarshalBinary()
	require.NoError(t, err)
	return data
}
