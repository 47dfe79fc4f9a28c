package booking

import (
	"context"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Call is what a request for seats has besides its content.
type Call struct {
	// Caller is the API key. Each has its own idempotency keys.
	Caller state.KeyHash
	// IdempotencyKey, if not empty, makes a retry return the order of the first attempt.
	IdempotencyKey string
	// Wait is how long to wait for the allocator's decision before returning the order as queued.
	Wait     time.Duration
	Frontend Frontend
}

// Frontend is what admission needs from the server that received a call. Its errors reach the caller
// of the Service unchanged.
type Frontend interface {
	// Read calls check with a view that is as fresh as the caller asked for. It calls check again if a
	// newer timetable could change the outcome, and returns the last error.
	Read(ctx context.Context, check func(View) error) error
	// LimitPassengers counts a new order against each passenger's rate limit, or refuses it.
	LimitPassengers(orderdb.Documents) error
}

// Submit admits an order. It returns the order once it is decided, or as queued when call.Wait is over.
// It tidies the request's passengers in place.
func (s *Service) Submit(ctx context.Context, call Call, request *OrderRequest) (*orderdb.Order, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	return s.admitAndWait(ctx, call, request, nil)
}

func (s *Service) admitAndWait(ctx context.Context, call Call, request *OrderRequest, replaces *orderdb.OwnedTicket) (*orderdb.Order, error) {
	order, err := s.admit(ctx, call, request, replaces)
	if err != nil || order.Status != orderdb.Queued || call.Wait == 0 {
		return order, err
	}
	if later, err := s.Await(ctx, order.ID, call.Wait); err == nil {
		return later, nil
	}
	return order, nil // the order is durably queued, whatever has failed since
}

// admit returns the order that an earlier attempt made, or else queues a new one. In a change,
// replaces is the old ticket.
//
// A retry must get its order even if a new request would now be refused: the first attempt may have
// taken the last seat. So admit looks for a duplicate before the precheck, and again before it refuses.
func (s *Service) admit(ctx context.Context, call Call, request *OrderRequest, replaces *orderdb.OwnedTicket) (*orderdb.Order, error) {
	documents, err := request.hashDocuments(&s.documentKey)
	if err != nil {
		return nil, err
	}
	id := IDFor(call.Caller, call.IdempotencyKey)
	mayBeRetry := call.IdempotencyKey != ""
	ifSameRequest := func(duplicate *orderdb.Order) (*orderdb.Order, error) {
		if duplicate.Fingerprint != request.fingerprint(documents, replaces) {
			return nil, ErrKeyReused
		}
		return duplicate, nil
	}
	if mayBeRetry {
		duplicate, err := s.findDuplicate(ctx, id)
		if err != nil {
			return nil, err
		}
		if duplicate != nil {
			return ifSameRequest(duplicate)
		}
	}

	legs, refusal := s.checkNewOrder(ctx, call.Frontend, request, documents, replaces)
	home := homeSource(legs, replaces)
	if refusal == nil {
		return s.Place(ctx, newEntry(id.In(home), request, legs, documents, replaces))
	}

	if mayBeRetry {
		duplicate, err := s.recheckDuplicate(ctx, id, home)
		if err != nil {
			return nil, err
		}
		if duplicate != nil {
			return ifSameRequest(duplicate)
		}
	}
	return nil, refusal
}

// checkNewOrder returns the legs that precheck could place, and why the order is refused if it is. The
// rate limit comes last, so that a refused order costs its passengers nothing.
func (s *Service) checkNewOrder(
	ctx context.Context, frontend Frontend, request *OrderRequest, documents orderdb.Documents, replaces *orderdb.OwnedTicket,
) (legs []orderdb.Leg, err error) {
	if replaces != nil {
		if err := checkReturnable(replaces); err != nil {
			return nil, err
		}
	}
	err = frontend.Read(ctx, func(view View) (err error) {
		legs, err = precheck(ctx, view, request, s.settings.Load().WaitlistCutoff)
		return err
	})
	if err != nil {
		return legs, err
	}
	return legs, frontend.LimitPassengers(documents)
}

// homeSource returns the source that holds an order's own row. A change lives with its old ticket, so
// that one commit ends that ticket and completes the change.
func homeSource(legs []orderdb.Leg, replaces *orderdb.OwnedTicket) rail.Source {
	switch {
	case replaces != nil:
		return replaces.Source
	case len(legs) > 0:
		return legs[0].Source
	}
	return 0
}

func newEntry(id orderdb.ID, request *OrderRequest, legs []orderdb.Leg, documents orderdb.Documents, replaces *orderdb.OwnedTicket) *orderdb.Entry {
	entry := &orderdb.Entry{
		ID:          id,
		Fingerprint: request.fingerprint(documents, replaces),
		Request:     orderdb.Request{Legs: legs, Waitlist: request.Waitlist},
		Documents:   documents,
	}
	if replaces != nil {
		entry.Replaces = &replaces.ID
	}
	anyWish := slices.ContainsFunc(request.Passengers, func(p Passenger) bool { return p.Wish != "" })
	for _, passenger := range request.Passengers {
		document := passenger.Document().Normal()
		entry.Passengers = append(entry.Passengers, document.Type, document.Number, passenger.Name)
		if anyWish {
			entry.Wishes = append(entry.Wishes, passenger.Wish)
		}
	}
	return entry
}
