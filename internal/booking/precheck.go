package booking

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// View is the railway as one node sees it at one moment.
type View interface {
	Timetable() *timetable.Timetable
	Now() rail.Instant
	// Running has the runs that do not go as timetabled.
	Running() *running.Table
	// FindRun returns a run that is open for queries, or an error that is fit for the caller.
	FindRun(tripID, serviceDate string) (rail.RunID, *timetable.Trip, error)
	// SoldElsewhere reports whether the railway's own databases sell a run's train.
	SoldElsewhere(rail.RunID) bool
	// Count asks the grid for the seats left on rides. Its result lasts as long as the View does.
	Count(ctx context.Context, rides []timetable.Ride) (*compute.Count, error)
}

// precheck places a request's legs in the timetable, and refuses the request if the grid shows that it
// cannot succeed. A rush on a sold-out train thus never reaches Postgres. A grid that cannot answer
// refuses nobody, because the allocator checks everything again.
//
// Even with an error, it returns the legs that it has placed so far.
func precheck(ctx context.Context, view View, request *OrderRequest, waitlistCutoff time.Duration) ([]orderdb.Leg, error) {
	var (
		rules   = decide.Rules{Timetable: view.Timetable(), Now: view.Now(), WaitlistCutoff: waitlistCutoff}
		rides   = make([]timetable.Ride, 0, len(request.Legs))
		legs    = make([]orderdb.Leg, 0, len(request.Legs))
		classes [maxLegs]rail.Class
	)
	for i := range request.Legs {
		ride, class, err := findRide(view, i, &request.Legs[i])
		if err != nil {
			return legs, err
		}
		view.Running().Adjust(&ride)
		leg := decide.NewLeg(rules.Timetable, &ride, class)
		circumstances := decide.Circumstances{SoldElsewhere: view.SoldElsewhere(ride.Run), Running: view.Running().Of(ride.Run)}
		if reason, _ := rules.Refusal(&ride, circumstances); reason != "" {
			return legs, refusedRide(rules.Timetable, &ride, leg.Class, reason)
		}
		for j, other := range rides {
			if ride.Departs < other.Arrives && other.Departs < ride.Arrives {
				return legs, invalidf("legs[%d] and legs[%d] overlap in time", j, i)
			}
			if missesConnection(&other, &ride) || missesConnection(&ride, &other) {
				return legs, refused(orderdb.MissedConnection, fmt.Sprintf("a delay leaves no time to change between legs[%d] and legs[%d]", j, i))
			}
		}
		rides = append(rides, ride)
		legs = append(legs, leg)
		classes[i] = class
	}

	count, err := view.Count(ctx, rides)
	if errors.Is(err, grid.ErrOutdated) || errors.Is(err, compute.ErrRevised) {
		return legs, err // the front end tries again with the newer timetable or delays
	}
	if err != nil {
		return legs, ctx.Err()
	}
	for i := range rides {
		ride, remaining := &rides[i], count.Remaining(i)
		reason, _ := rules.Refusal(ride, decide.Circumstances{RunCancelled: remaining.Cancelled()})
		if reason == "" && remaining.Of(classes[i]) < len(request.Passengers) {
			reason = rules.Shortage(ride, request.Waitlist)
		}
		if reason != "" {
			return legs, refusedRide(rules.Timetable, ride, legs[i].Class, reason)
		}
	}
	return legs, nil
}

// missesConnection reports whether one ride should follow another, but will leave before that arrives.
func missesConnection(first, second *timetable.Ride) bool {
	return first.Arrives <= second.Departs && second.ExpectedDeparts() < first.ExpectedArrives()
}

// findRide places the i-th leg of a request in the timetable.
func findRide(view View, i int, leg *LegRequest) (ride timetable.Ride, class rail.Class, err error) {
	if leg.TripID == "" {
		return ride, 0, invalidf("legs[%d]: give trip_id, service_date, from_stop, to_stop and class", i)
	}
	run, trip, err := view.FindRun(leg.TripID, leg.ServiceDate)
	if err != nil {
		return ride, 0, err
	}
	ride, err = view.Timetable().Ride(run, leg.From, leg.To)
	if err != nil {
		return ride, 0, invalidf("legs[%d]: %v", i, err)
	}
	class, ok := trip.Consist.Class(leg.Class)
	if !ok {
		var names []string
		for _, class := range trip.Consist.Classes {
			names = append(names, class.Name)
		}
		detail := fmt.Sprintf("legs[%d]: the classes of train %s are %s", i, trip.Train, strings.Join(names, ", "))
		return ride, 0, &InvalidError{Detail: detail, Candidates: names}
	}
	return ride, class, nil
}

// refusedRide puts a reason from decide.Rules into words.
func refusedRide(tt *timetable.Timetable, ride *timetable.Ride, class string, reason orderdb.Reason) error {
	trip, day := &tt.Trips[ride.Trip], ride.Run.Date()
	var predicate string
	switch {
	case reason == orderdb.SoldOut:
		predicate = "has too few " + class + " seats left for this ride"
	case reason == orderdb.WaitlistClosed:
		predicate = "is sold out, and leaves too soon for the waitlist"
	case reason == orderdb.SoldElsewhere:
		predicate = "is sold by the railway's own system, which seatgrid only follows"
	case reason == orderdb.TrainCancelled:
		predicate = "is cancelled"
	case reason == orderdb.StopSkipped:
		predicate = fmt.Sprintf("will not call at both stop %d and stop %d", ride.From, ride.To)
	case reason == orderdb.Departed:
		predicate = fmt.Sprintf("has left stop %d", ride.From)
	case reason == orderdb.NotOnSale && trip.Withdrawn:
		predicate = fmt.Sprintf("of %s is no longer in the timetable", day)
	case reason == orderdb.NotOnSale:
		opens, _ := tt.SaleOpens(trip, day)
		predicate = fmt.Sprintf("of %s goes on sale at %s", day, tt.Local(ride.FromStation, opens).Format("2006-01-02T15:04:05-07:00"))
	default:
		predicate = "cannot be sold"
	}
	return refused(reason, "train "+trip.Train+" "+predicate)
}
