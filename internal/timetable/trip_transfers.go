package timetable

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// TripChoice narrows one side of a transfer to a trip, or to a route's trips. The zero value means every trip.
// It is part of the stored form.
type TripChoice struct {
	Trip  string `json:"trip,omitempty"`
	Route string `json:"route,omitempty"`
}

// ChangePoint stands for the trips at one stop that have the same rules for changing. Each stop has a point with
// its own StationIndex, and one more for each trip or route that a transfer names there.
type ChangePoint int32

type transferEnd struct {
	station StationIndex
	trips   TripChoice
}

// TripTransfers holds the rows of transfers.txt that name trips or routes, with parent stations replaced by their platforms.
type TripTransfers struct {
	// Linked has, by stop, the stops with which it shares such a row, in either direction.
	Linked [][]StationIndex

	at     [][]ChangePoint // by stop: all its points
	ends   []transferEnd   // by point; the point of a trip has its route too
	points map[transferEnd]ChangePoint
	times  map[[2]transferEnd]rail.Seconds
}

func newTripTransfers(stations int) TripTransfers {
	x := TripTransfers{
		Linked: make([][]StationIndex, stations), at: make([][]ChangePoint, stations), ends: make([]transferEnd, stations),
		points: map[transferEnd]ChangePoint{}, times: map[[2]transferEnd]rail.Seconds{},
	}
	for s := range stations {
		x.at[s] = []ChangePoint{ChangePoint(s)}
		x.ends[s].station = StationIndex(s)
	}
	return x
}

// add records the time of a change, replacing any that the same two ends had.
func (x *TripTransfers) add(t *Timetable, from, to transferEnd, time rail.Seconds) {
	x.times[[2]transferEnd{from, to}] = time
	if !slices.Contains(x.Linked[from.station], to.station) {
		x.Linked[from.station] = append(x.Linked[from.station], to.station)
		x.Linked[to.station] = append(x.Linked[to.station], from.station)
	}
	for _, end := range []transferEnd{from, to} {
		if _, known := x.points[end]; known || end.trips == (TripChoice{}) {
			continue
		}
		point := ChangePoint(len(x.ends))
		x.points[end] = point
		x.at[end.station] = append(x.at[end.station], point)
		if trip, listed := t.byID[end.trips.Trip]; listed {
			end.trips.Route = t.Trips[trip].Service.Route
		}
		x.ends = append(x.ends, end)
	}
}

// Points returns how many points there are.
func (x *TripTransfers) Points() int { return len(x.ends) }

// PointsAt returns the points of a stop. Do not change the slice.
func (x *TripTransfers) PointsAt(s StationIndex) []ChangePoint { return x.at[s] }

// PointOf returns the point of a trip at a stop.
func (x *TripTransfers) PointOf(trip *Trip, s StationIndex) ChangePoint {
	if len(x.points) == 0 {
		return ChangePoint(s)
	}
	return x.namedPoint(trip, s)
}

func (x *TripTransfers) namedPoint(trip *Trip, s StationIndex) ChangePoint {
	if len(x.at[s]) > 1 {
		for _, choice := range [...]TripChoice{{Trip: trip.ID}, {Route: trip.Service.Route}} {
			if point, named := x.points[transferEnd{s, choice}]; named {
				return point
			}
		}
	}
	return ChangePoint(s)
}

// The ways in which one side of a row can name a trip.
const (
	byTrip = iota
	byRoute
	byStop
)

// narrowestFirst is the order in which GTFS ranks the rows that fit a change.
var narrowestFirst = [...][2]int{
	{byTrip, byTrip}, {byTrip, byRoute}, {byRoute, byTrip}, {byTrip, byStop}, {byStop, byTrip},
	{byRoute, byRoute}, {byRoute, byStop}, {byStop, byRoute},
}

// names returns the end in each of those ways. It reports false for a way that does not apply.
func (e transferEnd) names(way int) (transferEnd, bool) {
	switch way {
	case byTrip:
		return transferEnd{e.station, TripChoice{Trip: e.trips.Trip}}, e.trips.Trip != ""
	case byRoute:
		return transferEnd{e.station, TripChoice{Route: e.trips.Route}}, e.trips.Route != ""
	}
	return transferEnd{station: e.station}, true
}

// Time returns the time of a change, which may be UsualChange or NoChange. It reports false if no row for
// trips or routes fits, so that the rules of the two stops apply.
func (x *TripTransfers) Time(from, to ChangePoint) (rail.Seconds, bool) {
	for _, ways := range narrowestFirst {
		a, hasFrom := x.ends[from].names(ways[0])
		b, hasTo := x.ends[to].names(ways[1])
		if !hasFrom || !hasTo {
			continue
		}
		if time, found := x.times[[2]transferEnd{a, b}]; found {
			return time, true
		}
	}
	return 0, false
}
