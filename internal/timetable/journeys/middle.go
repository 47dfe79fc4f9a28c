package journeys

import (
	"context"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// detours are how much later than the ideal journey each further seat check looks. The last one covers
// everything, so the result is exact. The first usually finds a journey, which leaves the last little or
// nothing to ask.
var detours = [...]moment{4 * 3600, never}

// twoChanges finds the middle legs. There are too many to ask about them all, so it first finds the
// ideal journeys as if none were sold out, and widens the search only where those cannot be bought.
func (s *search) twoChanges(ctx context.Context, seats SeatCheck) ([]Journey, error) {
	s.inward = resetProfiles(s.inward, s.rules.Trips.Points())
	for i := len(s.ranks); i < len(s.ends) && s.moment(s.ends[i].ExpectedArrives()) < s.front.bound[0]; i++ {
		if s.buyable[i] {
			s.addLastLeg(i)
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
			limit[r] = min(s.front.bound[r], ideal.bound[r]+detour)
			if limit[r] <= settled[r] {
				limit[r] = -never // this rank has nothing new to ask about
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

// offerBuyable asks about the middle legs of some candidates, and offers to the front those that can be
// bought.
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

// stationBounds sums up a station's profiles, so that most of its departures can be ruled out without a look
// at them.
type stationBounds struct {
	ready  moment // the earliest that one can usefully board
	limit  moment // the latest useful arrival at the destination
	spare  moment // the longest useful time from boarding to the destination; 0 when there is none
	onward moment // the least time from alighting to the destination
}

// markTrips fills in s.bounds, and marks each trip with its first stop where boarding may be useful.
func (s *search) markTrips(limit []moment) (marked bool) {
	s.bounds = cleared(s.bounds, len(s.t.Stations))
	s.firstUseful = cleared(s.firstUseful, len(s.t.Trips))
	for station := range s.bounds {
		r := stationBounds{ready: never, limit: -never, onward: never}
		for _, point := range s.rules.Trips.PointsAt(timetable.StationIndex(station)) {
			r.onward = min(r.onward, s.inward[point].quickest)
			for _, l := range s.outward[point].labels {
				if until := limit[s.ranks[l.ride]]; until > l.at {
					r.ready = min(r.ready, l.at)
					r.limit = max(r.limit, until)
					r.spare = max(r.spare, until-l.at)
				}
			}
		}
		s.bounds[station] = r
		if r.spare > 0 {
			marked = true
			for _, v := range s.t.Visits(timetable.StationIndex(station)) {
				if s.firstUseful[v.Trip] == 0 || s.firstUseful[v.Trip] > v.Stop {
					s.firstUseful[v.Trip] = v.Stop
				}
			}
		}
	}
	return marked
}

// scanMiddles yields each ride that joins the two profiles into a journey that arrives before its
// rank's limit. The limits may fall while it runs.
func (s *search) scanMiddles(limit []moment, yield func(candidate)) {
	if !slices.ContainsFunc(limit, func(m moment) bool { return m > -never }) {
		return
	}
	if marked := s.markTrips(limit); !marked {
		return
	}
	for i, firstStop := range s.firstUseful {
		if firstStop == 0 {
			continue
		}
		calls := s.t.Trips[i].Calls
		soonest := never // the destination cannot be reached sooner from this call, in the trip's time
		recovery := s.q.Changes.recovery(timetable.TripIndex(i))
		for j := len(calls) - 1; j >= int(firstStop)-1; j-- {
			call := &calls[j]
			r := &s.bounds[call.Station]
			if call.Board && soonest-moment(call.Departs)-recovery < r.spare {
				s.board(timetable.Visit{Trip: timetable.TripIndex(i), Stop: rail.Stop(j + 1)}, soonest, limit, yield)
			}
			if call.Alight {
				soonest = min(soonest, moment(call.Arrives)+r.onward)
			}
		}
	}
}

// board tries each day's run from one call as a middle leg. soonest is a lower bound on the arrival at the
// destination if the run is on time, counted from the start of the run's service day.
func (s *search) board(v timetable.Visit, soonest moment, limit []moment, yield func(candidate)) {
	trip := &s.t.Trips[v.Trip]
	call := &trip.Calls[v.Stop-1]
	r := &s.bounds[call.Station]
	outward := &s.outward[s.pointOf(v.Trip, call.Station)]
	changed := s.q.Changes.of(v.Trip)
	for i := range changed {
		run := &changed[i]
		start := s.moment(run.start)
		arrives := start + soonest + run.leastLate
		if arrives >= r.limit {
			continue
		}
		// The latest that it could leave gives the best first leg that it could have.
		first, ok := outward.best(start + moment(call.Departs) + run.mostLate)
		if !ok || arrives >= limit[s.ranks[first]] {
			continue
		}
		departs := start + moment(call.Departs+run.DepartureDelay(v.Stop))
		if first, ok := outward.best(departs); ok && arrives < limit[s.ranks[first]] {
			s.alight(event{s.base + rail.Instant(departs), v, run.day, run.Run}, first, limit, yield)
		}
	}
	for day := trip.Zone().FirstDayFrom(s.base + rail.Instant(r.ready) - rail.Instant(call.Departs)); ; day++ {
		start := s.moment(trip.Zone().DayStart(day))
		if start+soonest >= r.limit {
			return
		}
		if hasDay(changed, day) {
			continue
		}
		departs := start + moment(call.Departs)
		first, ok := outward.best(departs)
		if ok && start+soonest < limit[s.ranks[first]] && s.t.RunsOn(trip, day) {
			s.alight(event{s.base + rail.Instant(departs), v, day, nil}, first, limit, yield)
		}
	}
}

// alight tries each later stop of a middle leg, which is boarded after the given first leg.
func (s *search) alight(boarding event, first int32, limit []moment, yield func(candidate)) {
	trip := &s.t.Trips[boarding.Trip]
	start := s.moment(trip.Zone().DayStart(boarding.day))
	rank := s.ranks[first]
	for j := int(boarding.Stop); j < len(trip.Calls); j++ {
		call, stop := &trip.Calls[j], rail.Stop(j+1)
		arrives := max(start+moment(call.Arrives+boarding.run.ArrivalDelay(stop)), s.moment(boarding.at))
		if !call.Alight || arrives+s.bounds[call.Station].onward >= limit[rank] {
			continue
		}
		last, ok := s.inward[s.pointOf(boarding.Trip, call.Station)].best(-arrives)
		if !ok {
			continue
		}
		ends := s.moment(s.ends[last].ExpectedArrives())
		if ends >= limit[rank] {
			continue
		}
		if middle := s.t.UncheckedRide(boarding.Trip, boarding.day, boarding.Stop, stop); s.offered(&middle, boarding.run) {
			yield(candidate{rank, ends, first, last, middle})
		}
	}
}
