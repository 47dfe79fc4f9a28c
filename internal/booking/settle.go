package booking

import (
	"context"
	"errors"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// settle brings an order's head and parts into agreement, given the id of any one of them.
func (s *Service) settle(ctx context.Context, id orderdb.ID) error {
	if !id.IsPart() {
		return s.settleHead(ctx, id)
	}
	if err := s.settleHead(ctx, id.Head()); err != nil {
		return err
	}
	head, err := s.read(ctx, id.Head())
	if err != nil {
		return err
	}
	for leg := range head.Legs {
		if partID(&head.Entry, leg) == id {
			return nil
		}
	}
	// The head does not know this part: it was lost in a failover, and then written anew with other legs.
	return s.move(ctx, id, orderdb.Cancelled, "")
}

// settleHead takes a head as far as its parts allow, and then its parts after it. No transaction spans
// sources. Instead each step is conditional and only moves forward, so any number of nodes may settle one
// order at once, or after a crash:
//
//	head appended → parts appended → each part held or rejected, in its own run's turn
//	→ head held (paid, in a change) or rejected → head paid, cancelled or expired → parts follow
//
// Rows that this sequence cannot explain are the work of a failover. See repair.go.
func (s *Service) settleHead(ctx context.Context, id orderdb.ID) error {
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	head, err := s.read(ctx, id)
	if errors.Is(err, ErrNoOrder) {
		head, err = s.restoreHead(ctx, id)
	}
	if err != nil {
		return err
	}
	if head.Status == orderdb.Queued {
		status, reason, err := s.statusFromParts(ctx, head)
		switch {
		case status == orderdb.Queued:
			return err
		case reason == orderdb.Failover:
			err = s.repair(ctx, head, status)
		default:
			err = s.move(ctx, id, status, reason)
		}
		if err != nil {
			return err
		}
		if head, err = s.read(ctx, id); err != nil {
			return err
		}
	}
	_, err = s.alignParts(ctx, head)
	return err
}

// statusFromParts returns the status that a queued head's parts give it. One rejected part rejects the
// order. Otherwise it stays queued until all parts are held, and also while one of them cannot be read.
func (s *Service) statusFromParts(ctx context.Context, head *orderdb.Order) (status orderdb.Status, reason orderdb.Reason, err error) {
	status = orderdb.Held
	if head.Replaces != nil {
		status = orderdb.Paid // a change needs no payment
	}
	for leg := range head.Legs {
		part, failure := s.readOrAppendPart(ctx, head, leg)
		if failure != nil {
			status, err = orderdb.Queued, failure
			continue
		}
		if repaired, damaged := repairedStatus(head, []*orderdb.Order{part}); damaged {
			return repaired, orderdb.Failover, nil
		}
		switch part.Status {
		case orderdb.Rejected:
			return orderdb.Rejected, part.Reason, nil
		case orderdb.Held:
			if reason := whyUnusable(part.Tickets, head.Documents.Len()); reason != "" {
				return orderdb.Rejected, reason, nil
			}
		default:
			status = orderdb.Queued
		}
	}
	return status, "", err
}

// readOrAppendPart reads one of a queued head's parts, and first appends it if nobody has.
func (s *Service) readOrAppendPart(ctx context.Context, head *orderdb.Order, leg int) (*orderdb.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, orderdb.OtherSourceTimeout)
	defer cancel()
	id := partID(&head.Entry, leg)
	if part, err := s.read(ctx, id); !errors.Is(err, ErrNoOrder) {
		return part, err
	}
	if _, err := s.appendPart(ctx, &head.Entry, leg); err != nil {
		return nil, err
	}
	return s.read(ctx, id)
}

// alignParts brings the parts to the status of a head that has left its queue, and returns the head with
// their tickets. A source that does not answer is an error, but the parts in the others still follow.
func (s *Service) alignParts(ctx context.Context, head *orderdb.Order) (*orderdb.Order, error) {
	// Each pass but the last moves some row forward, and a row has only a few steps to take.
	for {
		if head.Status == orderdb.Queued {
			return head, nil // only if its source has just gone back in time; the allocator will settle it
		}
		parts, unread := s.readParts(ctx, head)
		var (
			changed bool
			err     error
		)
		if status, damaged := repairedStatus(head, parts); damaged {
			changed = true
			err = s.repair(ctx, head, status)
		} else {
			changed, err = s.moveParts(ctx, head, parts)
		}
		if err := errors.Join(unread, err); err != nil {
			return nil, err
		}
		if !changed {
			for _, part := range parts {
				head.Tickets = append(head.Tickets, part.Tickets...)
			}
			if !head.Settled {
				err = s.sources[head.ID.Source()].store.MarkSettled(ctx, head.ID, head.Status)
			}
			return head, err
		}
		if head, err = s.read(ctx, head.ID); err != nil {
			return nil, err
		}
	}
}

// partMissing is the status that readParts gives a part that has no row.
const partMissing orderdb.Status = ""

// readParts returns a head's parts in the order of its legs, leaving out those that it could not read.
func (s *Service) readParts(ctx context.Context, head *orderdb.Order) (parts []*orderdb.Order, unread error) {
	for leg := range head.Legs {
		query, cancel := context.WithTimeout(ctx, orderdb.OtherSourceTimeout)
		part, err := s.read(query, partID(&head.Entry, leg))
		cancel()
		switch {
		case err == nil:
			parts = append(parts, part)
		case errors.Is(err, ErrNoOrder):
			parts = append(parts, &orderdb.Order{Entry: partEntry(&head.Entry, leg), Status: partMissing})
		default:
			unread = errors.Join(unread, err)
		}
	}
	return parts, unread
}

// moveParts takes each part that lags behind its head one step on, and reports whether there was any.
// Once the head has left its queue, no part may get seats that it does not have.
func (s *Service) moveParts(ctx context.Context, head *orderdb.Order, parts []*orderdb.Order) (lagged bool, err error) {
	for _, part := range parts {
		var failure error
		switch {
		case part.Status == partMissing:
			query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
			failure = s.sources[part.ID.Source()].store.InsertCancelledPart(query, &part.Entry, head.CreatedAt)
			cancel()
		case part.Status == orderdb.Queued, part.Status == orderdb.Held && head.Status == orderdb.Rejected:
			failure = s.move(ctx, part.ID, orderdb.Cancelled, "")
		case part.Status == orderdb.Held && head.Status != orderdb.Held:
			failure = s.move(ctx, part.ID, head.Status, "")
		default:
			continue
		}
		lagged = true
		err = errors.Join(err, failure)
	}
	return lagged, err
}
