package gate

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Override marks the ticket of a passenger whom staff let through after a refusal, so that it cannot be
// used again and opens the exit later. It marks only a ticket that is surely the one being travelled on,
// and never one that is unpaid, for a cancelled train, or for an entry elsewhere.
func (s *Service) Override(ctx context.Context, request Request, gate Gate, refusal *Decision) error {
	t := refusal.Ticket
	var step step
	switch {
	case t == nil:
		return nil
	case gate.Exit && t.Status == rail.Entered:
		step = stepExit
	case !gate.Exit && (refusal.Reason == TooEarly || refusal.Reason == TrainLeft || refusal.Reason == StopSkipped):
		step = stepEnter
	default:
		return nil
	}
	row, err := s.pass(ctx, step, t, request.ID)
	if row.advanced {
		t.Status = row.ticket.Status
		refusal.Written = append(refusal.Written, t.Ride.Source)
	}
	return err
}
