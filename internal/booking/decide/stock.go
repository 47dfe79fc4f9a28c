package decide

import (
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Stock is what the allocator remembers of a run's seats. It may be behind the source, because other
// programs sell and refund too. The zero Stock knows nothing, and must be loaded before a decision.
type Stock struct {
	// railway is the timetable that the stock was loaded under.
	railway *compute.Railway
	// trip is nil if the timetable or the source no longer has the run. layout and seats are then empty.
	trip       *timetable.Trip
	layout     seating.Layout
	seats      compute.Seats
	cancelled  bool
	disruption rail.Disruption
	// avoided is the seats that another program's open transaction may be selling. It is sorted.
	avoided []rail.Seat

	// firstClosing is the earliest time at which the waitlist closes for one of its orders, and
	// keptAtDecision is the number of blocks that quotas kept. Both are as of the last Decide.
	firstClosing   rail.Instant
	keptAtDecision int
}

// Load replaces the remembered seats with a run's live tickets.
func (s *Stock) Load(railway *compute.Railway, layouts *seating.Layouts, run *orderdb.RunTickets) {
	*s = Stock{railway: railway, cancelled: run.Cancelled, disruption: run.Disruption.Disruption(), avoided: s.avoided}
	trip, inTimetable := railway.Run(run.Run)
	if !inTimetable || !run.Exists {
		return
	}
	s.trip = trip
	s.layout = layouts.Of(railway.Timetable, trip.Consist)
	s.seats = compute.NewSeats(rail.Run{Stops: rail.Stop(len(trip.Calls)), ClassSeats: trip.Consist.ClassSeats()})
	s.seats.Close(s.disruption.Closed)
	for _, taken := range run.Taken {
		s.seats.Take(orderdb.Taken(taken).Unpack())
	}
}

// keptBlocks returns every block of seats that quotas have not yet released.
func (s *Stock) keptBlocks(run rail.RunID, now rail.Instant) []timetable.Block {
	if s.trip == nil {
		return nil
	}
	// Stops count from 1, so a ride from stop 0 is entitled to no block, and all are withheld from it.
	blocks, _ := s.railway.Sale(nil, s.trip, run.Date(), 0, 0, now)
	return blocks
}

// WaitlistMayMove reports whether the run's waitlist needs deciding again although no ticket has changed:
// there is a new timetable, the waitlist has closed for some order, or a quota has released seats.
func (s *Stock) WaitlistMayMove(railway *compute.Railway, run rail.RunID, now rail.Instant) bool {
	return s.railway != railway || now >= s.firstClosing || len(s.keptBlocks(run, now)) != s.keptAtDecision
}
