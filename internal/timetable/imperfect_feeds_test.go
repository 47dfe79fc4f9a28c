package timetable_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/journeys"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

const (
	caseDay = "2027-01-10"
	noPlan  = "currency: EUR"
)

// caseFiles reads a folder of testdata/cases, which has a feed and may have plan.yaml.
func caseFiles(t *testing.T, name string) feedtest.Files {
	paths, err := filepath.Glob(filepath.Join("testdata", "cases", name, "*"))
	require.NoError(t, err)
	files := feedtest.Files{"plan.yaml": noPlan}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		files[filepath.Base(path)] = string(text)
	}
	return files
}

func buildCase(t *testing.T, name string) *timetable.Timetable {
	files := caseFiles(t, name)
	return files.Build(t, files["plan.yaml"])
}

func TestSummaryListsWhatIsSkippedOrIgnored(t *testing.T) {
	for name, want := range map[string]string{
		"one-bad-trip":       `trip "t2" is skipped: stop_times.txt, line 7: trip "t2" goes back in time`,
		"one-bad-coordinate": `stop "B" has no position: stops.txt, line 3: stop_lat is "5x0.5"`,
		"flex-row":           "they run on demand: 1 (t2 at stop_times.txt, line 5)",
		"gtfs-fares":         "not used, because fares come from the plan: 2 (fare_attributes.txt, fare_rules.txt)",
		"no-position-fare":   "have no fare by distance: 1 (Aton)",
	} {
		tt := buildCase(t, name)
		assert.Contains(t, strings.Join(tt.Notes(), "\n"), want)
		assert.Equal(t, []string{"t1 2027-01-10 1-2"}, []string{feedtest.Rows(t, tt, "A", "B", caseDay)[0][:17]}, name)
		assert.Len(t, tt.Trips, 1, name)
	}
}

func TestTooManyBadTripsAreAllReported(t *testing.T) {
	build := func(trips, bad int) error {
		f := feedtest.SmallFeed.With("stop_times.txt", feedtest.StopTimesHeader).With("trips.txt", "route_id,service_id,trip_id\n")
		for i := range trips {
			f["trips.txt"] += fmt.Sprintf("r,daily,t%d\n", i)
			last := "B"
			if i < bad {
				last = "Z"
			}
			f["stop_times.txt"] += fmt.Sprintf("t%d,8:00,8:00,A,1\nt%[1]d,9:00,9:00,%s,2\n", i, last)
		}
		_, err := f.TryBuild(noPlan)
		return err
	}
	require.NoError(t, build(20, 10))
	require.NoError(t, build(1200, 12))
	require.ErrorContains(t, build(1200, 13), "13 trips or values are bad")
	err := build(20, 11)
	require.Error(t, err)
	assert.Equal(t, 11, strings.Count(err.Error(), `stop_id "Z" is not in stops.txt`))
}

func TestServiceDates(t *testing.T) {
	first, last, _ := buildCase(t, "old-feed").ServiceDates()
	assert.Equal(t, "2024-03-01 2024-06-30", first.String()+" "+last.String())
}

func TestNoBreakSpaceInAPlanNamesItsLine(t *testing.T) {
	_, err := plan.Parse("plan.yaml", []byte("# prices\ncurrency:\u00a0CNY\n\n"+feedtest.SmallPlan))
	assert.ErrorContains(t, err, "plan.yaml, line 2: there is a no-break")
}

func TestFaresNeedPositionsAndTaper(t *testing.T) {
	tt := buildCase(t, "no-position-fare")
	_, priced := tt.Fare(&tt.Trips[0], 0, 1, 2)
	assert.False(t, priced)
	fare, _ := tt.Fare(&tt.Trips[0], 0, 2, 3)
	assert.InDelta(t, 544_86, int64(fare), 1)

	tt = buildCase(t, "tapered-fares")
	for to, want := range map[rail.Stop]rail.Money{2: 16_00, 3: 300_00} {
		fare, _ := tt.Fare(&tt.Trips[0], 0, 1, to)
		assert.Equal(t, want, fare)
	}
}

func TestBusesAndMetrosAreNotSoldAsTrains(t *testing.T) {
	files := caseFiles(t, "replacement-bus")
	withRule := func(rule string) string {
		return strings.Replace(feedtest.SmallPlan, "trains:\n", "trains:\n  - "+rule+"\n", 1)
	}
	for planText, want := range map[string]string{
		noPlan:                                "built-in-unreserved",
		feedtest.SmallPlan:                    "built-in-unreserved",
		withRule("{mode: Bus, consist: emu}"): "emu",
		withRule("{route: line bus, consist: emu}"): "emu",
	} {
		bus := files.Build(t, planText).Trips[1]
		assert.Equal(t, plan.Bus, bus.Service.Mode)
		assert.Equal(t, want, bus.Consist.Name)
	}

	succession, err := files.Build(t, withRule("{route: BUS, sell: false}")).Succeed(timetable.History{Sources: 2})
	require.NoError(t, err)
	assert.Len(t, feedtest.Rows(t, succession.Timetable, "A", "B", caseDay), 1)
	back, err := succession.Timetable.Replan(plan.Default(), 2)
	require.NoError(t, err)
	assert.Len(t, feedtest.Rows(t, back, "A", "B", caseDay), 2)

	metro := files.Replacing("routes.txt", "bus,3", "bus,1").With("frequencies.txt", "trip_id,start_time,end_time,headway_secs\nt2,6:00,7:00,1800\n")
	assert.Len(t, feedtest.Rows(t, metro.Build(t, noPlan), "A", "B", caseDay), 1)
	assert.Len(t, feedtest.Rows(t, metro.Build(t, withRule("{mode: metro, consist: emu}")), "A", "B", caseDay), 3)
}

func TestChangesFollowTripsAndDistance(t *testing.T) {
	hours := func(files feedtest.Files, planText string) (hours []int) {
		tt := files.Build(t, planText)
		q := journeys.Query{From: feedtest.Place(t, tt, "A"), To: feedtest.Place(t, tt, "C"), Date: feedtest.Day(t, caseDay), MaxChanges: 2}
		found, err := journeys.Find(t.Context(), tt, q, nil)
		require.NoError(t, err)
		for _, journey := range found {
			hours = append(hours, int(journey.Arrives()-journey.Departs())/3600)
		}
		return hours
	}
	files := caseFiles(t, "stay-seated")
	assert.Equal(t, []int{2}, hours(files, noPlan))
	assert.Equal(t, []int{2}, hours(files.Replacing("transfers.txt", "B,B,", ",,"), noPlan), "without stops")
	assert.Equal(t, []int{26}, hours(files.Replacing("transfers.txt", "t1,t2", "t2,t1"), noPlan), "the other way round")
	assert.Empty(t, hours(files.Replacing("transfers.txt", "t2,4", "t2,3"), noPlan))

	files = files.With("transfers.txt", "").Replacing("stop_times.txt", "B,09:02:00,09:02:00", "E,11:00:00,11:00:00").Replacing("stop_times.txt", "10:00:00", "12:00:00")
	for latitude, want := range map[string][]int{"50.6": {4}, "51.2": {28}, "52.6": nil} {
		moved := files.With("stops.txt", files["stops.txt"]+"E,Eton,"+latitude+",8.0\n")
		assert.Equal(t, want, hours(moved, "cities: {X: [B, E]}"), latitude)
	}
}
