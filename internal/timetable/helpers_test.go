package timetable

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	calendarHeader  = "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
	stopTimesHeader = "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"
)

// files is a feed, by file name.
type files map[string]string

// smallFeed has a day train G1 along A to D, and a night train K2 back. Stations are a degree apart.
var smallFeed = files{
	"agency.txt":   "agency_name,agency_timezone\nRail,Asia/Shanghai\n",
	"stops.txt":    "stop_id,stop_code,stop_name,stop_lat,stop_lon\nA,AAA,北京南,30.5,110\nB,BBB,长沙,31.5,110\nC,CCC,Zürich Hbf,32.5,110\nD,DDD,北京,33.5,110\n",
	"routes.txt":   "route_id,route_short_name\nr,R\n",
	"calendar.txt": calendarHeader + "daily,1,1,1,1,1,1,1,20270101,20271231\n",
	"trips.txt":    "route_id,service_id,trip_id,trip_short_name\nr,daily,G1,G1\nr,daily,K2,K2/K3\n",
	"stop_times.txt": stopTimesHeader + "G1,08:00:00,08:00:00,A,1\nG1,09:00:00,09:02:00,B,2\nG1,10:00:00,10:10:00,C,3\nG1,11:00:00,11:00:00,D,4\n" +
		"K2,22:00:00,22:00:00,D,1\nK2,25:00:00,25:10:00,B,2\nK2,30:00:00,30:00:00,A,3\n",
}

const smallPlan = `consists:
  emu:
    - {coaches: [1], class: first, seats: 8, row: "AC DF"}
    - {coaches: [2-5], class: second, seats: 60, row: "ABC DF"}
trains:
  - {match: "*", consist: emu}
`

func (f files) with(name, text string) files {
	changed := maps.Clone(f)
	changed[name] = text
	return changed
}

func (f files) replacing(name, old, text string) files {
	if !strings.Contains(f[name], old) {
		panic(name + " lacks " + old)
	}
	return f.with(name, strings.ReplaceAll(f[name], old, text))
}

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func (f files) tryBuild(planText string) (*Timetable, error) {
	feed, err := ReadFeedFS(f.fs(), nil)
	if err != nil {
		return nil, err
	}
	plan, err := ParsePlan("plan.yaml", []byte(planText))
	if err != nil {
		return nil, err
	}
	return Build(feed, plan, 2)
}

func (f files) build(t testing.TB, planText string) *Timetable {
	tt, err := f.tryBuild(planText)
	require.NoError(t, err)
	return reloaded(t, tt)
}

func reloaded(t testing.TB, tt *Timetable) *Timetable {
	data, err := tt.MarshalBinary()
	require.NoError(t, err)
	loaded, err := Unmarshal(data)
	require.NoError(t, err)
	return loaded
}

func day(t testing.TB, text string) rail.Date {
	d, err := rail.ParseDate(text)
	require.NoError(t, err)
	return d
}

func instant(t testing.TB, text string) rail.Instant {
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return rail.InstantOf(at)
}

func place(t testing.TB, tt *Timetable, text string) *Place {
	p, err := tt.Place(text)
	require.NoError(t, err)
	return p
}

func runOf(t testing.TB, tt *Timetable, tripID, date string) rail.RunID {
	no, ok := tt.TripNo(tripID)
	require.True(t, ok, tripID)
	return rail.NewRunID(no, day(t, date))
}

// rows prints a query's rides as "trip service-day from-to departure".
func rows(t testing.TB, tt *Timetable, from, to, date string) []string {
	var rows []string
	for _, r := range tt.Rides(nil, place(t, tt, from), place(t, tt, to), day(t, date)) {
		departs := r.Departs.Time().In(time.FixedZone("", int(r.DepartsOffset)))
		rows = append(rows, fmt.Sprintf("%s %s %d-%d %s", tt.Trips[r.Trip].ID, r.Run.Date(), r.From, r.To, departs.Format("15:04Z07")))
	}
	return rows
}
