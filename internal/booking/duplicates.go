package booking

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
)

// IDFor returns the id of a request's order, without its source, which is known only after the precheck.
// The same caller and idempotency key always give the same id, so the primary key of seatgrid.orders
// stops a retry from making a second order. With no key the id is random.
func IDFor(caller state.KeyHash, idempotencyKey string) (id orderdb.ID) {
	if idempotencyKey == "" {
		return randomID()
	}
	text := make([]byte, 0, 96)
	text = append(text, caller[:]...)
	text = append(text, idempotencyKey...)
	sum := sha256.Sum256(text)
	copy(id[1:len(id)-1], sum[:]) // the first and last bytes have meanings of their own
	return id
}

func randomID() (id orderdb.ID) {
	rand.Read(id[1 : len(id)-1])
	return id
}

// findDuplicate returns the order that an id from IDFor already has, or nil. It asks Postgres only if
// there probably is one.
func (s *Service) findDuplicate(ctx context.Context, id orderdb.ID) (*orderdb.Order, error) {
	return s.findInSources(ctx, id, func(number rail.Source) bool { return s.recent.mayHave(id.In(number)) })
}

// recheckDuplicate is a second look before a refusal. The first attempt may have been appended since
// findDuplicate, and a node that has just started may not yet know the recent orders of the home source.
func (s *Service) recheckDuplicate(ctx context.Context, id orderdb.ID, home rail.Source) (*orderdb.Order, error) {
	return s.findInSources(ctx, id, func(number rail.Source) bool {
		starting := number == home && !s.sources[number].recentLoaded.Load()
		return starting || s.recent.mayHave(id.In(number))
	})
}

// findInSources looks for an order in the sources that are worth asking. If none has it and one of them
// failed, it returns that failure.
func (s *Service) findInSources(ctx context.Context, id orderdb.ID, worthAsking func(rail.Source) bool) (*orderdb.Order, error) {
	var failure error
	for number := range rail.Source(len(s.sources)) {
		if !worthAsking(number) {
			continue
		}
		order, err := s.Order(ctx, id.In(number))
		if err == nil {
			return order, nil
		}
		if !errors.Is(err, ErrNoOrder) {
			failure = err
		}
	}
	return nil, failure
}
