package webhook

import (
	"slices"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// leastFeedChange is how far a feed's delay must move from what passengers were told before they are told again.
const leastFeedChange rail.Seconds = 5 * 60

// runNews compares a run with what its passengers have been told. It returns what they will know afterwards,
// and an event for each ride that has changed. The events lack what differs from ticket to ticket.
func runNews(tt *timetable.Timetable, run *orderdb.ChangedRun, now rail.Instant) (orderdb.Announced, []wire.TicketEvent) {
	trip, known := tt.Run(run.ID)
	if !known || len(trip.Calls) != int(run.Stops) {
		trip = nil // the events go without times
	}
	before := run.Announced
	before.Delays = slices.Concat(before.Delays, make([]rail.StopDelay, run.Stops))[:run.Stops]
	going := running.Resolve(&run.Disruption, run.Cancelled, now)
	delaysFromFeed := len(run.Disruption.Delays) == 0 && now < run.Disruption.Feed.Expires

	after := orderdb.Announced{Cancelled: going.Cancelled(), Delays: slices.Clone(before.Delays)}
	for i := range after.Delays {
		stop := rail.Stop(i + 1)
		if going.Skips(stop) {
			after.Skipped = append(after.Skipped, stop)
		}
		told := before.Delays[i]
		delay := rail.StopDelay{Arrival: going.ArrivalDelay(stop), Departure: going.DepartureDelay(stop)}
		passed := trip != nil && tt.Departs(trip, run.ID.Date(), stop)+rail.Instant(max(told.Departure, delay.Departure)) < now
		if !delaysFromFeed || !passed && differsMuch(told, delay) {
			after.Delays[i] = delay
		}
	}

	var events []wire.TicketEvent
	for _, ride := range run.Rides {
		from, to := ride[0], ride[1]
		if from < 1 || to <= from || to > run.Stops {
			continue // a bad row, which `seatgrid status` reports
		}
		event := wire.TicketEvent{FromStop: int(from), ToStop: int(to)}
		departure, arrival := after.Delays[from-1].Departure, after.Delays[to-1].Arrival
		wasOff, isOff := whyNotServed(before, from, to), whyNotServed(after, from, to)
		switch {
		case isOff != "" && wasOff == "":
			event.Type, event.Reason = "ticket.cancelled", isOff
			event.FromFeed = !run.Cancelled && !slices.Contains(run.Disruption.Skipped, from) && !slices.Contains(run.Disruption.Skipped, to)
		case isOff != "":
			continue
		case wasOff != "":
			event.Type = "ticket.reinstated"
		case departure != before.Delays[from-1].Departure || arrival != before.Delays[to-1].Arrival:
			event.Type, event.FromFeed = "ticket.retimed", delaysFromFeed
		default:
			continue
		}
		if isOff == "" && trip != nil {
			day := run.ID.Date()
			event.ExpectedDeparts = tt.Local(trip.Calls[from-1].Station, tt.Departs(trip, day, from)+rail.Instant(departure))
			event.ExpectedArrives = tt.Local(trip.Calls[to-1].Station, tt.Arrives(trip, day, to)+rail.Instant(arrival))
		}
		events = append(events, event)
	}
	return after, events
}

func differsMuch(a, b rail.StopDelay) bool {
	return max(a.Arrival-b.Arrival, b.Arrival-a.Arrival, a.Departure-b.Departure, b.Departure-a.Departure) >= leastFeedChange
}

// whyNotServed returns the reason for which a ride does not take place, or "".
func whyNotServed(run orderdb.Announced, from, to rail.Stop) string {
	switch {
	case run.Cancelled:
		return "train_cancelled"
	case slices.Contains(run.Skipped, from) || slices.Contains(run.Skipped, to):
		return "stop_skipped"
	}
	return ""
}
