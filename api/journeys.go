package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// search is one request for journeys.
type search struct {
	rows
	server *Server
	work   *work
	seats  int // 0 takes sold-out legs too
	stamp  grid.Stamp
}

// classFor returns the class to buy on a ride: the one asked for, else the one with most seats left.
func (s *search) classFor(ride *timetable.Ride, remaining compute.Remaining, seats int) (best rail.Class, ok bool) {
	first, end := s.consists[s.trips[ride.Trip].consist].classRange(s.class)
	if remaining.Cancelled() || first == end {
		return 0, false
	}
	best = first
	for class := first + 1; class < end; class++ {
		if remaining.Of(class) > remaining.Of(best) {
			best = class
		}
	}
	return best, remaining.Of(best) >= seats
}

// check returns the test of whether rides have that many seats.
func (s *search) check(seats int) timetable.SeatCheck {
	return func(ctx context.Context, rides []timetable.Ride) ([]bool, error) {
		if err := s.server.count(ctx, &s.reading, s.work, rides); err != nil {
			return nil, err
		}
		s.stamp.Include(&s.work.count.Stamp)
		buyable := make([]bool, len(rides))
		for i := range rides {
			_, buyable[i] = s.classFor(&rides[i], s.work.count.Remaining(i), seats)
		}
		return buyable, nil
	}
}

// alternatives looks for other ways onto the direct trains that are sold out.
func (s *search) alternatives(ctx context.Context, q *query, t resolved) ([]timetable.Alternative, error) {
	direct, check := s.appendRides(nil, q, t), s.check(max(s.seats, 1))
	buyable, err := check(ctx, direct)
	if err != nil {
		return nil, err
	}
	soldOut := direct[:0]
	for i, ride := range direct {
		if !buyable[i] {
			soldOut = append(soldOut, ride)
		}
	}
	return s.Alternatives(ctx, soldOut, s.now, check)
}

func (s *Server) journeys(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	changes, err := number(c, "changes", timetable.MaxChanges, 0, timetable.MaxChanges)
	if err != nil {
		return err
	}
	seats, err := number(c, "seats", min(len(p.Class), 1), 0, rail.MaxSeats)
	if err != nil {
		return err
	}
	w, ctx := getWork(), c.Request.Context()
	defer w.release()
	return s.read(ctx, &p, func(r reading) error {
		t, err := r.resolve(&p.query)
		if err != nil {
			return err
		}
		search := &search{rows: s.rows(r, p.Class), server: s, work: w, seats: seats}
		journeys, err := r.Journeys(ctx, timetable.JourneyQuery{
			From: t.from, To: t.to, Date: t.date, Earliest: r.now, LastDay: r.window.Last, MaxChanges: changes,
			StationChange: s.settings.Load().StationChange, CityChange: s.settings.Load().CityChange,
		}, search.check(seats))
		if err != nil {
			return err
		}
		alternatives, err := search.alternatives(ctx, &p.query, t)
		if err == nil {
			err = search.render(ctx, journeys, alternatives)
		}
		if err == nil {
			Send(c, http.StatusOK, w.body)
		}
		return err
	})
}

// render counts every leg once more, and leaves out what was sold during the search.
func (s *search) render(ctx context.Context, journeys []timetable.Journey, alternatives []timetable.Alternative) error {
	w := s.work
	w.rides = w.rides[:0]
	for _, j := range journeys {
		w.rides = append(w.rides, j.Legs...)
	}
	for _, a := range alternatives {
		w.rides = append(w.rides, a.Legs...)
	}
	legs := len(w.rides)
	for _, a := range alternatives {
		w.rides = append(w.rides, a.Ride)
	}
	if _, err := s.check(0)(ctx, w.rides[:legs]); err != nil {
		return err
	}
	b, next := append(s.appendStations(s.server.appendStamp(w.body[:0], &s.stamp), w.rides), `,"journeys":[`...), 0
	for _, j := range journeys {
		if with, ok := s.appendLegs(append(appendComma(b), '{'), j.Legs, next, s.seats); ok {
			b = append(appendInt(append(with, `,"changes":`...), len(j.Legs)-1), '}')
		}
		next += len(j.Legs)
	}
	b = append(b, `],"alternatives":[`...)
	for _, a := range alternatives {
		with := append(append(append(appendComma(b), `{"kind":"`...), a.Kind...), `","ride":`...)
		if with, ok := s.appendLegs(append(s.appendRide(with, &a.Ride), '}', ','), a.Legs, next, max(s.seats, 1)); ok {
			b = append(with, '}')
		}
		next += len(a.Legs)
	}
	w.body = append(b, ']', '}')
	return nil
}

// appendLegs writes rows with a class and fare each, which makes them the legs of an order.
func (s *search) appendLegs(b []byte, legs []timetable.Ride, first, seats int) (_ []byte, buyable bool) {
	b = append(b, `"legs":[`...)
	for i, leg := range legs {
		remaining := s.work.count.Remaining(first + i)
		class, ok := s.classFor(&leg, remaining, seats)
		if !ok {
			return nil, false
		}
		b = append(s.appendRow(appendComma(b), &leg, remaining), `,"class":"`...)
		b = append(append(b, s.consists[s.trips[leg.Trip].consist].names[class]...), '"')
		b = append(s.appendFare(b, &leg, class), '}')
	}
	return append(b, ']'), true
}

func (e *edition) appendFare(b []byte, ride *timetable.Ride, class rail.Class) []byte {
	if fare, ok := e.Fare(&e.Trips[ride.Trip], class, ride.From, ride.To); ok {
		return fare.Append(append(b, `,"fare":`...))
	}
	return b
}
