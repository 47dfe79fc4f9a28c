package journeys

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// search is the state of one search. Its slices are reused by the next.
type search struct {
	t                         *timetable.Timetable
	q                         Query
	base                      rail.Instant
	horizon                   moment // arrivals are before it
	stationChange, cityChange moment

	isEnd      []bool // by station: it belongs to the origin or the destination
	events     []event
	ends       []timetable.Ride // the first legs, the latest departure first; then the last legs, the earliest arrival first
	buyable    []bool           // by end
	ranks      []rank           // by first leg
	front      front
	outward    []profile // by station: from the origin, by a first leg and a change
	inward     []profile // by station: to the destination, by a change and a last leg
	room       []room
	marks      []rail.Stop // by trip
	candidates []candidate
	middles    []timetable.Ride
}

// event is a run's departure from the origin or arrival at the destination.
type event struct {
	at rail.Instant
	timetable.Visit
	day rail.Date
}

func (s *search) reset(t *timetable.Timetable, q Query) {
	s.t, s.q, s.base = t, q, rail.Instant(q.Date)*rail.SecondsPerDay
	s.q.LastDay = cmp.Or(q.LastDay, rail.LastDate)
	s.stationChange = moment(cmp.Or(q.StationChange, DefaultStationChange) / time.Second)
	s.cityChange = max(moment(cmp.Or(q.CityChange, DefaultCityChange)/time.Second), s.stationChange)
	s.isEnd = cleared(s.isEnd, len(t.Stations))
	for _, station := range slices.Concat(q.From.Stations, q.To.Stations) {
		s.isEnd[station] = true
	}
	s.horizon = s.moment(t.StationZone(q.From.Stations[0]).WallClock(q.Date+1, 0).Add(t.Horizon()))
	s.ends, s.ranks = s.ends[:0], s.ranks[:0]
}

// release returns the search to the pool, without its hold on the timetable.
func (s *search) release() {
	s.t, s.q = nil, Query{}
	searches.Put(s)
}

func cleared[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (s *search) moment(at rail.Instant) moment { return moment(at - s.base) }

// eventsAt lists, in order, the departures from a place or the arrivals there, from one instant up to another.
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
			for day := trip.Zone().FirstDayFrom(from - offset); allowed; day++ {
				at := trip.Zone().DayStart(day) + offset
				if at >= until {
					break
				}
				if s.t.RunsOn(trip, day) {
					s.events = append(s.events, event{at, v, day})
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
	ranks, latest := rank(0), rail.Instant(0)
	for _, e := range slices.Backward(s.eventsAt(q.From, true, max(q.Earliest, s.base-rail.SecondsPerDay), s.base+2*rail.SecondsPerDay)) {
		calls := t.Trips[e.Trip].Calls
		if t.Today(calls[e.Stop-1].Station, e.at) != q.Date || q.Date > q.LastDay {
			continue
		}
		if ranks == 0 || e.at != latest {
			ranks, latest = ranks+1, e.at
		}
		for i := int(e.Stop); i < len(calls); i++ {
			at := calls[i].Station
			if calls[i].Alight && (!s.isEnd[at] && q.MaxChanges > 0 || s.isEnd[at] && q.To.Has(at)) {
				s.ends, s.ranks = append(s.ends, t.UncheckedRide(e.Trip, e.day, e.Stop, rail.Stop(i+1))), append(s.ranks, ranks-1)
			}
		}
	}
	s.front.bound = slices.Repeat([]moment{s.horizon}, int(ranks))
	if q.MaxChanges > 0 && len(s.ends) > 0 {
		s.findLastLegs(latest)
	}
	s.buyable, err = seats.ask(ctx, s.ends)
	s.buyable = slices.Clone(s.buyable) // the check may reuse its answer's memory
	return err
}

func (s *search) findLastLegs(earliest rail.Instant) {
	for _, e := range s.eventsAt(s.q.To, false, earliest, s.base+rail.Instant(s.horizon)) {
		for i, call := range s.t.Trips[e.Trip].Calls[:e.Stop-1] {
			if !call.Board || s.isEnd[call.Station] {
				continue
			}
			if ride := s.t.UncheckedRide(e.Trip, e.day, rail.Stop(i+1), e.Stop); ride.Departs >= earliest && s.inWindow(&ride) {
				s.ends = append(s.ends, ride)
			}
		}
	}
}

func (s *search) inWindow(ride *timetable.Ride) bool {
	return ride.Departs+rail.Instant(ride.DepartsOffset) < rail.Instant(s.q.LastDay+1)*rail.SecondsPerDay
}

func (s *search) direct() []Journey {
	s.front = newFront(s.front.bound)
	for i, rank := range s.ranks {
		if ride := &s.ends[i]; s.buyable[i] && s.isEnd[ride.ToStation] {
			s.front.offer(candidate{rank: rank, arrives: s.moment(ride.Arrives), first: int32(i)})
		}
	}
	var found []Journey
	for _, c := range s.front.winners() {
		found = append(found, Journey{[]timetable.Ride{s.ends[c.first]}})
	}
	return found
}

func (s *search) oneChange() []Journey {
	s.outward = resetProfiles(s.outward, len(s.t.Stations))
	rules := s.t.ChangeRules()
	for i, rank := range s.ranks {
		ride := &s.ends[i]
		if arrives := s.moment(ride.Arrives); s.buyable[i] && !s.isEnd[ride.ToStation] && arrives < s.front.bound[rank] {
			s.spread(s.outward, rules.From[ride.ToStation], ride.ToStation, label{arrives, int32(i)}, s.moment(ride.Departs))
		}
	}
	s.front = newFront(s.front.bound)
	for i := len(s.ranks); i < len(s.ends); i++ {
		ride := &s.ends[i]
		if first, ok := s.outward[ride.FromStation].best(s.moment(ride.Departs)); ok && s.buyable[i] {
			s.front.offer(candidate{rank: s.ranks[first], arrives: s.moment(ride.Arrives), first: first, last: int32(i)})
		}
	}
	var found []Journey
	for _, c := range s.front.winners() {
		found = append(found, Journey{[]timetable.Ride{s.ends[c.first], s.ends[c.last]}})
	}
	return found
}

// detours are how much later than the ideal journey each further seat check looks. The last one
// covers everything, so the result is exact; the first keeps that batch small or spares it.
var detours = [...]moment{4 * 3600, never}

// twoChanges finds the middle legs. There are too many to ask about them all, so it first finds the
// ideal journeys as if none were sold out, and widens the search only where those cannot be bought.
func (s *search) twoChanges(ctx context.Context, seats SeatCheck) ([]Journey, error) {
	s.inward = resetProfiles(s.inward, len(s.t.Stations))
	rules := s.t.ChangeRules()
	for i := len(s.ranks); i < len(s.ends) && s.moment(s.ends[i].Arrives) < s.front.bound[0]; i++ {
		if ride := &s.ends[i]; s.buyable[i] {
			s.spread(s.inward, rules.To[ride.FromStation], ride.FromStation, label{-s.moment(ride.Departs), int32(i)}, -s.moment(ride.Arrives))
		}
	}
	s.front = newFront(s.front.bound)
	ideal := newFront(s.front.bound)
	s.scanMiddles(ideal.bound, ideal.offer)
	if err := s.offerBuyable(ctx, seats, ideal.winners()); err != nil {
		return nil, err
	}
	settled := slices.Clone(ideal.bound) // by rank: nothing that arrives before it is left to ask about
	limit := make([]moment, len(settled))
	for _, detour := range detours {
		for r := range limit {
			if limit[r] = min(s.front.bound[r], ideal.bound[r]+detour); limit[r] <= settled[r] {
				limit[r] = -never
			}
		}
		s.candidates = s.candidates[:0]
		s.scanMiddles(limit, func(c candidate) {
			if c.arrives >= settled[c.rank] {
				s.candidates = append(s.candidates, c)
			}
		})
		if err := s.offerBuyable(ctx, seats, s.candidates); err != nil {
			return nil, err
		}
		for r := range limit {
			settled[r] = max(settled[r], limit[r])
		}
	}
	var found []Journey
	for _, c := range s.front.winners() {
		found = append(found, Journey{[]timetable.Ride{s.ends[c.first], c.middle, s.ends[c.last]}})
	}
	return found, nil
}

func (s *search) offerBuyable(ctx context.Context, seats SeatCheck, candidates []candidate) error {
	s.middles = s.middles[:0]
	for i := range candidates {
		s.middles = append(s.middles, candidates[i].middle)
	}
	buyable, err := seats.ask(ctx, s.middles)
	if err != nil {
		return err
	}
	for i := range candidates {
		if buyable[i] {
			s.front.offer(candidates[i])
		}
	}
	return nil
}

// room sums up a station's outward labels, to rule out most of its departures unseen.
type room struct {
	ready  moment // the earliest that one can usefully board
	limit  moment // the latest useful arrival at the destination
	spare  moment // the longest useful time from boarding to the destination; 0 when there is none
	onward moment // the least time from alighting to the destination
}

// markTrips fills in s.room, and marks each trip with its first stop where boarding may be useful.
func (s *search) markTrips(limit []moment) (marked bool) {
	s.room, s.marks = cleared(s.room, len(s.t.Stations)), cleared(s.marks, len(s.t.Trips))
	for station := range s.room {
		r := room{ready: never, limit: -never, onward: s.inward[station].quickest}
		for _, l := range s.outward[station].labels {
			if until := limit[s.ranks[l.ride]]; until > l.at {
				r.ready, r.limit, r.spare = l.at, max(r.limit, until), max(r.spare, until-l.at)
			}
		}
		if s.room[station] = r; r.spare > 0 {
			marked = true
			for _, v := range s.t.Visits(timetable.StationIndex(station)) {
				if s.marks[v.Trip] == 0 || s.marks[v.Trip] > v.Stop {
					s.marks[v.Trip] = v.Stop
				}
			}
		}
	}
	return marked
}

// scanMiddles yields each ride that joins the two profiles into a journey that arrives before its
// rank's limit. The limits may fall while it runs.
func (s *search) scanMiddles(limit []moment, yield func(candidate)) {
	if !slices.ContainsFunc(limit, func(m moment) bool { return m > -never }) || !s.markTrips(limit) {
		return
	}
	for i, firstStop := range s.marks {
		if firstStop == 0 {
			continue
		}
		calls := s.t.Trips[i].Calls
		soonest := never // the destination cannot be reached sooner from this call, in the trip's time
		for j := len(calls) - 1; j >= int(firstStop)-1; j-- {
			call := &calls[j]
			r := &s.room[call.Station]
			if call.Board && soonest-moment(call.Departs) < r.spare {
				s.board(timetable.Visit{Trip: timetable.TripIndex(i), Stop: rail.Stop(j + 1)}, soonest, limit, yield)
			}
			if call.Alight {
				soonest = min(soonest, moment(call.Arrives)+r.onward)
			}
		}
	}
}

// board tries each day's run from one call.
func (s *search) board(v timetable.Visit, soonest moment, limit []moment, yield func(candidate)) {
	trip := &s.t.Trips[v.Trip]
	call := &trip.Calls[v.Stop-1]
	r := &s.room[call.Station]
	for day := trip.Zone().FirstDayFrom(s.base + rail.Instant(r.ready) - rail.Instant(call.Departs)); ; day++ {
		start := s.moment(trip.Zone().DayStart(day))
		if start+soonest >= r.limit {
			return
		}
		first, ok := s.outward[call.Station].best(start + moment(call.Departs))
		if !ok || start+soonest >= limit[s.ranks[first]] || !s.t.RunsOn(trip, day) {
			continue
		}
		rank := s.ranks[first]
		for j := int(v.Stop); j < len(trip.Calls); j++ {
			alight := &trip.Calls[j]
			arrives := start + moment(alight.Arrives)
			if !alight.Alight || arrives+s.room[alight.Station].onward >= limit[rank] {
				continue
			}
			last, ok := s.inward[alight.Station].best(-arrives)
			if !ok || s.moment(s.ends[last].Arrives) >= limit[rank] {
				continue
			}
			if middle := s.t.UncheckedRide(v.Trip, day, v.Stop, rail.Stop(j+1)); s.inWindow(&middle) {
				yield(candidate{rank, s.moment(s.ends[last].Arrives), first, last, middle})
			}
		}
	}
}
