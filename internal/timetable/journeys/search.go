package journeys

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// search is the state of one search. Its slices are reused by the next.
type search struct {
	t                         *timetable.Timetable
	rules                     *timetable.ChangeRules
	q                         Query
	base                      rail.Instant // moment 0
	horizon                   moment       // arrivals are before it
	stationChange, cityChange moment

	isEnd       []bool // by station: it belongs to the origin or the destination
	events      []event
	ends        []timetable.Ride // the first legs, the latest departure first; then the last legs, the earliest arrival first
	buyable     []bool           // by end
	ranks       []rank           // by first leg
	front       front
	outward     []profile       // by change point: from the origin, by a first leg and a change
	inward      []profile       // by change point: to the destination, by a change and a last leg
	bounds      []stationBounds // by station
	firstUseful []rail.Stop     // by trip: the first stop where boarding may be useful, or 0
	candidates  []candidate
	middles     []timetable.Ride
}

// event is a run's departure from the origin or arrival at the destination.
type event struct {
	at rail.Instant
	timetable.Visit
	day rail.Date
	run *running.Run // nil if it goes as timetabled
}

func (s *search) reset(t *timetable.Timetable, q Query) {
	s.t = t
	s.rules = t.ChangeRules()
	s.q = q
	s.base = rail.Instant(q.Date) * rail.SecondsPerDay
	s.q.LastDay = cmp.Or(q.LastDay, rail.LastDate)
	s.stationChange = moment(cmp.Or(q.StationChange, defaultStationChange) / time.Second)
	s.cityChange = max(moment(cmp.Or(q.CityChange, defaultCityChange)/time.Second), s.stationChange)
	s.isEnd = cleared(s.isEnd, len(t.Stations))
	for _, station := range slices.Concat(q.From.Stations, q.To.Stations) {
		s.isEnd[station] = true
	}
	s.horizon = s.moment(t.StationZone(q.From.Stations[0]).WallClock(q.Date+1, 0).Add(t.Horizon()))
	s.ends, s.ranks = s.ends[:0], s.ranks[:0]
}

// release returns the search to the pool, without its hold on the timetable.
func (s *search) release() {
	s.t, s.rules, s.q = nil, nil, Query{}
	searches.Put(s)
}

// cleared returns n zero values, in the memory of s if that is large enough.
func cleared[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (s *search) moment(at rail.Instant) moment { return moment(at - s.base) }

// eventsAt lists, in order, the departures from a place or the arrivals there, from one instant up to another.
// Earlier arrivals of changed runs are listed too, because one of their rides may end later than its stop's delay says.
func (s *search) eventsAt(place *timetable.Place, departures bool, from, until rail.Instant) []event {
	s.events = s.events[:0]
	for _, station := range place.Stations {
		for _, v := range s.t.Visits(station) {
			trip := &s.t.Trips[v.Trip]
			call := &trip.Calls[v.Stop-1]
			offset, allowed := rail.Instant(call.Arrives), call.Alight
			if departures {
				offset, allowed = rail.Instant(call.Departs), call.Board
			}
			if !allowed {
				continue
			}
			changed := s.q.Changes.of(v.Trip)
			for _, run := range changed {
				late := run.ArrivalDelay(v.Stop)
				if departures {
					late = run.DepartureDelay(v.Stop)
				}
				if at := run.start + offset + rail.Instant(late); at < until && (at >= from || !departures) {
					s.events = append(s.events, event{at, v, run.day, run.Run})
				}
			}
			for day := trip.Zone().FirstDayFrom(from - offset); ; day++ {
				at := trip.Zone().DayStart(day) + offset
				if at >= until {
					break
				}
				if s.t.RunsOn(trip, day) && !hasDay(changed, day) {
					s.events = append(s.events, event{at, v, day, nil})
				}
			}
		}
	}
	slices.SortFunc(s.events, func(a, b event) int {
		if a.at != b.at {
			return int(a.at - b.at)
		}
		return cmp.Or(cmp.Compare(a.Trip, b.Trip), cmp.Compare(a.Stop, b.Stop))
	})
	return s.events
}

// findEnds lists every ride from the origin and to the destination, and asks about them all at once.
func (s *search) findEnds(ctx context.Context, seats SeatCheck) (err error) {
	t, q := s.t, &s.q
	var ranks rank            // how many distinct departure times there are so far
	var earliest rail.Instant // the departures come latest first, so this is the one last seen
	// The date is local, so look at the UTC days around it.
	departures := s.eventsAt(q.From, true, max(q.Earliest, s.base-rail.SecondsPerDay), s.base+2*rail.SecondsPerDay)
	for _, e := range slices.Backward(departures) {
		calls := t.Trips[e.Trip].Calls
		if t.Today(calls[e.Stop-1].Station, e.at) != q.Date {
			continue
		}
		if ranks == 0 || e.at != earliest {
			ranks++
			earliest = e.at
		}
		for i := int(e.Stop); i < len(calls); i++ {
			at := calls[i].Station
			if calls[i].Alight && (!s.isEnd[at] && q.MaxChanges > 0 || s.isEnd[at] && q.To.Has(at)) {
				ride := t.UncheckedRide(e.Trip, e.day, e.Stop, rail.Stop(i+1))
				if s.offered(&ride, e.run) {
					s.ends = append(s.ends, ride)
					s.ranks = append(s.ranks, ranks-1)
				}
			}
		}
	}
	s.front.bound = slices.Repeat([]moment{s.horizon}, int(ranks))
	if q.MaxChanges > 0 && len(s.ends) > 0 {
		s.findLastLegs(earliest)
	}
	s.buyable, err = seats.ask(ctx, s.ends)
	s.buyable = slices.Clone(s.buyable) // the check may reuse its answer's memory
	return err
}

// findLastLegs adds the rides to the destination that leave at or after an instant.
func (s *search) findLastLegs(earliest rail.Instant) {
	inOrder := true
	for _, e := range s.eventsAt(s.q.To, false, earliest, s.base+rail.Instant(s.horizon)) {
		for i, call := range s.t.Trips[e.Trip].Calls[:e.Stop-1] {
			if !call.Board || s.isEnd[call.Station] {
				continue
			}
			ride := s.t.UncheckedRide(e.Trip, e.day, rail.Stop(i+1), e.Stop)
			if s.offered(&ride, e.run) && ride.ExpectedDeparts() >= earliest {
				s.ends = append(s.ends, ride)
				inOrder = inOrder && ride.ExpectedArrives() == e.at
			}
		}
	}
	// A ride ends after its event if its run is said to make up more time than the ride takes.
	if !inOrder {
		slices.SortStableFunc(s.ends[len(s.ranks):], func(a, b timetable.Ride) int { return cmp.Compare(a.ExpectedArrives(), b.ExpectedArrives()) })
	}
}

// offered gives a ride the delays of its run, which may be nil. It reports whether the ride is served and on sale.
func (s *search) offered(ride *timetable.Ride, run *running.Run) bool {
	return (run == nil || run.Adjust(ride)) && s.inWindow(ride)
}

// inWindow reports whether a ride is timetabled to leave on or before the query's LastDay, at its station.
func (s *search) inWindow(ride *timetable.Ride) bool {
	return ride.Departs+rail.Instant(ride.DepartsOffset) < rail.Instant(s.q.LastDay+1)*rail.SecondsPerDay
}

// direct returns the best journeys without a change.
func (s *search) direct() []Journey {
	s.front = newFront(s.front.bound)
	for i, rank := range s.ranks {
		if ride := &s.ends[i]; s.buyable[i] && s.isEnd[ride.ToStation] {
			s.front.offer(candidate{rank: rank, arrives: s.moment(ride.ExpectedArrives()), first: int32(i)})
		}
	}
	var found []Journey
	for _, c := range s.front.winners() {
		found = append(found, Journey{[]timetable.Ride{s.ends[c.first]}})
	}
	return found
}

// oneChange builds the outward profiles, and returns the best journeys of a first leg and a last leg.
func (s *search) oneChange() []Journey {
	s.outward = resetProfiles(s.outward, s.rules.Trips.Points())
	for i, rank := range s.ranks {
		ride := &s.ends[i]
		arrives := s.moment(ride.ExpectedArrives())
		if s.buyable[i] && !s.isEnd[ride.ToStation] && arrives < s.front.bound[rank] {
			s.addFirstLeg(i)
		}
	}
	s.front = newFront(s.front.bound)
	for i := len(s.ranks); i < len(s.ends); i++ {
		ride := &s.ends[i]
		if first, ok := s.outward[s.pointOf(ride.Trip, ride.FromStation)].best(s.moment(ride.ExpectedDeparts())); ok && s.buyable[i] {
			s.front.offer(candidate{rank: s.ranks[first], arrives: s.moment(ride.ExpectedArrives()), first: first, last: int32(i)})
		}
	}
	var found []Journey
	for _, c := range s.front.winners() {
		found = append(found, Journey{[]timetable.Ride{s.ends[c.first], s.ends[c.last]}})
	}
	return found
}
