package gtfs

import (
	"math"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// measure sets Metres. Stations without a position are spread evenly between their neighbours, and
// beyond the last one that has a position, legs have the trip's average length.
func (r *feedReader) measure(calls []timetable.Call) {
	legs := make([]float64, len(calls)) // legs[i] ends at call i
	first, last := -1, -1               // the first and the latest call that have a position
	total := 0.0
	for i, call := range calls {
		here := &r.Stations[call.Station]
		if here.Lat == 0 && here.Lon == 0 {
			continue
		}
		if last < 0 {
			first = i
		} else {
			metres := greatCircle(&r.Stations[calls[last].Station], here)
			total += metres
			for j := last + 1; j <= i; j++ {
				legs[j] = metres / float64(i-last)
			}
		}
		last = i
	}
	for i := 1; i < len(calls) && last > first; i++ {
		if i <= first || i > last {
			legs[i] = total / float64(last-first)
		}
		calls[i].Metres = int32(min(float64(calls[i-1].Metres)+math.Round(legs[i]), math.MaxInt32))
	}
}

// greatCircle returns the metres between two stations over the earth's surface, by the haversine formula.
func greatCircle(a, b *places.Station) float64 {
	const earthRadiusMetres, radians = 6_371_000, math.Pi / 180
	lat, lon := math.Sin((b.Lat-a.Lat)*radians/2), math.Sin((b.Lon-a.Lon)*radians/2)
	return 2 * earthRadiusMetres * math.Asin(min(1, math.Sqrt(lat*lat+math.Cos(a.Lat*radians)*math.Cos(b.Lat*radians)*lon*lon)))
}

// fillTimes gives the calls with blank times their share of the time between timed ones.
func fillTimes(calls []timetable.Call) {
	from := 0
	for to := 1; to < len(calls); to++ {
		a, b := &calls[from], &calls[to]
		if b.Arrives == blankTime {
			continue
		}
		for i := from + 1; i < to; i++ {
			share := float64(i-from) / float64(to-from)
			if b.Travelled > a.Travelled {
				share = float64(calls[i].Travelled-a.Travelled) / float64(b.Travelled-a.Travelled)
			} else if b.Metres > a.Metres {
				share = float64(calls[i].Metres-a.Metres) / float64(b.Metres-a.Metres)
			}
			calls[i].Arrives = a.Departs + rail.Seconds(math.Round(share*float64(b.Arrives-a.Departs)))
			calls[i].Departs = calls[i].Arrives
		}
		from = to
	}
}
