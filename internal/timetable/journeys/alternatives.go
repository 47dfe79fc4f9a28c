package journeys

import (
	"context"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// AlternativeKind says how an alternative gets around a sold-out ride.
type AlternativeKind string

// The kinds of alternative.
const (
	SeatChange   AlternativeKind = "seat_change"   // two tickets on the same run
	LongerTicket AlternativeKind = "longer_ticket" // one ticket that starts earlier or ends later
)

// Alternative is another way to take a ride that is sold out.
type Alternative struct {
	Kind AlternativeKind
	Ride timetable.Ride   // where one really boards and alights
	Legs []timetable.Ride // the tickets to buy
}

// alternativesBatch is the number of rides after which a seat check is sent.
const alternativesBatch = 1 << 16

// Alternatives returns, for each ride that has not left, up to two ways to be on that train all the
// same: a change of seat at the stop with the longest halt, and the shortest longer ticket. The rides
// must have their delays from table, which may be nil.
func Alternatives(ctx context.Context, t *timetable.Timetable, table *running.Table, rides []timetable.Ride, now rail.Instant, seats SeatCheck) ([]Alternative, error) {
	var found []Alternative
	var tickets []timetable.Ride
	var pending []alternativeOptions
	for i, ride := range rides {
		if ride.ExpectedDeparts() >= now {
			run := table.Of(ride.Run)
			options := alternativeOptions{ride: ride, splits: len(tickets)}
			tickets = appendSplits(tickets, t, run, ride)
			options.longer = len(tickets)
			tickets = appendLonger(tickets, t, run, ride, now)
			options.end = len(tickets)
			pending = append(pending, options)
		}
		if len(tickets) < alternativesBatch && i < len(rides)-1 {
			continue
		}
		buyable, err := seats.ask(ctx, tickets)
		if err != nil {
			return nil, err
		}
		for _, options := range pending {
			found = options.appendBest(found, tickets, buyable)
		}
		tickets, pending = tickets[:0], pending[:0]
	}
	return found, nil
}

// alternativeOptions says where a ride's options stand in a batch of tickets.
type alternativeOptions struct {
	ride timetable.Ride
	// tickets[splits:longer] are the pairs of halves, and tickets[longer:end] the longer tickets.
	splits, longer, end int
}

// appendSplits adds the two halves of a ride for each stop on the way.
func appendSplits(dst []timetable.Ride, t *timetable.Timetable, run *running.Run, r timetable.Ride) []timetable.Ride {
	for stop := r.From + 1; stop < r.To; stop++ {
		if call := &t.Trips[r.Trip].Calls[stop-1]; call.Board && call.Alight {
			before, after := t.UncheckedRide(r.Trip, r.Run.Date(), r.From, stop), t.UncheckedRide(r.Trip, r.Run.Date(), stop, r.To)
			if run.Adjust(&before) && run.Adjust(&after) {
				dst = append(dst, before, after)
			}
		}
	}
	return dst
}

// appendLonger adds the rides that cover a ride and have not left.
func appendLonger(dst []timetable.Ride, t *timetable.Timetable, run *running.Run, r timetable.Ride, now rail.Instant) []timetable.Ride {
	trip := &t.Trips[r.Trip]
	for from := r.From; from >= 1; from-- {
		for to := int(r.To); to <= len(trip.Calls) && trip.Calls[from-1].Board; to++ {
			if !trip.Calls[to-1].Alight || from == r.From && rail.Stop(to) == r.To {
				continue
			}
			if longer := t.UncheckedRide(r.Trip, r.Run.Date(), from, rail.Stop(to)); run.Adjust(&longer) && longer.ExpectedDeparts() >= now {
				dst = append(dst, longer)
			}
		}
	}
	return dst
}

func (o alternativeOptions) appendBest(dst []Alternative, tickets []timetable.Ride, buyable []bool) []Alternative {
	var split, longer []timetable.Ride
	for i := o.splits; i < o.longer; i += 2 {
		halt := tickets[i+1].ExpectedDeparts() - tickets[i].ExpectedArrives()
		if buyable[i] && buyable[i+1] && (split == nil || halt > split[1].ExpectedDeparts()-split[0].ExpectedArrives()) {
			split = tickets[i : i+2]
		}
	}
	for i := o.longer; i < o.end; i++ {
		duration := tickets[i].Arrives - tickets[i].Departs
		if buyable[i] && (longer == nil || duration < longer[0].Arrives-longer[0].Departs) {
			longer = tickets[i : i+1]
		}
	}
	if split != nil {
		dst = append(dst, Alternative{SeatChange, o.ride, slices.Clone(split)})
	}
	if longer != nil {
		dst = append(dst, Alternative{LongerTicket, o.ride, slices.Clone(longer)})
	}
	return dst
}
