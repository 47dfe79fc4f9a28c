package timetable_test

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

func TestRealFeedsGiveTheExpectedRows(t *testing.T) {
	text, err := os.ReadFile(feedtest.FeedPath(t, "expected.tsv"))
	require.NoError(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		want := strings.Split(line, "\t")
		tt := feedtest.RealFeed(t, want[0])
		rides := tt.Rides(nil, feedtest.Place(t, tt, want[1]), feedtest.Place(t, tt, want[2]), feedtest.Day(t, want[3]))
		require.NotEmpty(t, rides, line)
		first := rides[0]
		departs := first.Departs.Time().In(time.FixedZone("", int(first.DepartsOffset))).Format(time.RFC3339)
		assert.Equal(t, want[4:], []string{strconv.Itoa(len(rides)), tt.Trips[first.Trip].ID, first.Run.Date().String(), departs}, line)
	}
}

func TestRealFeedsLoadAndEveryPlaceResolves(t *testing.T) {
	for name, trips := range map[string]int{
		feedtest.China: 14054, "amtrak-2024-02.zip": 3840, "sncf-tgv-2025-01.zip": 3078, "trirail-2024-11.zip": 233,
		"sample-feed-1.zip": 144, "sample-in-subfolder.zip": 144,
	} {
		tt := feedtest.RealFeed(t, name)
		assert.Equal(t, trips, len(tt.Trips), name)
		for _, p := range tt.Places.All() {
			require.Same(t, p, feedtest.Place(t, tt, p.ID))
		}
	}
	sncf := feedtest.RealFeed(t, "sncf-tgv-2025-01.zip")
	assert.Regexp(t, "^OCESN"+sncf.Trips[0].Train+"F", sncf.Trips[0].ID)
	assert.Equal(t, "StopArea:OCE71043075", feedtest.Place(t, sncf, "figueres-vilafant").ID)
	assert.Contains(t, feedtest.RealFeed(t, "sample-in-subfolder.zip").Notes()[0], "repeated rows of trips.txt")
}

func TestSearchInChina(t *testing.T) {
	tt := feedtest.RealFeed(t, feedtest.China)
	for q, want := range map[string]string{"bjn": "北京南", "cq": "重庆", "cs": "长沙", "chongqing": "重庆", "shhq": "上海虹桥", "北京": "北京", "xm": "厦门"} {
		assert.Equal(t, want, tt.Search(q, 5)[0].Name, q)
	}
	assert.Same(t, feedtest.Place(t, tt, "北京"), feedtest.Place(t, tt, " BeiJing"))
	assert.Same(t, feedtest.Place(t, tt, "重庆"), feedtest.Place(t, tt, "chongqing"))
}

func BenchmarkRides(b *testing.B) {
	tt, random, date := feedtest.RealFeed(b, feedtest.China), rand.New(rand.NewPCG(1, 1)), feedtest.Day(b, "2027-02-05")
	pairs := make([][2]*timetable.Place, 1<<18) // enough that the records do not stay in the processor's caches
	var rides []timetable.Ride
	for i := range pairs {
		pairs[i][0], pairs[i][1] = feedtest.RandomPair(tt, random)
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
		from, to := feedtest.Place(b, tt, "株洲"), feedtest.Place(b, tt, "长沙")
		for b.Loop() {
			rides = tt.Rides(rides[:0], from, to, date)
		}
	})
}

func BenchmarkUnmarshal(b *testing.B) {
	data, err := feedtest.RealFeed(b, feedtest.China).MarshalBinary()
	require.NoError(b, err)
	for b.Loop() {
		_, err := timetable.Unmarshal(data)
		require.NoError(b, err)
	}
	b.ReportMetric(float64(len(data)), "stored-bytes")
}

func BenchmarkSearch(b *testing.B) {
	tt := feedtest.RealFeed(b, feedtest.China)
	queries := []string{"b", "bj", "shang", "北", "x", "cq"}
	for i := 0; b.Loop(); i++ {
		tt.Search(queries[i%len(queries)], 10)
	}
}
