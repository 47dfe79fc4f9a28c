package realtime_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	rt "github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/realtime"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// smallCatalog has trips that call hourly, in UTC, and number their stops from 0. Trip f leaves every half hour.
func smallCatalog(t *testing.T) *importer.Catalog {
	first := feedtest.Day(t, "2027-01-09")
	files := testfeed.Files(t, first, "a G1 ABCDE 08:00", "loop G2 ABCBA 09:00", "night K3 ABCDE 22:00", "f S4 AB 06:00")
	files["frequencies.txt"] = &fstest.MapFile{Data: []byte("trip_id,start_time,end_time,headway_secs\nf,08:00:00,10:00:00,1800\n")}
	feed, err := gtfs.ReadFS(files, nil)
	require.NoError(t, err)
	tt, err := timetable.Build(feed, plan.Default(), 1)
	require.NoError(t, err)
	return &importer.Catalog{Timetable: feedtest.Reloaded(t, tt), Window: importer.Window{First: first, Last: first + 3}}
}

// describe spells a reading's reports, with each stop's delays in minutes as arrival/departure.
func describe(tt *timetable.Timetable, r *realtime.Reading) string {
	var words []string
	for run, report := range r.Reports {
		trip, _ := tt.Run(run)
		words = append(words, trip.ID, run.Date().String()[8:])
		for _, delay := range report.Delays {
			words = append(words, fmt.Sprintf("%d/%d", delay.Arrival/60, delay.Departure/60))
		}
		if report.Skipped != nil {
			words = append(words, fmt.Sprint("skips ", report.Skipped[0]))
		}
		if report.Cancelled {
			words = append(words, "cancelled")
		}
	}
	words = append(words, strings.Repeat("unknown", r.UnknownTrips), strings.Repeat("invalid", r.InvalidTrips), strings.Repeat("no-stop", r.UnknownStops))
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestTripUpdatesFollowTheReference(t *testing.T) {
	catalog := smallCatalog(t)
	at := func(clock string) rail.Instant { return feedtest.Instant(t, "2027-01-10T"+clock+":00Z") }
	const a = `trip {trip_id: "a" start_date: "20270110"} `
	for _, c := range []struct{ name, sent, update, want string }{
		{"a delay carries on, by the feed's own numbers", "08:00", a + `STOP {stop_sequence: 1 arrival {delay: 300}}`, "a 10 0/0 5/5 5/5 5/5 5/5"},
		{"until the next one", "08:00", a + `STOP {stop_sequence: 0 departure {delay: 600}} STOP {stop_id: "D" departure {delay: 60}}`, "a 10 10/10 10/10 10/10 1/1 1/1"},
		{"time outranks delay", "08:00", a + fmt.Sprintf(`STOP {stop_id: "C" arrival {delay: 60 time: %d} departure {delay: 540}}`, at("10:07")), "a 10 0/0 0/0 7/9 9/9 9/9"},
		{"an early train", "08:00", a + `STOP {stop_id: "D" arrival {delay: -120} departure {delay: 0}}`, "a 10 0/0 0/0 0/0 -2/0 0/0"},
		{"past a skipped stop", "08:00", a + `STOP {stop_id: "B" arrival {delay: 300}} STOP {stop_id: "C" schedule_relationship: SKIPPED}`, "a 10 0/0 5/5 5/5 5/5 5/5 skips 3"},
		{"no data ends a delay", "08:00", a + `STOP {stop_id: "B" arrival {delay: 300}} STOP {stop_id: "D" schedule_relationship: NO_DATA}`, "a 10 0/0 5/5 5/5 0/0 0/0"},
		{"but turns no clock back", "08:00", a + `STOP {stop_id: "B" arrival {delay: 5400}} STOP {stop_id: "C" schedule_relationship: NO_DATA}`, "a 10 0/0 90/90 30/30 0/0 0/0"},
		{"the trip's own delay", "08:00", a + `delay: 120 STOP {stop_id: "D" arrival {delay: 240}}`, "a 10 2/2 2/2 2/2 4/4 4/4"},
		{"on time", "08:00", a + `STOP {stop_id: "B" arrival {delay: 0}}`, "a 10"},
		{"the station outranks a wrong number", "08:00", a + `STOP {stop_sequence: 1 stop_id: "E" arrival {delay: 60}}`, "a 10 0/0 0/0 0/0 0/0 1/1"},
		{"an unknown stop", "08:00", a + `STOP {stop_sequence: 5 arrival {delay: 60}}`, "a 10 no-stop"},
		{"a station visited twice", "08:00", `trip {trip_id: "loop"} STOP {stop_id: "C" arrival {delay: 60}} STOP {stop_id: "B" arrival {delay: 120}}`, "loop 10 0/0 0/0 1/1 2/2 2/2"},
		{"cancelled", "00:10", `trip {trip_id: "a" schedule_relationship: CANCELED}`, "a 10 cancelled"},
		{"no date, after today's run", "20:00", `trip {trip_id: "a" schedule_relationship: CANCELED}`, "a 11 cancelled"},
		{"no date, after midnight", "00:30", `trip {trip_id: "night"} STOP {stop_id: "E" arrival {delay: 60}}`, "night 09 0/0 0/0 0/0 0/0 1/1"},
		{"no date, and very late", "14:00", `trip {trip_id: "a"} STOP {stop_id: "E" arrival {delay: 10800}}`, "a 10 0/0 0/0 0/0 0/0 180/180"},
		{"no date, but a time", "08:00", fmt.Sprintf(`trip {trip_id: "a"} STOP {stop_id: "E" arrival {time: %d}}`, at("12:03")+rail.SecondsPerDay), "a 11 0/0 0/0 0/0 0/0 3/3"},
		{"frequencies", "08:00", `trip {trip_id: "f" start_time: "8:30:00"} delay: 60`, "f@08:30:00 10 1/1 1/1"},
		{"frequencies need a start time", "08:00", `trip {trip_id: "f"} delay: 60`, "unknown"},
		{"an unknown trip", "08:00", `trip {trip_id: "z"} delay: 60`, "unknown"},
		{"beyond the window", "08:00", `trip {trip_id: "a" start_date: "20270116"} delay: 60`, "unknown"},
		{"a copy is not its original", "08:00", `trip {trip_id: "a" schedule_relationship: DUPLICATED} delay: 60`, "unknown"},
		{"a bad date", "08:00", `trip {trip_id: "a" start_date: "soon"} delay: 60`, "invalid"},
		{"milliseconds", "08:00", a + fmt.Sprintf(`STOP {stop_id: "B" arrival {time: %d}}`, at("09:00")*1000), "invalid"},
	} {
		update := strings.ReplaceAll(c.update, "STOP", "stop_time_update")
		message := testfeed.Realtime(t, fmt.Sprint("timestamp: ", at(c.sent)), update)
		reading, err := realtime.Read(catalog, message, at(c.sent))
		require.NoError(t, err, c.name)
		assert.Equal(t, c.want, describe(catalog.Timetable, reading), c.name)
	}
}

func TestDamagedMessagesAreRefused(t *testing.T) {
	catalog := smallCatalog(t)
	now := feedtest.Instant(t, "2027-01-10T08:00:00Z")
	whole := testfeed.Realtime(t, "", `trip {trip_id: "a"} delay: 60`)
	inMilliseconds := testfeed.Realtime(t, fmt.Sprint("timestamp: ", now*1000))
	for _, message := range [][]byte{nil, whole[:len(whole)-1], []byte("<html>Sign in</html>"), inMilliseconds} {
		_, err := realtime.Read(catalog, message, now)
		assert.ErrorIs(t, err, realtime.ErrBadMessage, "%q", message)
	}
}

func TestBARTGivesTheTimesThatItStates(t *testing.T) {
	data, err := os.ReadFile(feedtest.FeedPath(t, "bart-2019-08.trip-updates.pb"))
	require.NoError(t, err)
	tt, day := feedtest.RealFeed(t, "bart-2019-08.zip"), feedtest.Day(t, "2019-08-07")
	catalog := &importer.Catalog{Timetable: tt, Window: importer.Window{First: day - 1, Last: day + 5}}
	reading, err := realtime.Read(catalog, data, feedtest.Instant(t, "2019-08-07T17:45:30Z"))
	require.NoError(t, err)
	assert.Equal(t, 26, reading.UnknownTrips)
	assert.Zero(t, reading.InvalidTrips)
	assert.Len(t, reading.Reports, 91-26)

	var message rt.FeedMessage
	require.NoError(t, proto.Unmarshal(data, &message))
	compared, elsewhere := 0, 0
	for _, entity := range message.GetEntity() {
		run, trip, known := tt.FindRun(entity.GetTripUpdate().GetTrip().GetTripId(), day)
		if !known {
			continue
		}
		for _, entry := range entity.GetTripUpdate().GetStopTimeUpdate() {
			i := slices.IndexFunc(trip.Calls, func(c timetable.Call) bool { return tt.Stations[c.Station].ID == entry.GetStopId() })
			if i < 0 {
				elsewhere++
				continue
			}
			if j, numbered := slices.BinarySearch(trip.Sequences, entry.GetStopSequence()); numbered && trip.Calls[j].Station == trip.Calls[i].Station {
				i = j // the trip may call there twice
			}
			delay := reading.Reports[run].Delays[i]
			assert.EqualValues(t, entry.GetArrival().GetTime(), tt.Arrives(trip, day, rail.Stop(i+1))+rail.Instant(delay.Arrival), "%s at %s", trip.ID, entry.GetStopId())
			assert.EqualValues(t, entry.GetDeparture().GetTime(), tt.Departs(trip, day, rail.Stop(i+1))+rail.Instant(delay.Departure), "%s at %s", trip.ID, entry.GetStopId())
			compared++
		}
	}
	assert.Greater(t, compared, 500)
	assert.Equal(t, elsewhere, reading.UnknownStops)
	t.Log(compared, "stops compared;", elsewhere, "not on their trips")
}
