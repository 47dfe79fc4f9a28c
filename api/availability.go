package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// resolved is a query with its words resolved.
type resolved struct {
	from, to *timetable.Place
	date     rail.Date
}

// resolve also trims the query's filters. With no date it takes today at the boarding station.
func (r *reading) resolve(q *query) (t resolved, err error) {
	if q.From == "" || q.To == "" {
		return t, badRequest("give from and to: a city, stop id, stop code or name")
	}
	if t.from, err = r.Place(q.From); err != nil {
		return t, err
	}
	if t.to, err = r.Place(q.To); err != nil {
		return t, err
	}
	today := r.Today(t.from.Stations[0], r.now)
	if t.date = today; q.Date != "" {
		if t.date, err = rail.ParseDate(q.Date); err != nil {
			return t, badRequest("date: " + err.Error())
		}
	}
	if first, last := max(r.window.First, today), r.window.Last; first > last {
		return t, problem(http.StatusBadRequest, "outside_window", fmt.Sprintf("the open window, %s to %s, has passed", r.window.First, last))
	} else if t.date < first || t.date > last {
		return t, problem(http.StatusBadRequest, "outside_window", fmt.Sprintf("%s is outside the open window, %s to %s", t.date, first, last))
	}
	q.Class, q.Train = strings.TrimSpace(q.Class), strings.TrimSpace(q.Train)
	return t, r.checkClass(q.Class)
}

// appendRides adds the rides that a query asks for and that have not left.
func (r *reading) appendRides(rides []timetable.Ride, q *query, t resolved) []timetable.Ride {
	start := len(rides)
	rides = r.Rides(rides, t.from, t.to, t.date)
	if len(rides) == start || q.Class == "" && q.Train == "" && rides[start].Departs >= r.now {
		return rides
	}
	wanted := slices.DeleteFunc(rides[start:], func(ride timetable.Ride) bool {
		first, end := r.consists[r.trips[ride.Trip].consist].classRange(q.Class)
		return ride.Departs < r.now || first == end || q.Train != "" && !r.Trips[ride.Trip].IsCalled(q.Train)
	})
	return rides[:start+len(wanted)]
}

func (s *Server) count(ctx context.Context, r *reading, w *work, rides []timetable.Ride) error {
	w.count.Start(r.Railway, r.now, r.fresh)
	w.count.AddRides(rides)
	err := w.count.Ask(ctx, s.config.Grid)
	r.warm(rides)
	return err
}

// answer renders an availability answer into w.body, and returns where its stamp ends.
func (s *Server) answer(ctx context.Context, p *parameters, w *work) (stampEnd int, err error) {
	err = s.read(ctx, p, func(r reading) error {
		t, err := r.resolve(&p.query)
		if err != nil {
			return err
		}
		w.rides = r.appendRides(w.rides[:0], &p.query, t)
		if err := s.count(ctx, &r, w, w.rides); err != nil {
			return err
		}
		b := s.appendStamp(w.body[:0], &w.count.Stamp)
		stampEnd = len(b)
		b = append(r.appendStations(b, w.rides), `,"trains":[`...)
		rows := s.rows(r, p.Class)
		for i := range w.rides {
			if remaining := w.count.Remaining(i); !remaining.Cancelled() {
				b = append(rows.appendRow(appendComma(b), &w.rides[i], remaining), '}')
			}
		}
		w.body = append(b, "]}"...)
		return nil
	})
	return stampEnd, err
}

func (s *Server) availability(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	w := getWork()
	defer w.release()
	if _, err := s.answer(c.Request.Context(), &p, w); err != nil {
		return err
	}
	Send(c, http.StatusOK, w.body)
	return nil
}
