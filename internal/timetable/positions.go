package timetable

import (
	"maps"
	"math"
	"slices"
)

// lacksPosition reports whether no distance may be measured from a station.
func (t *Timetable) lacksPosition(s StationIndex) bool {
	return t.feed.ByPosition && t.Stations[s].Lat == 0 && t.Stations[s].Lon == 0
}

// hasTariffDistances reports whether a trip's fares go by shape_dist_traveled, and so need no positions.
func (t *Timetable) hasTariffDistances(trip *Trip) bool {
	return t.plan.UnitMetres > 0 && trip.Calls[len(trip.Calls)-1].Travelled > 0
}

// unpricedStations names the stations whose rides would have a fare by distance if they had a position.
func (t *Timetable) unpricedStations() []string {
	names := map[string]bool{}
	for i := range t.Trips {
		trip := &t.Trips[i]
		if trip.tariff == nil || len(trip.tariff.PerKm) == 0 || t.hasTariffDistances(trip) {
			continue
		}
		for _, call := range trip.Calls {
			if t.lacksPosition(call.Station) {
				names[t.Stations[call.Station].Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// spacePoint is a position in metres from the earth's centre, which makes a distance quick to compute. It is
// zero for no position.
type spacePoint struct{ x, y, z float64 }

func (t *Timetable) spacePoints() []spacePoint {
	const earthRadiusMetres, radians = 6_371_000, math.Pi / 180
	points := make([]spacePoint, len(t.Stations))
	for i := range t.Stations {
		if !t.feed.ByPosition || t.lacksPosition(StationIndex(i)) {
			continue
		}
		sinLat, cosLat := math.Sincos(t.Stations[i].Lat * radians)
		sinLon, cosLon := math.Sincos(t.Stations[i].Lon * radians)
		points[i] = spacePoint{earthRadiusMetres * cosLat * cosLon, earthRadiusMetres * cosLat * sinLon, earthRadiusMetres * sinLat}
	}
	return points
}

// Metres returns the straight distance between two stations, or 0 if either has no position.
func (r *ChangeRules) Metres(from, to StationIndex) float64 {
	a, b := r.positions[from], r.positions[to]
	if a == (spacePoint{}) || b == (spacePoint{}) {
		return 0
	}
	x, y, z := a.x-b.x, a.y-b.y, a.z-b.z
	return math.Sqrt(x*x + y*y + z*z)
}
