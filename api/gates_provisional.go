package api

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/gate"
)

// Gates returns the service behind the gates' calls, whose background work the node runs.
func (s *Server) Gates() *gate.Service { return s.gates }

// decideAtGate runs the kind of check that the body asks for.
func (s *Server) decideAtGate(ctx context.Context, body *wire.GateCheck, request gate.Request, at gate.Gate) (gate.Decision, error) {
	const mostSeconds = int(gate.MaxProvisionalAge / time.Second)
	if body.MaxAgeSeconds < 0 || body.MaxAgeSeconds > mostSeconds || body.MaxAgeSeconds != 0 && !body.Provisional {
		return gate.Decision{}, badRequest(fmt.Sprintf("max_age_seconds takes 1 to %d, and goes with provisional", mostSeconds))
	}
	if !body.Provisional {
		return s.gates.Check(ctx, request, at)
	}
	maxAge := time.Duration(cmp.Or(body.MaxAgeSeconds, mostSeconds)) * time.Second
	return s.gates.CheckProvisionally(ctx, request, at, maxAge)
}
