package feedtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
)

const networkStations = 12

// RandomNetwork has loops, bans, night trains, thin calendars, two cities, a parent station,
// transfer rules and, on some seeds, two zones whose clocks change on 2027-03-14. It also returns the
// transfer rules as the feed gives them.
func RandomNetwork(t testing.TB, random *rand.Rand) (*timetable.Timetable, []timetable.Transfer) {
	f := SmallFeed.With("calendar.txt", CalendarHeader+"0,1,1,1,1,1,1,1,20270101,20271231\n1,1,0,1,0,1,0,1,20270101,20271231\n")
	f["calendar_dates.txt"] = "service_id,date,exception_type\n1,20270313,1\n1,20270315,2\n2,20270314,1\n"
	zones := []string{"", ""}
	if random.IntN(2) == 0 {
		f["agency.txt"] = "agency_timezone\nAmerica/New_York\n"
		zones[random.IntN(2)] = []string{"", "America/Los_Angeles"}[random.IntN(2)]
	}
	f["stops.txt"] = "stop_id,stop_name,parent_station,stop_timezone\nP,P,,\ns0,s0,P,\ns1,s1,P,\n"
	for s := 2; s < networkStations; s++ {
		f["stops.txt"] += fmt.Sprintf("s%d,s%[1]d,,%s\n", s, zones[s%2])
	}
	f["transfers.txt"] = "from_stop_id,to_stop_id,transfer_type,min_transfer_time\n"
	for range random.IntN(8) {
		from := random.IntN(networkStations)
		to := []int{from, random.IntN(networkStations)}[random.IntN(2)]
		f["transfers.txt"] += fmt.Sprintf("s%d,s%d,%s\n", from, to, []string{"0,", "1,", "2,600", "2,14400", "3,"}[random.IntN(5)])
	}
	f["transfers.txt"] += []string{"", "P,P,2,3600\n"}[random.IntN(2)]
	f["trips.txt"] = "route_id,service_id,trip_id\n"
	f["stop_times.txt"] = "trip_id,arrival_time,departure_time,stop_id,stop_sequence,pickup_type,drop_off_type\n"
	for trip := range 8 + random.IntN(14) {
		f["trips.txt"] += fmt.Sprintf("r%d,%d,t%d\n", trip%3, max(random.IntN(5)-2, 0), trip)
		at := rail.Seconds(random.IntN(80)) * 1200
		for stop := range 2 + random.IntN(4) {
			leaves := at + rail.Seconds(random.IntN(3))*600
			f["stop_times.txt"] += fmt.Sprintf("t%d,%s,%s,s%d,%d,%d,%d\n", trip, at, leaves, random.IntN(networkStations), stop, random.IntN(9)/8, random.IntN(9)/8)
			at = leaves + rail.Seconds(1+random.IntN(12))*1200
		}
	}
	addTripTransfers(f, random)
	feed, err := gtfs.ReadFS(f.FS(), nil)
	require.NoError(t, err)
	return f.Build(t, "cities: {X: [s1, s2, s3], Y: [s4, s5]}"), feed.Transfers
}

// addTripTransfers gives a random network its three routes, and transfers for some of its routes and trips.
func addTripTransfers(f Files, random *rand.Rand) {
	f["routes.txt"] = "route_id\nr0\nr1\nr2\n"
	f["transfers.txt"] = strings.Replace(f["transfers.txt"], "\n", ",from_route_id,from_trip_id,to_route_id,to_trip_id\n", 1)
	side := func() string {
		return []string{",", fmt.Sprintf("r%d,", random.IntN(3)), fmt.Sprintf(",t%d", random.IntN(8))}[random.IntN(3)]
	}
	for range random.IntN(2) * 30 {
		from := random.IntN(networkStations)
		to := []int{from, from, random.IntN(networkStations)}[random.IntN(3)]
		f["transfers.txt"] += fmt.Sprintf("s%d,s%d,%s,%s,%s\n", from, to, []string{"0,", "2,14400", "3,", "4,"}[random.IntN(4)], side(), side())
	}
}

// AllRides lists every ride that can be taken on the runs of a window of dates, by brute force.
func AllRides(tt *timetable.Timetable, first, last rail.Date) []timetable.Ride {
	var rides []timetable.Ride
	for run, trip := range tt.Runs(first, last) {
		for from := range rail.Stop(len(trip.Calls)) {
			for to := range rail.Stop(len(trip.Calls)) {
				if ride, err := tt.Ride(run, from+1, to+1); err == nil {
					rides = append(rides, ride)
				}
			}
		}
	}
	return rides
}

// RandomPair picks two stops of a random trip.
func RandomPair(tt *timetable.Timetable, random *rand.Rand) (from, to *timetable.Place) {
	calls := tt.Trips[random.IntN(len(tt.Trips))].Calls
	i := random.IntN(len(calls) - 1)
	return tt.Places.All()[calls[i].Station], tt.Places.All()[calls[i+1+random.IntN(len(calls)-1-i)].Station]
}
