package api

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/realtime"
)

// postRealtime takes a GTFS-Realtime message.
func (s *Server) postRealtime(c *gin.Context) error {
	message, err := readBody(c, realtime.MaxMessageBytes, nil)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	// A message may follow an import at once, and its trips are then known only to the new timetable.
	if err := s.refreshTimetable(ctx); err != nil {
		return err
	}
	r, err := s.newReadView(&parameters{})
	if err != nil {
		return err
	}
	catalog := &importer.Catalog{Timetable: r.Timetable, Window: r.window}
	result, err := s.config.Realtime.Apply(ctx, catalog, message, r.now, s.settings.Load().Realtime.MaxAge)
	if errors.Is(err, realtime.ErrBadMessage) {
		return badRequest(err.Error())
	}
	if err != nil {
		return err
	}
	var positions grid.Positions
	for source := range s.barriers {
		if positions[source], err = s.latest(ctx, rail.Source(source)); err != nil {
			return err
		}
	}
	return sendReply(c, http.StatusOK, &wire.RealtimeResult{
		Outcome:      string(result.Outcome),
		Position:     wirePosition(&positions),
		Timestamp:    result.Time.Time(),
		Expires:      result.Expires.Time(),
		Runs:         len(result.Reports),
		UnknownTrips: result.UnknownTrips,
		InvalidTrips: result.InvalidTrips,
		UnknownStops: result.UnknownStops,
		Examples:     result.Examples,
	})
}
