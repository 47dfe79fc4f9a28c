package booking

import (
	"context"
	"errors"
	"sync"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// Place appends an order to its queue durably, with none of the checks of Submit. If the id is taken by
// the same request, it returns the order that has it.
func (s *Service) Place(ctx context.Context, entry *orderdb.Entry) (*orderdb.Order, error) {
	appended, err := s.sources[entry.ID.Source()].appends.Call(ctx, entry)
	if err != nil {
		return nil, err
	}
	if appended.Repeat {
		return s.repeatedOrder(ctx, entry)
	}
	if appended.Place == 0 {
		return nil, ErrQueueFull
	}
	order := &orderdb.Order{Entry: *entry, Status: orderdb.Queued, Place: appended.Place, CreatedAt: appended.At}
	if entry.IsHead() {
		s.appendParts(ctx, order)
	}
	return order, nil
}

// repeatedOrder returns the order that already has an entry's id.
func (s *Service) repeatedOrder(ctx context.Context, entry *orderdb.Entry) (*orderdb.Order, error) {
	order, err := s.Order(ctx, entry.ID)
	switch {
	case errors.Is(err, ErrNoOrder):
		return nil, ErrQueueFull // the id came twice in one group, and the queue had no room for the first
	case err != nil:
		return nil, err
	case order.Fingerprint != entry.Fingerprint:
		return nil, ErrKeyReused
	}
	return order, nil
}

// appendParts queues a new head's parts, and gives the head the place of the first. It ignores failures:
// the head is durable, and settling it appends any part that is missing.
func (s *Service) appendParts(ctx context.Context, head *orderdb.Order) {
	ctx, cancel := context.WithTimeout(ctx, orderdb.OtherSourceTimeout)
	defer cancel()
	var appends sync.WaitGroup
	for leg := range head.Legs {
		appends.Go(func() {
			place, err := s.appendPart(ctx, &head.Entry, leg)
			if err == nil && leg == 0 {
				head.Place = max(place, 1)
			}
		})
	}
	appends.Wait()
}

func (s *Service) appendPart(ctx context.Context, head *orderdb.Entry, leg int) (place int, err error) {
	part := partEntry(head, leg)
	appended, err := s.sources[part.ID.Source()].appends.Call(ctx, &part)
	return appended.Place, err
}

// partEntry returns a copy of the head with only one of its legs.
func partEntry(head *orderdb.Entry, leg int) orderdb.Entry {
	part := *head
	part.ID = partID(head, leg)
	part.Legs = head.Legs[leg : leg+1]
	return part
}

func partID(head *orderdb.Entry, leg int) orderdb.ID {
	return head.ID.Part(leg, head.Legs[leg].Source)
}

// appendGroup appends the entries of concurrent callers in one commit.
func (s *Service) appendGroup(ctx context.Context, store orderdb.Store, entries []*orderdb.Entry) ([]orderdb.Appended, error) {
	s.announceComing(ctx, entries)
	results, err := store.AppendOrders(ctx, entries, s.settings.Load().QueueLimit)
	s.announceAppended(store.Source()) // even after an error, which may have come after the commit
	accepted := 0
	for i, result := range results {
		if result.Place > 0 && !entries[i].ID.IsPart() {
			accepted++
		}
	}
	s.metrics.accepted.Add(float64(accepted))
	return results, err
}
