package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// cancellations answers an availability query with the rides that availability leaves out because they
// will not take place, as the lines of a departure board.
func (s *Server) cancellations(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	return s.sendBoard(c, &p, func(r *readView, buf *requestBuffers) ([]running.Departure, error) {
		query, err := r.resolve(&p.query)
		if err != nil {
			return nil, err
		}
		return s.cancelledRides(c.Request.Context(), r, buf, &query)
	})
}

// cancelledRides returns a query's rides that are still to come, and whose run is cancelled or skips either end.
func (s *Server) cancelledRides(ctx context.Context, r *readView, buf *requestBuffers, q *resolvedQuery) ([]running.Departure, error) {
	buf.rides = r.Rides(buf.rides[:0], q.from, q.to, q.date)
	if err := s.count(ctx, r, buf, buf.rides); err != nil {
		return nil, err
	}
	var board []running.Departure
	for i, ride := range buf.rides {
		run := r.running.Of(ride.Run)
		skipped := run.Skips(ride.From) || run.Skips(ride.To)
		cancelled := run.Cancelled() || buf.count.Remaining(i).Cancelled() && !skipped
		if (cancelled || skipped) && ride.Departs >= r.now && r.passesFilters(&ride, q) {
			board = append(board, running.Departure{Ride: ride, Cancelled: cancelled, Skipped: !cancelled})
		}
	}
	return board, nil
}
