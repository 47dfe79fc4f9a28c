package booking

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

const (
	// rebookingsAtOnce is how many passengers who travel alone are rebooked at the same time.
	rebookingsAtOnce = 32
	// rebookingWait is how long one change may wait in the queue of its train.
	rebookingWait = 30 * time.Second
)

// Rebooking asks for a run's passengers to be put on the next trains between their stations.
type Rebooking struct {
	RunTickets
	// Within bounds how much later a new train may leave than the old one, or than now if that is later.
	Within time.Duration
	// Read is like Frontend's, and must be safe for concurrent use. Its views should be consistent, so that
	// each party's train is chosen in view of the parties before it.
	Read func(ctx context.Context, check func(View) error) error
}

// RebookAll changes the chosen tickets of a run to the next trains that have seats in their class, at the fare
// that was paid. Each ticket is changed by an order of its own, as in Change. So an interruption loses
// none, and a second call, even at the same time, cannot give a passenger two.
func (s *Service) RebookAll(ctx context.Context, rebooking Rebooking) ([]Outcome, error) {
	passengers, done, err := s.chooseTickets(ctx, rebooking.RunTickets)
	if err != nil {
		return nil, err
	}
	parties, alone := groupParties(passengers)
	// Parties go first and one at a time, so that none takes the seats that another has just counted.
	for _, party := range parties {
		if err := s.rebookParty(ctx, &rebooking, party, done); err != nil {
			return nil, err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(rebookingsAtOnce)
	for _, party := range alone {
		group.Go(func() error { return s.rebookParty(ctx, &rebooking, party, done) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return done.sorted(), nil
}

// groupParties puts together the tickets of each order, oldest first, and sets apart the parties of one.
func groupParties(passengers []orderdb.Passenger) (parties, alone [][]orderdb.Passenger) {
	byParty := map[rail.TicketID][]orderdb.Passenger{}
	for _, p := range passengers {
		byParty[p.Party] = append(byParty[p.Party], p)
	}
	for _, id := range slices.Sorted(maps.Keys(byParty)) {
		if party := byParty[id]; len(party) > 1 {
			parties = append(parties, party)
		} else {
			alone = append(alone, party)
		}
	}
	return parties, alone
}

// rebookParty tries the trains in order of departure. It never splits a party over trains by choice: if no
// train has seats for all, they keep their tickets.
func (s *Service) rebookParty(ctx context.Context, rebooking *Rebooking, party []orderdb.Passenger, done *outcomes) error {
	var trains []LegRequest
	if err := rebooking.Read(ctx, func(view View) error {
		trains = nextTrains(view, party[0].Ticket(rebooking.Run), party[0].Class, rebooking.Within)
		return nil
	}); err != nil {
		return err
	}
	for _, leg := range trains {
		forAll := &OrderRequest{Legs: []LegRequest{leg}, Passengers: make([]Passenger, len(party))}
		legs, err := rebooking.placeIfOnSale(ctx, forAll)
		if err != nil {
			return err
		}
		if legs == nil {
			continue
		}
		if party, err = s.rebookOn(ctx, leg, legs, party, done); err != nil || len(party) == 0 {
			return err
		}
	}
	for _, p := range party {
		done.add(Outcome{Ticket: p.ID, Reason: reasonNoTrain})
	}
	return nil
}

// nextTrains lists the other rides between a ticket's stations that leave no earlier than it was to, in order.
func nextTrains(view View, ticket rail.Ticket, class string, within time.Duration) (legs []LegRequest) {
	tt := view.Timetable()
	old, known := tt.Ticketed(ticket)
	if !known {
		return nil
	}
	earliest := max(old.Departs, view.Now())
	latest := earliest.Add(within)
	from, to := stationOf(tt, old.FromStation), stationOf(tt, old.ToStation)
	if from == nil || to == nil {
		return nil
	}
	var rides []timetable.Ride
	for day := tt.Today(old.FromStation, earliest); day <= tt.Today(old.FromStation, latest); day++ {
		rides = tt.Rides(rides, from, to, day)
	}
	for _, ride := range rides {
		if ride.Run != ticket.Run && earliest <= ride.Departs && ride.Departs <= latest {
			legs = append(legs, LegRequest{TripID: tt.Trips[ride.Trip].ID, ServiceDate: ride.Run.Date().String(), From: ride.From, To: ride.To, Class: class})
		}
	}
	return legs
}

// stationOf returns the station with all its platforms, because the next train may use another.
func stationOf(tt *timetable.Timetable, stop timetable.StationIndex) *timetable.Place {
	return cmp.Or(tt.Places.At(stop, places.ParentLevel), tt.Places.At(stop, places.StopLevel))
}

// placeIfOnSale returns a request's legs, or none if the precheck refuses it for any reason.
func (r *Rebooking) placeIfOnSale(ctx context.Context, request *OrderRequest) (legs []orderdb.Leg, err error) {
	err = r.Read(ctx, func(view View) (refusal error) {
		legs, refusal = precheck(ctx, view, request, 0)
		if errors.Is(refusal, grid.ErrOutdated) {
			return refusal
		}
		if refusal != nil {
			legs = nil
		}
		return ctx.Err()
	})
	return legs, err
}

// rebookOn changes a party's tickets to one ride, and returns the passengers whom that train has refused.
// legs is that ride as the precheck has placed it.
func (s *Service) rebookOn(
	ctx context.Context, leg LegRequest, legs []orderdb.Leg, party []orderdb.Passenger, done *outcomes,
) (refused []orderdb.Passenger, err error) {
	// All join the queue before any is awaited, so that they get neighbouring seats.
	orders := make([]*orderdb.Order, len(party))
	for i, p := range party {
		if orders[i], err = s.queueRebooking(ctx, leg, legs, p.ID); err != nil {
			return nil, err
		}
	}
	for i, order := range orders {
		if order.Status == orderdb.Queued {
			if order, err = s.Await(ctx, order.ID, rebookingWait); err != nil {
				return nil, err
			}
		}
		switch {
		case order.Status == orderdb.Paid && len(order.Tickets) > 0:
			done.add(Outcome{Ticket: party[i].ID, Replacement: &order.Tickets[0]})
		case order.Status == orderdb.Queued:
			done.add(Outcome{Ticket: party[i].ID, Reason: reasonStillQueued})
		case order.Status == orderdb.Paid, order.Reason == orderdb.TicketGone:
			done.add(Outcome{Ticket: party[i].ID, Reason: cmp.Or(order.Reason, orderdb.TicketGone)})
		default:
			refused = append(refused, party[i])
		}
	}
	return refused, nil
}

// queueRebooking queues the change of one ticket. If the ticket has just ended, it returns a rejected order
// that is not stored.
func (s *Service) queueRebooking(ctx context.Context, leg LegRequest, legs []orderdb.Leg, id rail.TicketID) (*orderdb.Order, error) {
	old, err := s.findTicket(ctx, id)
	gone := errors.Is(err, ErrNoTicket) || err == nil && checkReturnable(old) != nil
	if gone {
		return &orderdb.Order{Status: orderdb.Rejected, Reason: orderdb.TicketGone}, nil
	}
	if err != nil {
		return nil, err
	}
	request := replacementFor(old, leg, "")
	documents, err := request.hashDocuments(&s.documentKey)
	if err != nil {
		return nil, err
	}
	entry := newEntry(randomID().In(old.Source), request, legs, documents, old)
	entry.KeptFare = &orderdb.KeptFare{Hundredths: old.Hundredths}
	return s.Place(ctx, entry)
}
