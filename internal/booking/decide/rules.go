package decide

import (
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// Rules says when a ride cannot be sold. The precheck and the allocator both ask it, so an order gets
// the same reason from either.
type Rules struct {
	Timetable *timetable.Timetable
	Now       rail.Instant
	// WaitlistCutoff is how long before a departure its waitlist closes.
	WaitlistCutoff time.Duration
}

// Circumstances are the facts about a sale that the timetable does not hold.
type Circumstances struct {
	RunCancelled bool
	// Running is how the run is going. The ride must have been adjusted by it.
	Running *running.Run
	// SoldElsewhere says that the railway's own databases sell the train.
	SoldElsewhere bool
	// OnWaitlist says that the order has already joined the waitlist.
	OnWaitlist bool
}

// Refusal returns why a ride cannot be sold however many seats are free. If it can be sold, the
// reason is empty, and withheld lists the seats that quotas keep from this ride.
func (r *Rules) Refusal(ride *timetable.Ride, c Circumstances) (reason orderdb.Reason, withheld []timetable.Block) {
	switch {
	case c.SoldElsewhere:
		return orderdb.SoldElsewhere, nil
	case c.RunCancelled || c.Running.Cancelled():
		return orderdb.TrainCancelled, nil
	case !c.Running.Serves(ride.From, ride.To):
		return orderdb.StopSkipped, nil
	case c.OnWaitlist && r.waitlistClosed(ride):
		return orderdb.WaitlistClosed, nil
	case ride.ExpectedDeparts() < r.Now:
		return orderdb.Departed, nil
	}
	trip := &r.Timetable.Trips[ride.Trip]
	withheld, onSale := r.Timetable.Sale(nil, trip, ride.Run.Date(), ride.From, ride.To, r.Now)
	if !onSale {
		return orderdb.NotOnSale, nil
	}
	return "", withheld
}

// Shortage returns why an order is refused when its ride has too few seats left. The reason is empty
// if the order may wait for seats instead.
func (r *Rules) Shortage(ride *timetable.Ride, wantsWaitlist bool) orderdb.Reason {
	switch {
	case !wantsWaitlist:
		return orderdb.SoldOut
	case r.waitlistClosed(ride):
		return orderdb.WaitlistClosed
	}
	return ""
}

func (r *Rules) waitlistClosed(ride *timetable.Ride) bool { return r.waitlistClosesAt(ride) <= r.Now }

func (r *Rules) waitlistClosesAt(ride *timetable.Ride) rail.Instant {
	return ride.Departs.Add(-r.WaitlistCutoff)
}
