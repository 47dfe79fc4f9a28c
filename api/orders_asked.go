package api

import (
	"context"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// addWhatWasAsked adds an order's rides, and when its waitlist closes. They tell one order
// from another while it has no tickets. Rides that the timetable no longer has are left out.
func (s *Server) addWhatWasAsked(ctx context.Context, reply *wire.Order, order *orderdb.Order) {
	r, err := s.readViewFor(ctx, nil)
	if err != nil {
		return // the order itself can be answered without a timetable
	}
	for _, leg := range order.Legs {
		t, known := index.Resolve(r.Timetable, rail.Ticket{Run: leg.Run, From: leg.From, To: leg.To})
		if !known {
			continue
		}
		t.Adjust(r.running.Of(leg.Run))
		reply.Legs = append(reply.Legs, wire.OrderRide{
			Ride:        wireRide(r.Timetable, &t.Ride),
			FromName:    r.Stations[t.Ride.FromStation].Name,
			ToName:      r.Stations[t.Ride.ToStation].Name,
			Class:       leg.Class,
			TrainStatus: string(t.TrainStatus()),
		})
		if order.Status == orderdb.Waitlisted {
			closes := t.Ride.Departs.Add(-s.settings.Load().WaitlistCutoff)
			reply.WaitlistClosesAt = r.Local(t.Ride.FromStation, closes)
		}
	}
}
