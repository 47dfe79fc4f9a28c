package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

const (
	// boardSpan is how far a board looks ahead.
	boardSpan       = 24 * time.Hour
	defaultBoardLen = 20
	maxBoardLen     = 500
)

// boardQuery is what a departure board is asked for.
type boardQuery struct {
	station string
	// start is zero for a board that starts now.
	start rail.Instant
	limit int
}

func parseBoardQuery(c *gin.Context) (q boardQuery, err error) {
	if q.station = c.Query("station"); q.station == "" {
		return q, badRequest("give station: a city, stop id, stop code or name")
	}
	if text := c.Query("at"); text != "" {
		// A plus sign that was not escaped in the URL arrives as a space.
		at, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
		if err != nil {
			return q, badRequest("at takes a time with its offset, such as 2027-01-10T08:00:00+08:00")
		}
		q.start = rail.InstantOf(at)
	}
	q.limit, err = intParameter(c, "limit", defaultBoardLen, 1, maxBoardLen)
	return q, err
}

func (s *Server) departures(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	query, err := parseBoardQuery(c)
	if err != nil {
		return err
	}
	return s.sendBoard(c, &p, func(r *readView, _ *requestBuffers) ([]running.Departure, error) { return r.board(query) })
}

// sendBoard answers with the departures that list finds.
func (s *Server) sendBoard(c *gin.Context, p *parameters, list func(*readView, *requestBuffers) ([]running.Departure, error)) error {
	ctx := c.Request.Context()
	buf := getBuffers()
	defer buf.release()
	err := s.read(ctx, p, func(r readView) error {
		// A delay can bring onto the board a run whose seats would not have been counted.
		if _, err := s.currentRunning(ctx, &r); err != nil {
			return err
		}
		board, err := list(&r, buf)
		if err != nil {
			return err
		}
		return s.renderBoard(ctx, &r, buf, board)
	})
	if err != nil {
		return err
	}
	Send(c, http.StatusOK, buf.body)
	return nil
}

// board returns the first departures of runs that are within the sale window.
func (r *readView) board(q boardQuery) ([]running.Departure, error) {
	place, err := r.Place(q.station)
	if err != nil {
		return nil, err
	}
	start := max(q.start, r.now)
	if q.start != 0 && r.Today(place.Stations[0], start) > r.window.Last {
		return nil, problem(http.StatusBadRequest, "outside_window", "at is after the open window, which ends on "+r.window.Last.String())
	}
	board := slices.DeleteFunc(r.running.Departures(r.Timetable, place, start, start.Add(boardSpan)), func(d running.Departure) bool {
		return !r.Opens(&r.Trips[d.Ride.Trip], d.Ride.Run.Date(), r.window.First, r.window.Last)
	})
	return board[:min(len(board), q.limit)], nil
}

// renderBoard counts the departures' seats, and leaves the answer in buf.body.
func (s *Server) renderBoard(ctx context.Context, r *readView, buf *requestBuffers, board []running.Departure) error {
	buf.rides = buf.rides[:0]
	for _, departure := range board {
		buf.rides = append(buf.rides, departure.Ride)
	}
	if err := s.count(ctx, r, buf, buf.rides); err != nil {
		return err
	}
	b := s.appendStamp(buf.body[:0], &buf.count.Stamp)
	b = append(b, `,"stations":`...)
	b = r.text.AppendStations(b, buf.rides)
	b = append(b, `,"departures":[`...)
	options := s.rowOptions(r, "")
	for i, departure := range board {
		remaining := buf.count.Remaining(i)
		departure.Cancelled = departure.Cancelled || remaining.Cancelled() && !departure.Skipped
		b = render.AppendComma(b)
		if departure.Cancelled || departure.Skipped {
			b = r.text.AppendRide(b, &departure.Ride)
		} else {
			b = r.text.AppendRow(b, &options, &departure.Ride, remaining)
		}
		b = append(b, `,"status":"`...)
		b = append(b, boardStatus(departure)...)
		b = append(b, `"}`...)
	}
	buf.body = append(b, "]}"...)
	return nil
}

func boardStatus(d running.Departure) string {
	// Feeds give delays to the second, and a board calls a train late only from a minute on.
	const minute rail.Seconds = 60
	switch {
	case d.Cancelled:
		return "cancelled"
	case d.Skipped:
		return "not_stopping"
	case d.Ride.DepartsLate >= minute:
		return "late"
	case d.Ride.DepartsLate <= -minute:
		return "early"
	default:
		return "on_time"
	}
}
