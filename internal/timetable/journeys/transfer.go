package journeys

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

const (
	// crossingSpeed is 30 km/h in a straight line, which allows for the roads and their traffic.
	crossingSpeed = 30_000.0 / 3600 // metres a second
	// A city may be a whole prefecture. Stations further apart than this are a journey of their own.
	farthestCrossing = 100_000 // metres
)

// change is one side of a change of trains: a ride that ends or starts at a station. The other side is still open.
type change struct {
	label
	station timetable.StationIndex
	point   timetable.ChangePoint
	alights bool   // the ride is a first leg, and not a last one
	far     moment // the time at the ride's other end, with the label's sign
}

// pointOf returns the index of a trip's profiles at a station.
func (s *search) pointOf(trip timetable.TripIndex, station timetable.StationIndex) timetable.ChangePoint {
	return s.rules.Trips.PointOf(&s.t.Trips[trip], station)
}

// addFirstLeg adds one of s.ends to the outward profiles. Rides must come best first.
func (s *search) addFirstLeg(i int) {
	ride := &s.ends[i]
	s.addLabels(s.outward, s.rules.From[ride.ToStation], &change{
		label: label{s.moment(ride.ExpectedArrives()), int32(i)}, far: s.moment(ride.ExpectedDeparts()),
		station: ride.ToStation, point: s.pointOf(ride.Trip, ride.ToStation), alights: true,
	})
}

// addLastLeg adds one of s.ends to the inward profiles. Rides must come best first.
func (s *search) addLastLeg(i int) {
	ride := &s.ends[i]
	s.addLabels(s.inward, s.rules.To[ride.FromStation], &change{
		label: label{-s.moment(ride.ExpectedDeparts()), int32(i)}, far: -s.moment(ride.ExpectedArrives()),
		station: ride.FromStation, point: s.pointOf(ride.Trip, ride.FromStation),
	})
}

// addLabels adds a ride's label to every station that one can change to, or from.
func (s *search) addLabels(profiles []profile, rules []timetable.ChangeRule, c *change) {
	if c.at >= profiles[c.point].beforeChange {
		return
	}
	profiles[c.point].beforeChange = c.at
	for _, rule := range rules {
		s.reach(profiles, c, rule.Other, s.ruledTime(rule.Time))
	}
	// Where no rule says otherwise, one can change within the station and within its city.
	for _, place := range s.t.Places.Containing(c.station) {
		for _, other := range place.Stations {
			if rules != nil && slices.ContainsFunc(rules, func(r timetable.ChangeRule) bool { return r.Other == other }) {
				continue
			}
			takes := s.stationChange
			if place.Level == places.CityLevel {
				takes = s.crossingTime(c.station, other)
			}
			s.reach(profiles, c, other, takes)
		}
	}
	// A rule for two trips may join stops between which there is otherwise no change.
	for _, other := range s.rules.Trips.Linked[c.station] {
		s.reach(profiles, c, other, never)
	}
}

// reach adds a ride's label to the profiles of one station. The change takes the usual time, which may be
// never, except for the trips that have their own rule.
func (s *search) reach(profiles []profile, c *change, other timetable.StationIndex, usual moment) {
	if s.isEnd[other] {
		return
	}
	trips := &s.rules.Trips
	isLinked := slices.Contains(trips.Linked[c.station], other)
	for _, point := range trips.PointsAt(other) {
		takes := usual
		if isLinked {
			from, to := c.point, point
			if !c.alights {
				from, to = to, from
			}
			if time, ruled := trips.Time(from, to); ruled {
				takes = s.ruledTime(time)
			}
		}
		if takes != never {
			profiles[point].add(label{c.at + takes, c.ride}, c.far)
		}
	}
}

// ruledTime returns how long a change takes by a row of transfers.txt, or never.
func (s *search) ruledTime(time rail.Seconds) moment {
	switch time {
	case timetable.UsualChange:
		return s.stationChange
	case timetable.NoChange:
		return never
	}
	return moment(time)
}

// crossingTime returns how long a change between two stations of a city takes, or never.
func (s *search) crossingTime(from, to timetable.StationIndex) moment {
	metres := s.rules.Metres(from, to)
	if metres > farthestCrossing {
		return never
	}
	return max(s.cityChange, s.stationChange+moment(metres/crossingSpeed))
}
