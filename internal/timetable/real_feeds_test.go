package timetable

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const china = "china-2024.zip"

var realFeeds = map[string]*Timetable{}

func feedPath(t testing.TB, name string) string {
	dir := os.Getenv("SEATGRID_FEEDS")
	if dir == "" {
		t.Skip("SEATGRID_FEEDS does not name a folder of real feeds")
	}
	return filepath.Join(dir, name)
}

// realFeed returns a feed as a node gets it: through the stored form.
func realFeed(t testing.TB, name string) *Timetable {
	path := feedPath(t, name)
	if realFeeds[name] == nil {
		feed, err := ReadFeed(path, nil)
		require.NoError(t, err)
		plan := DefaultPlan()
		if name == china {
			plan, err = ReadPlan(feedPath(t, "china-2024.plan.yaml"))
			require.NoError(t, err)
		}
		built, err := Build(feed, plan, 2)
		require.NoError(t, err)
		realFeeds[name] = reloaded(t, built)
	}
	return realFeeds[name]
}

func TestRealFeedsGiveTheExpectedRows(t *testing.T) {
	text, err := os.ReadFile(feedPath(t, "expected.tsv"))
	require.NoError(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		want := strings.Split(line, "\t")
		tt := realFeed(t, want[0])
		rides := tt.Rides(nil, place(t, tt, want[1]), place(t, tt, want[2]), day(t, want[3]))
		require.NotEmpty(t, rides, line)
		first := rides[0]
		departs := first.Departs.Time().In(time.FixedZone("", int(first.DepartsOffset))).Format(time.RFC3339)
		assert.Equal(t, want[4:], []string{strconv.Itoa(len(rides)), tt.Trips[first.Trip].ID, first.Run.Date().String(), departs}, line)
	}
}

func TestRealFeedsLoadAndEveryPlaceResolves(t *testing.T) {
	for name, trips := range map[string]int{
		china: 14054, "amtrak-2024-02.zip": 3840, "sncf-tgv-2025-01.zip": 3078, "trirail-2024-11.zip": 233,
		"sample-feed-1.zip": 144, "sample-in-subfolder.zip": 144,
	} {
		tt := realFeed(t, name)
		assert.Equal(t, trips, len(tt.Trips), name)
		for _, p := range tt.places {
			require.Same(t, p, place(t, tt, p.ID))
		}
	}
	sncf := realFeed(t, "sncf-tgv-2025-01.zip")
	assert.Regexp(t, "^OCESN"+sncf.Trips[0].Train+"F", sncf.Trips[0].ID)
	assert.Equal(t, "StopArea:OCE71043075", place(t, sncf, "figueres-vilafant").ID)
	assert.Contains(t, realFeed(t, "sample-in-subfolder.zip").Notes()[0], "repeated rows of trips.txt")
}

func TestSearchInChina(t *testing.T) {
	tt := realFeed(t, china)
	for q, want := range map[string]string{"bjn": "北京南", "cq": "重庆", "cs": "长沙", "chongqing": "重庆", "shhq": "上海虹桥", "北京": "北京", "xm": "厦门"} {
		assert.Equal(t, want, tt.Search(q, 5)[0].Name, q)
	}
	assert.Same(t, place(t, tt, "北京"), place(t, tt, " BeiJing"))
	assert.Same(t, place(t, tt, "重庆"), place(t, tt, "chongqing"))
}

// randomPair picks two stops of a random trip.
func randomPair(tt *Timetable, random *rand.Rand) (from, to *Place) {
	calls := tt.Trips[random.IntN(len(tt.Trips))].Calls
	i := random.IntN(len(calls) - 1)
	return tt.places[calls[i].Station], tt.places[calls[i+1+random.IntN(len(calls)-1-i)].Station]
}

func BenchmarkRides(b *testing.B) {
	tt, random, date := realFeed(b, china), rand.New(rand.NewPCG(1, 1)), day(b, "2027-02-05")
	pairs := make([][2]*Place, 1<<18) // enough that the records do not stay in the processor's caches
	var rides []Ride
	for i := range pairs {
		pairs[i][0], pairs[i][1] = randomPair(tt, random)
		rides = tt.Rides(rides[:0], pairs[i][0], pairs[i][1], date)
	}
	b.Run("stations", func(b *testing.B) {
		b.ReportAllocs()
		total := 0
		for i := range b.N {
			pair := pairs[i%len(pairs)]
			rides = tt.Rides(rides[:0], pair[0], pair[1], date+rail.Date(i%15))
			total += len(rides)
		}
		b.ReportMetric(float64(total)/float64(b.N), "rides/op")
	})
	b.Run("cities", func(b *testing.B) {
		from, to := place(b, tt, "株洲"), place(b, tt, "长沙")
		for b.Loop() {
			rides = tt.Rides(rides[:0], from, to, date)
		}
	})
}

func BenchmarkUnmarshal(b *testing.B) {
	data, err := realFeed(b, china).MarshalBinary()
	require.NoError(b, err)
	for b.Loop() {
		_, err := Unmarshal(data)
		require.NoError(b, err)
	}
	b.ReportMetric(float64(len(data)), "stored-bytes")
}

func BenchmarkSearch(b *testing.B) {
	tt := realFeed(b, china)
	queries := []string{"b", "bj", "shang", "北", "x", "cq"}
	for i := 0; b.Loop(); i++ {
		tt.Search(queries[i%len(queries)], 10)
	}
}
