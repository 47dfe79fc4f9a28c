package timetable_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// ledger stands in for the cluster through a series of imports.
type ledger struct {
	timetable.History
	t *testing.T
}

func newLedger(t *testing.T, first rail.Date, days int) *ledger {
	l := &ledger{t: t, History: timetable.History{FirstIDs: map[rail.TripNo]string{}, Sources: 2, Unused: func(rail.RunID) (bool, error) { return true, nil }}}
	for day := range rail.Date(days) {
		l.Days = append(l.Days, first+day)
	}
	return l
}

func (l *ledger) add(tt *timetable.Timetable) *timetable.Succession {
	l.t.Helper()
	next, err := tt.Succeed(l.History)
	require.NoError(l.t, err)
	for no, id := range next.NewNumbers {
		l.FirstIDs[no] = id
	}
	l.Current = feedtest.Reloaded(l.t, next.Timetable)
	return next
}

// tripsFeed has daily trips, each written "id number stations minute", which call hourly from that minute of the day.
func tripsFeed(trips string) feedtest.Files {
	list, calls := "route_id,service_id,trip_id,trip_short_name\n", feedtest.StopTimesHeader
	for trip := range strings.SplitSeq(trips, ", ") {
		var id, number, stations string
		var minute rail.Seconds
		_, _ = fmt.Sscan(trip, &id, &number, &stations, &minute)
		list += fmt.Sprintf("r,daily,%s,%s\n", id, number)
		for i, station := range stations {
			calls += fmt.Sprintf("%s,%s,%[2]s,%c,%d\n", id, minute*60+rail.Seconds(i)*3600, station, i)
		}
	}
	return feedtest.SmallFeed.With("trips.txt", list).With("stop_times.txt", calls).
		With("routes.txt", "route_id,route_short_name\nr,Line\n").
		With("calendar.txt", "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\ndaily,1,1,1,1,1,1,1,20270101,20271231\n")
}

// successors imports two feeds, and says what became of each run of the first: its new id, "-" if it
// is gone, or "?" if it is in doubt.
func successors(t *testing.T, before, after feedtest.Files) string {
	date := feedtest.Day(t, "2027-01-10")
	l := newLedger(t, date, 1)
	old := l.add(before.Build(t, "currency: EUR")).Timetable
	next := l.add(after.Build(t, "currency: EUR"))
	var fates []string
	for _, trip := range old.Trips {
		run, fate := rail.NewRunID(trip.No, date), "-"
		if now, runs := l.Current.Run(run); runs {
			fate = now.ID
			assert.Equal(t, trip.Source, now.Source)
		}
		if slices.ContainsFunc(next.Doubts, func(d timetable.Doubt) bool { return d.Run == run }) {
			fate = "?"
		}
		fates = append(fates, fate)
	}
	return strings.Join(fates, " ")
}

func TestRunsAreRecognised(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"new id", "a G1 ABC 480", "x G1 ABC 480", "x"},
		{"new id, stops and times", "a G1 ABC 480", "x G1 ACD 900", "x"},
		{"same id and number, other stations", "a G1 ABC 480", "a G1 AD 480", "a"},
		{"swapped ids", "a G1 ABC 480, b G2 ABC 481", "b G1 ABC 480, a G2 ABC 481", "b a"},
		{"swapped times", "a G1 ABC 480, b G2 ABC 600", "a G1 ABC 600, b G2 ABC 480", "a b"},
		{"id reused for another train", "a G1 ABC 480", "a G7 ABC 900", "-"},
		{"number reused for the way back", "a G1 ABC 480", "x G1 CBA 480", "-"},
		{"new number for the same departure", "a G1 ABC 480", "x G7 ABC 480", "x"},
		{"new number under the same id", "a G1 ABC 480", "a G7 ABC 490", "a"},
		{"another train soon after", "a G1 ABC 480", "x G7 ABC 483", "-"},
		{"no numbers, ids counted afresh", "1 L ABC 480, 2 L ABC 540", "1 L ABC 421, 2 L ABC 481, 3 L ABC 541", "2 3"},
		{"no numbers, lasting ids", "a L ABC 480, b L ABC 540", "a L ABC 520, b L ABC 580", "a b"},
		{"no numbers, both ways", "a L ABC 480, b L CBA 480", "b L ABC 490, a L CBA 490", "b a"},
		{"no numbers, one dropped", "a L ABC 480, b L ABC 485", "x L ABC 485", "- x"},
		{"no numbers, moved far", "a L ABC 480, b L ABC 540", "b L ABC 540, x L ABC 900", "? b"},
		{"two alike", "a G1 ABC 480", "x G1 ABC 480, y G1 ABC 480", "?"},
		{"two alike, one with its id", "a G1 ABC 480", "a G1 ABC 480, y G1 ABC 480", "a"},
		{"listed twice in both", "a G1 ABC 480, b G1 ABC 480", "x G1 ABC 481, y G1 ABC 481", "x y"},
		{"two become one", "a G1 ABC 470, b G1 ABC 490", "x G1 ABC 480", "? ?"},
		{"cut in two", "a G1 ABCD 480", "x G1 AB 480, y G1 BCD 540", "?"},
		{"cut in two, one with its id", "a G1 ABCD 480", "a G1 AB 480, y G1 BCD 540", "?"},
	} {
		assert.Equal(t, c.want, successors(t, tripsFeed(c.before), tripsFeed(c.after)), c.name)
	}

	every := func(start string) feedtest.Files {
		return tripsFeed("a L ABC 480").With("frequencies.txt", "trip_id,start_time,end_time,headway_secs\na,"+start+",07:00:00,1800\n")
	}
	assert.Equal(t, "a@06:01:00 a@06:31:00", successors(t, every("06:00:00"), every("06:01:00")))

	otherStopIDs := tripsFeed("x G1 ABE 480").Replacing("stops.txt", "C,CCC", "E,CCC")
	assert.Equal(t, "x", successors(t, tripsFeed("a G1 BC 540"), otherStopIDs))
}

// The first release kept a sold run under its old id, beside an empty run under the new one.
func TestASoldDuplicateGoesOn(t *testing.T) {
	date := feedtest.Day(t, "2027-01-10")
	for unused, want := range map[bool]string{true: "a", false: "b"} {
		l := newLedger(t, date, 1)
		l.add(tripsFeed("a G1 ABC 480, b G1 ABC 480").Build(t, "currency: EUR"))
		stored := l.Current
		stored.Trips[0].Kept = true
		l.Unused = func(rail.RunID) (bool, error) { return unused, nil }

		next := l.add(tripsFeed("c G1 ABC 480").Build(t, "currency: EUR"))
		assert.Empty(t, next.Doubts)
		run, _, _ := l.Current.FindRun("c", date)
		assert.Equal(t, feedtest.RunOf(t, stored, want, "2027-01-10"), run)
	}
}

// Every trip of a real feed takes the id of another, twice over.
func TestRealFeedsKeepTheirRunsUnderShuffledIDs(t *testing.T) {
	folder := os.Getenv("SEATGRID_FEEDS")
	if folder == "" {
		t.Skip("set SEATGRID_FEEDS to a folder of real timetables")
	}
	for name, first := range map[string]string{"sncf-tgv-2025-01": "2025-01-25", "china-2024": "2027-01-10", "amtrak-2024-02": "2024-02-20", "bart-2019-08": "2019-08-07"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			feed, err := gtfs.Read(filepath.Join(folder, name+".zip"), nil)
			require.NoError(t, err)
			l, rng := newLedger(t, feedtest.Day(t, first), 3), rand.New(rand.NewPCG(1, 2))
			var original *timetable.Timetable
			for range 3 {
				tt, err := timetable.Build(feed, plan.Default(), 2)
				require.NoError(t, err)
				require.Empty(t, l.add(tt).Doubts)
				if original == nil {
					original = l.Current
				}
				rng.Shuffle(len(feed.Trips), func(i, j int) { feed.Trips[i].ID, feed.Trips[j].ID = feed.Trips[j].ID, feed.Trips[i].ID })
			}
			runs := 0
			for run, was := range original.Runs(l.Days[0], l.Days[2]) {
				if slices.Contains(l.Days, run.Date()) {
					is, found := l.Current.Run(run)
					require.True(t, found && is.Train == was.Train && is.Source == was.Source && slices.Equal(is.Calls, was.Calls), "%s on %s", was.ID, run.Date())
					runs++
				}
			}
			assert.Greater(t, runs, 500)
		})
	}
}
