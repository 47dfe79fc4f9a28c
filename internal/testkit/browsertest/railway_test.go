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

func TestMain(m *testing.M) { pgtest.Main(m) }

// markup is the name of station M.
const markup = `<img src=x onerror=alert(1)> &amp;`

const salesPlan = `
currency: CNY
consists:
  small:
    - {coaches: [1], class: first, seats: 1}
    - {coaches: [2], class: second, seats: 2, row: "A F"}
trains:
  - {match: "*", consist: small}
fares:
  - {match: "*", base: {first: 90, second: 50.5}}
`

// startRailway serves two days. T1 runs A 01:00, M 02:00, C 03:00, within the entry window of the
// railway's clock. T2 runs overnight from C to D, which is an hour ahead. The shuttles run from E to F.
func startRailway(t testing.TB, shuttles int) *testcluster.Cluster {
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
		"stops.txt":    "stop_id,stop_name,stop_timezone\nA,Alder,\nM," + markup + ",\nC,Cedar,\nD,Dogwood,Asia/Tokyo\nE,Elm,\nF,Fir,",
		"trips.txt":    "route_id,service_id,trip_id,trip_short_name\nr,daily,T/1,T1\nr,daily,T2,T2\n" + trips.String(),
		"stop_times.txt": "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n" +
			"T/1,01:00:00,01:00:00,A,1\nT/1,02:00:00,02:00:00,M,2\nT/1,03:00:00,03:00:00,C,3\n" +
			"T2,04:00:00,04:00:00,C,1\nT2,25:00:00,25:00:00,D,2\n" + times.String(),
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	feed, err := gtfs.ReadFS(files, nil)
	require.NoError(t, err)
	rules, err := plan.Parse("plan.yaml", []byte(salesPlan))
	require.NoError(t, err)
	tt, err := timetable.Build(feed, rules, 1)
	require.NoError(t, err)
	return testcluster.Start(t, testcluster.Options{Timetable: tt, Days: 2})
}

// The seats of every train.
const (
	firstSeat rail.Seat = iota
	secondSeatA
	secondSeatF
)

// sell sells a seat on the first day to simulate.Passenger(seat), as a ticket window would.
func sell(t *testing.T, c *testcluster.Cluster, tripID string, seat rail.Seat, from, to rail.Stop) rail.TicketID {
	t.Helper()
	no, ok := c.Timetable.TripNo(tripID)
	require.True(t, ok)
	return c.Sell(testcluster.Sale{Run: rail.NewRunID(no, c.First), Seat: seat, From: from, To: to, Passenger: int(seat)})
}
