package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/journeys"
)

func (s *Server) journeys(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	changes, err := intParameter(c, "changes", journeys.MaxChanges, 0, journeys.MaxChanges)
	if err != nil {
		return err
	}
	defaultSeats := 0
	if p.query.Class != "" {
		defaultSeats = 1 // someone who names a class wants a seat in it
	}
	seats, err := intParameter(c, "seats", defaultSeats, 0, rail.MaxSeats)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	buf := getBuffers()
	defer buf.release()
	err = s.read(ctx, &p, func(r readView) error {
		query, err := r.resolve(&p.query)
		if err != nil {
			return err
		}
		search := journeySearch{server: s, view: r, buf: buf, query: query, seats: seats}
		return search.run(ctx, changes)
	})
	if err != nil {
		return err
	}
	Send(c, http.StatusOK, buf.body)
	return nil
}

// journeySearch is one attempt at a request for journeys. It gives the planner its seat counts.
type journeySearch struct {
	server *Server
	view   readView
	buf    *requestBuffers
	query  resolvedQuery
	// seats is how many each leg must have. Zero takes sold-out legs too.
	seats int
	// stamp covers every count that the search has made.
	stamp grid.Stamp
}

// run leaves the answer in s.buf.body.
func (s *journeySearch) run(ctx context.Context, maxChanges int) error {
	// A change to a run whose seats are never counted can still make a journey possible.
	if _, err := s.server.currentRunning(ctx, &s.view); err != nil {
		return err
	}
	settings := s.server.settings.Load()
	found, err := journeys.Find(ctx, s.view.Timetable, journeys.Query{
		From: s.query.from, To: s.query.to, Date: s.query.date,
		Earliest: s.view.now, LastDay: s.view.window.Last,
		MaxChanges: maxChanges, StationChange: settings.StationChange, CityChange: settings.CityChange,
		Changes: s.server.changesFor(&s.view),
	}, s.seatCheck(s.seats))
	if err != nil {
		return err
	}
	alternatives, err := s.findAlternatives(ctx)
	if err != nil {
		return err
	}
	return s.render(ctx, found, alternatives)
}

// changesFor returns the index of a view's changed runs. The first search after each change makes it.
func (s *Server) changesFor(r *readView) *journeys.Changes {
	if r.running == nil {
		return nil
	}
	changes := s.runChanges.Load()
	if !changes.Indexes(r.Timetable, r.running) {
		changes = journeys.NewChanges(r.Timetable, r.running)
		s.runChanges.Store(changes)
	}
	return changes
}

func (s *journeySearch) count(ctx context.Context, rides []timetable.Ride) error {
	if err := s.server.count(ctx, &s.view, s.buf, rides); err != nil {
		return err
	}
	s.stamp.Include(&s.buf.count.Stamp)
	return nil
}

// standingClass is the usual name of standing places, which a plan may number like seats.
const standingClass = "standing"

// classFor returns the class to buy on a ride: the one asked for, or else the one with most seats
// left. A class in which passengers stand comes after any other that has enough. It reports whether the
// class has enough.
func (s *journeySearch) classFor(ride *timetable.Ride, remaining compute.Remaining, seats int) (best rail.Class, enough bool) {
	first, end := s.view.text.ClassRange(ride, s.query.class)
	if remaining.Cancelled() || first == end {
		return 0, false
	}
	classes := s.view.Trips[ride.Trip].Consist.Classes
	seatsAll := func(class rail.Class) bool {
		return remaining.Of(class) >= max(seats, 1) && !classes[class].Unnumbered && classes[class].Name != standingClass
	}
	best = first
	for class := first + 1; class < end; class++ {
		if seatsAll(class) != seatsAll(best) {
			if seatsAll(class) {
				best = class
			}
		} else if remaining.Of(class) > remaining.Of(best) {
			best = class
		}
	}
	return best, remaining.Of(best) >= seats
}

// seatCheck returns the test of whether rides have that many seats.
func (s *journeySearch) seatCheck(seats int) journeys.SeatCheck {
	return func(ctx context.Context, rides []timetable.Ride) ([]bool, error) {
		if err := s.count(ctx, rides); err != nil {
			return nil, err
		}
		buyable := make([]bool, len(rides))
		for i := range rides {
			_, buyable[i] = s.classFor(&rides[i], s.buf.count.Remaining(i), seats)
		}
		return buyable, nil
	}
}

// alternativeSeats is how many seats an alternative must have. One that is sold out is no use.
func (s *journeySearch) alternativeSeats() int { return max(s.seats, 1) }

// findAlternatives looks for other ways onto the direct trains that are sold out.
func (s *journeySearch) findAlternatives(ctx context.Context) ([]journeys.Alternative, error) {
	direct := s.view.appendRides(nil, &s.query)
	check := s.seatCheck(s.alternativeSeats())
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
	return journeys.Alternatives(ctx, s.view.Timetable, s.view.running, soldOut, s.view.now, check)
}

// render counts every leg once more, and leaves out what was sold during the search.
func (s *journeySearch) render(ctx context.Context, found []journeys.Journey, alternatives []journeys.Alternative) error {
	rides := s.buf.rides[:0]
	for _, journey := range found {
		rides = append(rides, journey.Legs...)
	}
	for _, alternative := range alternatives {
		rides = append(rides, alternative.Legs...)
	}
	if err := s.count(ctx, rides); err != nil {
		return err
	}
	// The rides that the alternatives replace are not counted, but their stations are named.
	for _, alternative := range alternatives {
		rides = append(rides, alternative.Ride)
	}
	s.buf.rides = rides

	text := &s.view.text
	b := s.server.appendStamp(s.buf.body[:0], &s.stamp)
	b = text.AppendPlaces(b, s.query.from, s.query.to)
	b = append(b, `,"stations":`...)
	b = text.AppendStations(b, rides)

	// Each entry is written past the end of b, and b takes it in only if all its legs can be bought.
	firstLeg := 0
	b = append(b, `,"journeys":[`...)
	for _, journey := range found {
		entry := append(render.AppendComma(b), `{"changes":`...)
		entry = render.AppendInt(entry, len(journey.Legs)-1)
		if entry, buyable := s.appendLegs(entry, journey.Legs, firstLeg, s.seats); buyable {
			b = append(entry, '}')
		}
		firstLeg += len(journey.Legs)
	}
	b = append(b, `],"alternatives":[`...)
	for _, alternative := range alternatives {
		entry := append(render.AppendComma(b), `{"kind":"`...)
		entry = append(entry, alternative.Kind...)
		entry = append(entry, `","ride":`...)
		entry = text.AppendRide(entry, &alternative.Ride)
		entry = append(entry, '}')
		if entry, buyable := s.appendLegs(entry, alternative.Legs, firstLeg, s.alternativeSeats()); buyable {
			b = append(entry, '}')
		}
		firstLeg += len(alternative.Legs)
	}
	s.buf.body = append(b, ']', '}')
	return nil
}

// appendLegs adds the field legs: rows with a class and fare each, which makes them the legs of an
// order. firstLeg is the index of legs[0] in the last count.
func (s *journeySearch) appendLegs(b []byte, legs []timetable.Ride, firstLeg, seats int) (_ []byte, buyable bool) {
	options := s.server.rowOptions(&s.view, s.query.class)
	b = append(b, `,"legs":[`...)
	for i := range legs {
		leg := &legs[i]
		remaining := s.buf.count.Remaining(firstLeg + i)
		class, enough := s.classFor(leg, remaining, seats)
		if !enough {
			return nil, false
		}
		b = s.view.text.AppendRow(render.AppendComma(b), &options, leg, remaining)
		b = s.view.text.AppendClassAndFare(b, leg, class)
		b = append(b, '}')
	}
	return append(b, ']'), true
}
