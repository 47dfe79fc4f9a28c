package api

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// number reads an optional whole-number parameter.
func number(c *gin.Context, name string, fallback, least, most int) (int, error) {
	text := c.Query(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		return 0, badRequest(fmt.Sprintf("%s takes a whole number from %d to %d", name, least, most))
	}
	return n, nil
}

func (s *Server) stations(c *gin.Context) error {
	r, err := s.reading(&parameters{})
	if err != nil {
		return err
	}
	limit, err := number(c, "limit", 10, 1, 100)
	if err != nil {
		return err
	}
	Send(c, http.StatusOK, mustJSON(struct {
		Stations []timetable.Match `json:"stations"`
	}{append([]timetable.Match{}, r.Search(c.Query("q"), limit)...)}))
	return nil
}

func (s *Server) timetable(c *gin.Context) error {
	r, err := s.reading(&parameters{})
	if err != nil {
		return err
	}
	now := r.now.Time().In(r.Zone)
	Send(c, http.StatusOK, mustJSON(struct {
		Version  rail.Version `json:"version"`
		Now      string       `json:"now"`
		Zone     string       `json:"zone"`
		FirstDay string       `json:"first_day"`
		LastDay  string       `json:"last_day"`
		Classes  []string     `json:"classes"`
		Currency string       `json:"currency"`
	}{
		r.Edition.Version, localTime(now), r.Zone.String(), max(r.window.First, rail.DateOf(now)).String(), r.window.Last.String(),
		r.classNames, r.Currency,
	}))
	return nil
}

// findRun returns a run of the timetable that is on sale or under way.
func (r *reading) findRun(tripID, serviceDate string) (rail.RunID, *timetable.Trip, error) {
	day, err := rail.ParseDate(serviceDate)
	if err != nil {
		return 0, nil, badRequest("service_date: " + err.Error())
	}
	run, trip, runs := r.FindRun(tripID, day)
	if !runs {
		return 0, nil, problem(http.StatusNotFound, "no_such_run", fmt.Sprintf("trip %.80q does not run on %s", tripID, day))
	}
	if !r.Opens(trip, day, r.window.First, r.window.Last) {
		return 0, nil, problem(http.StatusBadRequest, "outside_window", fmt.Sprintf("%s is outside the open window, %s to %s", day, r.window.First, r.window.Last))
	}
	if r.Arrives(trip, day, rail.Stop(len(trip.Calls))) < r.now {
		return 0, nil, problem(http.StatusGone, "finished", fmt.Sprintf("train %s of %s has arrived", trip.Train, day))
	}
	return run, trip, nil
}

type runStop struct {
	Stop    rail.Stop `json:"stop"`
	Station string    `json:"station"`
	Name    string    `json:"name"`
	Arrives string    `json:"arrives"`
	Departs string    `json:"departs"`
	Board   bool      `json:"board"`
	Alight  bool      `json:"alight"`
}

// run takes the rest of the path whole, because a trip_id may hold a slash.
func (s *Server) run(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	path := c.Param("run")
	slash := strings.LastIndexByte(path, '/')
	if slash < 1 {
		return problem(http.StatusNotFound, "no_such_call", "ask for /v1/runs/{trip_id}/{service_date}")
	}
	w, ctx := getWork(), c.Request.Context()
	defer w.release()
	return s.read(ctx, &p, func(r reading) error {
		run, trip, err := r.findRun(path[1:slash], path[slash+1:])
		if err != nil {
			return err
		}
		w.count.Start(r.Railway, r.now, r.fresh)
		w.count.AddRun(run, trip)
		if err := w.count.Ask(ctx, s.config.Grid); err != nil {
			return err
		}
		w.body = r.appendRun(s.appendStamp(w.body[:0], &w.count.Stamp), trip, run.Date(), w.count.Remaining(0))
		Send(c, http.StatusOK, w.body)
		return nil
	})
}

func (e *edition) appendRun(b []byte, trip *timetable.Trip, day rail.Date, counts compute.Remaining) []byte {
	head := struct {
		TripID      string         `json:"trip_id"`
		Train       string         `json:"train"`
		ServiceDate string         `json:"service_date"`
		Status      string         `json:"status"`
		Currency    string         `json:"currency"`
		Seats       map[string]int `json:"seats"`
		Stops       []runStop      `json:"stops"`
	}{trip.ID, trip.Train, day.String(), "open", e.Currency, map[string]int{}, nil}
	if counts.Cancelled() {
		head.Status = "cancelled"
	} else if trip.Withdrawn {
		head.Status = "withdrawn"
	}
	var keys []string
	for _, class := range trip.Consist.Classes {
		head.Seats[class.Name], keys = class.Seats, append(keys, `"`+escaped(class.Name)+`":`)
	}
	for i, call := range trip.Calls {
		stop, station := rail.Stop(i+1), &e.Stations[call.Station]
		head.Stops = append(head.Stops, runStop{
			stop, station.ID, station.Name, localTime(e.Local(call.Station, e.Arrives(trip, day, stop))),
			localTime(e.Local(call.Station, e.Departs(trip, day, stop))), call.Board, call.Alight,
		})
	}
	fields := mustJSON(head)
	b = append(append(append(b, ','), fields[1:len(fields)-1]...), `,"rides":[`...)
	for i, board := range head.Stops {
		for _, alight := range head.Stops[i+1:] {
			if counts.Cancelled() || trip.Withdrawn || !board.Board || !alight.Alight {
				continue
			}
			b = appendInt(append(appendComma(b), `{"from_stop":`...), int(board.Stop))
			b = append(appendInt(append(b, `,"to_stop":`...), int(alight.Stop)), `,"remaining":{`...)
			for class, key := range keys {
				b = appendInt(append(appendComma(b), key...), counts.Pair(trip, board.Stop, alight.Stop).Of(rail.Class(class)))
			}
			b = append(b, `},"fares":{`...)
			for class, key := range keys {
				if fare, ok := e.Fare(trip, rail.Class(class), board.Stop, alight.Stop); ok {
					b = fare.Append(append(appendComma(b), key...))
				}
			}
			b = append(b, '}', '}')
		}
	}
	return append(b, ']', '}')
}
