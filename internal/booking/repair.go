package booking

import (
	"context"
	"errors"
	"slices"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Promoting a standby that was behind, or restoring a backup, takes one source back in time. An
// order's head or part in that source is then missing, or at an earlier step than its other rows
// allow. Such an order ends in one of two ways, both with the reason orderdb.Failover:
//
//   - If any row says that it was paid, it is paid, with the tickets that it still has.
//   - Otherwise it is cancelled, and its seats go back.

// repairedStatus reports whether some of a head's parts prove a loss that is not yet recorded, and
// the status that the head must then take.
//
// The head must have been read first. Parts that are ahead of it may then only mean that it has
// moved on since, and in that case repair does nothing.
func repairedStatus(head *orderdb.Order, parts []*orderdb.Order) (status orderdb.Status, damaged bool) {
	anyIs := func(statuses ...orderdb.Status) bool {
		return slices.ContainsFunc(parts, func(part *orderdb.Order) bool { return slices.Contains(statuses, part.Status) })
	}
	anyEnded := anyIs(orderdb.Cancelled, orderdb.Expired)
	anySeatless := anyEnded || anyIs(partMissing, orderdb.Queued, orderdb.Rejected)
	switch {
	case head.Status == orderdb.Paid:
		// A part that is held again may have been given other seats than those that were paid for.
		heldAgain := head.Settled && anyIs(orderdb.Held)
		return orderdb.Paid, head.Reason != orderdb.Failover && (anySeatless || heldAgain)
	case anyIs(orderdb.Paid):
		return orderdb.Paid, true
	case head.Status == orderdb.Held:
		return orderdb.Cancelled, anySeatless
	case head.Status == orderdb.Queued:
		return orderdb.Cancelled, anyEnded
	}
	return head.Status, false
}

func (s *Service) repair(ctx context.Context, head *orderdb.Order, status orderdb.Status) error {
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	repaired, err := s.sources[head.ID.Source()].store.RepairOrder(ctx, head, status, s.terms())
	if repaired {
		s.reportDamage(head.ID, status)
	}
	return err
}

func (s *Service) reportDamage(id orderdb.ID, status orderdb.Status) {
	s.metrics.damaged.WithLabelValues(string(status)).Inc()
	s.log.Warn("a database has lost part of an order", "order", id, "status", status)
	s.announceDecided(id)
}

// restoreHead writes a lost head anew from its surviving parts, and reads it. If there are none, it
// returns ErrNoOrder.
func (s *Service) restoreHead(ctx context.Context, id orderdb.ID) (*orderdb.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	survivors, err := s.findParts(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(survivors) == 0 {
		return nil, ErrNoOrder
	}
	head := headOf(id, survivors)
	restored, err := s.sources[id.Source()].store.RestoreHead(ctx, head, s.terms())
	if err != nil {
		return nil, err
	}
	if restored {
		s.reportDamage(id, head.Status)
	}
	return s.read(ctx, id)
}

// findParts looks in every source for the parts of a head whose legs are unknown, and returns them by leg.
func (s *Service) findParts(ctx context.Context, head orderdb.ID) (map[int]*orderdb.Order, error) {
	parts := map[int]*orderdb.Order{}
	for number := range rail.Source(len(s.sources)) {
		for leg := range maxLegs {
			part, err := s.read(ctx, head.Part(leg, number))
			if err == nil {
				parts[leg] = part
			} else if !errors.Is(err, ErrNoOrder) {
				return nil, err
			}
		}
	}
	return parts, nil
}

// headOf makes a head from at least one part. A part repeats all of its head but the other legs.
func headOf(id orderdb.ID, parts map[int]*orderdb.Order) *orderdb.Order {
	head := &orderdb.Order{Status: orderdb.Cancelled}
	legs := make([]orderdb.Leg, maxLegs)
	count := 0
	for leg := range legs {
		part := parts[leg]
		if part == nil {
			legs[leg] = orderdb.Leg{Source: id.Source()} // lost along with the head, so it has no run
			continue
		}
		head.Entry = part.Entry
		head.CreatedAt = part.CreatedAt
		legs[leg] = part.Legs[0]
		count = leg + 1
		if part.Status == orderdb.Paid {
			head.Status = orderdb.Paid
		}
	}
	if head.Replaces == nil {
		count = max(count, 2) // or it would not be a head
	}
	head.ID = id
	head.Legs = legs[:count]
	return head
}

// readOrRestore reads the order with an id that a caller gave, and restores it if it is a lost head. Most
// unknown ids are just wrong, so it searches the other sources only while the id's own source has yet to
// be checked for losses.
func (s *Service) readOrRestore(ctx context.Context, id orderdb.ID) (*orderdb.Order, error) {
	order, err := s.read(ctx, id)
	if !errors.Is(err, ErrNoOrder) || len(s.sources) == 1 || !s.hasSource(id.Source()) {
		return order, err
	}
	query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	check, err := s.sources[id.Source()].store.LossCheck(query)
	if err != nil {
		return nil, err
	}
	if check.Due {
		return s.restoreHead(ctx, id)
	}
	return s.read(ctx, id) // the check may have restored it just now
}
