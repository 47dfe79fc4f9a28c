package api

import (
	"context"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// gateOverride is a gate check that opens whatever the answer. Only a refusal is recorded.
func (s *Server) gateOverride(c *gin.Context) error {
	var body wire.GateOverride
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return err
	}
	if strings.TrimSpace(body.Reason) == "" {
		return badRequest("give the reason for letting this passenger through")
	}
	author := s.author(c, body.Justification)
	if err := author.Check(); err != nil {
		return controlProblem(err)
	}
	return s.checkAtGate(c, &body.GateCheck, &author)
}

// recordOverride logs a refusal that staff overrule, in the source of its ticket or else in the first.
func (s *Server) recordOverride(ctx context.Context, staff control.Author, stationID string, direction wire.Direction, refusal *gate.Decision) error {
	override := control.Override{Station: stationID, Direction: string(direction), Refusal: string(refusal.Reason)}
	var (
		source rail.Source
		run    rail.RunID
	)
	if t := refusal.Ticket; t != nil {
		override.Ticket, source, run = t.ID, t.Ride.Source, t.Run
	}
	return control.RecordOverride(ctx, s.config.Cluster.Sources[source], run, staff, override)
}
