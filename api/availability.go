package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func (s *Server) availability(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	buf := getBuffers()
	defer buf.release()
	if _, err := s.renderAvailability(c.Request.Context(), &p, buf); err != nil {
		return err
	}
	Send(c, http.StatusOK, buf.body)
	return nil
}

// renderAvailability writes an answer into buf.body, and leaves its rides in buf.rides. It returns
// where the stamp ends: what follows stays the same for as long as the seats do.
func (s *Server) renderAvailability(ctx context.Context, p *parameters, buf *requestBuffers) (stampEnd int, err error) {
	err = s.read(ctx, p, func(r readView) error {
		query, err := r.resolve(&p.query)
		if err != nil {
			return err
		}
		buf.rides = r.appendRides(buf.rides[:0], &query)
		if err := s.count(ctx, &r, buf, buf.rides); err != nil {
			return err
		}
		b := s.appendStamp(buf.body[:0], &buf.count.Stamp)
		stampEnd = len(b)
		b = r.text.AppendPlaces(b, query.from, query.to)
		b = append(b, `,"stations":`...)
		b = r.text.AppendStations(b, buf.rides)
		b = append(b, `,"trains":[`...)
		options := s.rowOptions(&r, query.class)
		for i := range buf.rides {
			if remaining := buf.count.Remaining(i); !remaining.Cancelled() {
				b = r.text.AppendRow(render.AppendComma(b), &options, &buf.rides[i], remaining)
				b = append(b, '}')
			}
		}
		buf.body = append(b, "]}"...)
		return nil
	})
	return stampEnd, err
}

func (s *Server) rowOptions(r *readView, class string) render.RowOptions {
	return render.RowOptions{
		Class: class, Now: r.now, WaitlistClosedUntil: r.now.Add(s.settings.Load().WaitlistCutoff), Railway: r.Railway, Grid: s.config.Grid,
	}
}

// resolvedQuery is a query whose text has been checked against a timetable.
type resolvedQuery struct {
	from, to *timetable.Place
	date     rail.Date
	// class and train are filters. The empty one lets everything through.
	class, train string
	trips        []timetable.TripIndex // those that train means, in order
}

// resolve checks a query. If it has no date, it is for today at the boarding station.
func (r *readView) resolve(q *wire.Query) (resolved resolvedQuery, err error) {
	if q.From == "" || q.To == "" {
		return resolved, badRequest("give from and to: a city, stop id, stop code or name. For the stops of one train, ask for /v1/runs/{train}/{service_date}")
	}
	if resolved.from, err = r.Place(q.From); err != nil {
		return resolved, err
	}
	if resolved.to, err = r.Place(q.To); err != nil {
		return resolved, err
	}
	today := r.Today(resolved.from.Stations[0], r.now)
	resolved.date = today
	if q.Date != "" {
		if resolved.date, err = rail.ParseDate(q.Date); err != nil {
			return resolved, badRequest("date: " + err.Error())
		}
	}
	first, last := max(r.window.First, today), r.window.Last
	if first > last {
		return resolved, problem(http.StatusBadRequest, "outside_window", fmt.Sprintf("the open window, %s to %s, has passed", r.window.First, last))
	}
	if resolved.date < first || resolved.date > last {
		return resolved, problem(http.StatusBadRequest, "outside_window", fmt.Sprintf("%s is outside the open window, %s to %s", resolved.date, first, last))
	}
	resolved.class = strings.TrimSpace(q.Class)
	resolved.train = strings.TrimSpace(q.Train)
	if resolved.train != "" {
		resolved.trips = r.TripsCalled(resolved.train)
	}
	return resolved, r.checkClass(resolved.class)
}

// checkClass refuses the name of a class that no train has.
func (r *readView) checkClass(name string) error {
	classes := r.text.ClassNames()
	if name == "" || slices.ContainsFunc(classes, func(known string) bool { return strings.EqualFold(known, name) }) {
		return nil
	}
	p := badRequest("no train has that class; the classes are " + strings.Join(classes, ", "))
	p.Candidates = classes
	return p
}

// appendRides adds the rides that a query asks for and that are still to leave, with their delays.
func (r *readView) appendRides(rides []timetable.Ride, q *resolvedQuery) []timetable.Ride {
	start := len(rides)
	rides = r.Rides(r.appendLateRides(rides, q), q.from, q.to, q.date)
	found := rides[start:]
	// Rides come in order of departure, so if the first has not left, none has.
	if len(found) == 0 || r.running == nil && q.class == "" && q.train == "" && found[0].Departs >= r.now {
		return rides
	}
	end := start
	for i := range found {
		ride := &found[i]
		if !r.passesFilters(ride, q) {
			continue
		}
		if !r.running.Adjust(ride) || ride.ExpectedDeparts() < r.now {
			r.unlisted |= 1 << ride.Source
			continue
		}
		if end != start+i {
			rides[end] = *ride
		}
		end++
	}
	return rides[:end]
}

// passesFilters reports whether a ride is of the train, and has the class, that a query asks for.
func (r *readView) passesFilters(ride *timetable.Ride, q *resolvedQuery) bool {
	if q.class != "" {
		if first, end := r.text.ClassRange(ride, q.class); first == end {
			return false
		}
	}
	return q.train == "" || slices.Contains(q.trips, ride.Trip)
}

// count asks the grid for the rides' seats. Those of rides[i] are then in buf.count.Remaining(i).
func (s *Server) count(ctx context.Context, r *readView, buf *requestBuffers, rides []timetable.Ride) error {
	buf.count.Start(r.Railway, r.now, r.fresh)
	buf.count.AddRides(rides)
	buf.count.AddSources(s.config.Grid, r.unlisted)
	if err := buf.count.Ask(ctx, s.config.Grid); err != nil {
		return err
	}
	r.text.Prefetch(rides)
	return s.checkRunning(ctx, r, &buf.count.Stamp)
}
