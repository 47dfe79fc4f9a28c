package browsertest

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestMain(m *testing.M) { pgtest.Main(stoppingChromium{m}) }

type stoppingChromium struct{ *testing.M }

func (m stoppingChromium) Run() int {
	defer func() { stopChromium() }()
	return m.M.Run()
}

// markup is the name of station M.
const markup = `<img src=x onerror=alert(1)> &amp;`

const salesPlan = `
currency: CNY
consists:
  small:
    - {coaches: [1], class: first, seats: 1}
    - {coaches: [2], class: second, seats: 2, row: "A F"}
  tiny:
    - {coaches: [2], class: second, seats: 1, row: "A"}
  large:
    - {coaches: [1], class: business, seats: 3}
    - {coaches: [2], class: first, seats: 4}
    - {coaches: [3], class: second, seats: 10, row: "ABC DF", label: "{row:2}{letter}"}
    - {coaches: [3], class: standing, seats: 40}
trains:
  - {match: "[GK]*", consist: large}
  - {match: "*", consist: small}
quotas:
  - {match: "L*", on_sale: {days_before: 0, at: "06:00"}}
fares:
  - {match: "*", base: {business: 200, first: 90, second: 50.5, standing: 40}}
`

// startRailway serves two days of newTimetable.
func startRailway(t testing.TB, shuttles int) *testcluster.Cluster {
	t.Helper()
	skipWithoutChromium(t)
	return testcluster.Start(t, testcluster.Options{Timetable: newTimetable(t, shuttles, strings.NewReplacer()), Days: 2})
}

// newTimetable has these trains, after `edits` has been applied to the feed and the plan:
//
//   - T1 runs A 01:00, M 02:00, C 03:00, within the entry window of the railway's clock.
//   - T2 runs overnight from C to D, which is an hour ahead.
//   - G1 runs P 00:30, Q 00:45, R 01:00, and K2 runs P 01:30 to R 01:50. They have four classes.
//   - L1 runs from U to V, and goes on sale at 06:00 of its day.
//   - The shuttles run from E to F.
func newTimetable(t testing.TB, shuttles int, edits *strings.Replacer) *timetable.Timetable {
	t.Helper()
	var trips, times strings.Builder
	for n := range shuttles {
		fmt.Fprintf(&trips, "r,daily,S%d,S%[1]d\n", n)
		for i, station := range []string{"E", "F"} {
			fmt.Fprintf(&times, "S%d,%s,%[2]s,%s,%d\n", n, rail.Seconds(3600*(i+1)+30*n), station, i+1)
		}
	}
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"agency.txt":   "agency_name,agency_url,agency_timezone\nTest,https://example.com,Asia/Shanghai",
		"calendar.txt": "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\ndaily,1,1,1,1,1,1,1,20310101,20311231",
		"routes.txt":   "route_id,route_long_name,route_type\nr,Line,2",
		"stops.txt":    "stop_id,stop_name,stop_timezone\nA,Alder,\nM," + markup + ",\nC,Cedar,\nD,Dogwood,Asia/Tokyo\nE,Elm,\nF,Fir,\nP,Pine,\nQ,Quince,\nR,Rowan,\nU,Upas,\nV,Vine,",
		"trips.txt":    "route_id,service_id,trip_id,trip_short_name\nr,daily,T/1,T1\nr,daily,T2,T2\nr,daily,G1,G1\nr,daily,K2,K2\nr,daily,L1,L1\n" + trips.String(),
		"stop_times.txt": "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n" +
			"T/1,01:00:00,01:00:00,A,1\nT/1,02:00:00,02:00:00,M,2\nT/1,03:00:00,03:00:00,C,3\n" +
			"T2,04:00:00,04:00:00,C,1\nT2,25:00:00,25:00:00,D,2\n" +
			"G1,00:30:00,00:30:00,P,1\nG1,00:43:00,00:45:00,Q,2\nG1,01:00:00,01:00:00,R,3\n" +
			"K2,01:30:00,01:30:00,P,1\nK2,01:50:00,01:50:00,R,2\nL1,09:00:00,09:00:00,U,1\nL1,10:00:00,10:00:00,V,2\n" + times.String(),
	} {
		files[name] = &fstest.MapFile{Data: []byte(edits.Replace(text))}
	}
	feed, err := gtfs.ReadFS(files, nil)
	require.NoError(t, err)
	rules, err := plan.Parse("plan.yaml", []byte(edits.Replace(salesPlan)))
	require.NoError(t, err)
	tt, err := timetable.Build(feed, rules, 1)
	require.NoError(t, err)
	return tt
}

// The seats of a small train.
const (
	firstSeat rail.Seat = iota
	secondSeatA
	secondSeatF
)

// sell sells a seat to the passenger who has its number.
func sell(t *testing.T, c *testcluster.Cluster, tripID string, seat rail.Seat, from, to rail.Stop) rail.TicketID {
	t.Helper()
	return sellTo(t, c, int(seat), tripID, seat, from, to)
}
