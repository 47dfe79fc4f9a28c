package booking

import (
	"context"
	"errors"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// settle takes a head as far as its parts allow, and its parts after it. Each step is conditional
// and only moves forward, so any number of offices may settle one order at once, or after a crash:
//
//	head appended → parts appended → each part held or rejected, in its own run's turn
//	→ head held (paid, in a change) or rejected → head paid, cancelled or expired → parts follow
//
// Rows that this sequence cannot explain are the work of a failover. See repair.go.
func (o *Service) settle(ctx context.Context, id orderdb.OrderID) error {
	head, err := o.read(ctx, id)
	if errors.Is(err, ErrNoOrder) {
		head, err = o.restoreHead(ctx, id)
	}
	if err != nil {
		return err
	}
	if head.Status == orderdb.OrderQueued {
		status, why, err := o.verdict(ctx, head)
		switch {
		case status == orderdb.OrderQueued:
			return err
		case why == orderdb.Failover:
			err = o.repair(ctx, head, status)
		default:
			err = o.move(ctx, id, status, why)
		}
		if err != nil {
			return err
		}
		if head, err = o.read(ctx, id); err != nil {
			return err
		}
	}
	_, err = o.follow(ctx, head)
	return err
}

// verdict returns the status that a queued head's parts give it.
func (o *Service) verdict(ctx context.Context, head *orderdb.Order) (status orderdb.OrderStatus, why orderdb.Reason, err error) {
	if status = orderdb.OrderHeld; head.Replaces != nil {
		status = orderdb.OrderPaid
	}
	for leg := range head.Legs {
		part, failure := o.readOrAppendPart(ctx, head, leg)
		if failure != nil {
			status, err = orderdb.OrderQueued, failure
			continue
		}
		if repaired, damaged := repairedStatus(head, []*orderdb.Order{part}); damaged {
			return repaired, orderdb.Failover, nil
		}
		switch part.Status {
		case orderdb.OrderRejected:
			return orderdb.OrderRejected, part.Reason, nil
		case orderdb.OrderHeld:
			if why := spoiled(part.Tickets, head.Documents.Len()); why != "" {
				return orderdb.OrderRejected, why, nil
			}
		default:
			status = orderdb.OrderQueued
		}
	}
	return status, "", err
}

// readOrAppendPart reads one of a queued head's parts, and first appends it if nobody has.
func (o *Service) readOrAppendPart(ctx context.Context, head *orderdb.Order, leg int) (*orderdb.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	id := partID(&head.Entry, leg)
	if part, err := o.read(ctx, id); !errors.Is(err, ErrNoOrder) {
		return part, err
	}
	if _, err := o.appendPart(ctx, &head.Entry, leg); err != nil {
		return nil, err
	}
	return o.read(ctx, id)
}

// follow brings the parts to the status of a head that has left its queue, and returns the head with
// their tickets. A source that does not answer is an error, but the parts in the others still follow.
func (o *Service) follow(ctx context.Context, head *orderdb.Order) (*orderdb.Order, error) {
	// Each pass but the last moves some row forward, and a row has only a few steps to take.
	for {
		if head.Status == orderdb.OrderQueued {
			return head, nil // only if its source has just gone back in time; the allocator will settle it
		}
		parts, unread := o.readParts(ctx, head)
		var (
			changed bool
			err     error
		)
		if status, damaged := repairedStatus(head, parts); damaged {
			changed, err = true, o.repair(ctx, head, status)
		} else {
			changed, err = o.moveParts(ctx, head, parts)
		}
		if err := errors.Join(unread, err); err != nil {
			return nil, err
		}
		if !changed {
			for _, part := range parts {
				head.Tickets = append(head.Tickets, part.Tickets...)
			}
			if !head.Settled {
				err = orderdb.In(o.sources[head.ID.Source()].DB).MarkSettled(ctx, head.ID, head.Status)
			}
			return head, err
		}
		if head, err = o.read(ctx, head.ID); err != nil {
			return nil, err
		}
	}
}

// partMissing is the status that readParts gives a part that has no row.
const partMissing orderdb.OrderStatus = ""

// readParts returns a head's parts in the order of its legs, but for those that it could not read.
func (o *Service) readParts(ctx context.Context, head *orderdb.Order) (parts []*orderdb.Order, unread error) {
	for leg := range head.Legs {
		query, cancel := context.WithTimeout(ctx, sourcePatience)
		part, err := o.read(query, partID(&head.Entry, leg))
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
func (o *Service) moveParts(ctx context.Context, head *orderdb.Order, parts []*orderdb.Order) (lagged bool, err error) {
	for _, part := range parts {
		var failure error
		switch {
		case part.Status == partMissing:
			query, cancel := context.WithTimeout(ctx, queryTimeout)
			failure = orderdb.In(o.sources[part.ID.Source()].DB).InsertCancelledPart(query, &part.Entry, head.CreatedAt)
			cancel()
		case part.Status == orderdb.OrderQueued, part.Status == orderdb.OrderHeld && head.Status == orderdb.OrderRejected:
			failure = o.move(ctx, part.ID, orderdb.OrderCancelled, "")
		case part.Status == orderdb.OrderHeld && head.Status != orderdb.OrderHeld:
			failure = o.move(ctx, part.ID, head.Status, "")
		default:
			continue
		}
		lagged, err = true, errors.Join(err, failure)
	}
	return lagged, err
}
