package booking

import (
	"context"
	"errors"

	"github.com/seatgrid/seatgrid/store"
)

// settle takes a head as far as its parts allow, and its parts after it. Each step is conditional
// and only moves forward, so any number of offices may settle one order at once, or after a crash:
//
//	head appended → parts appended → each part held or rejected, in its own run's turn
//	→ head held (paid, in a change) or rejected → head paid, cancelled or expired → parts follow
func (o *Office) settle(ctx context.Context, id store.OrderID) error {
	head, err := o.read(ctx, id)
	if err == nil && head.Status == store.OrderQueued {
		var status store.OrderStatus
		var why store.Reason
		if status, why, err = o.verdict(ctx, head); status == store.OrderQueued {
			return err
		}
		if err = o.move(ctx, id, status, why); err == nil {
			head, err = o.read(ctx, id)
		}
	}
	if err != nil || head.Settled {
		return err
	}
	return o.follow(ctx, head)
}

// verdict returns the status that a queued head's parts give it.
func (o *Office) verdict(ctx context.Context, head *store.Order) (status store.OrderStatus, why store.Reason, err error) {
	if status = store.OrderHeld; head.Replaces != nil {
		status = store.OrderPaid
	}
	for leg := range head.Legs {
		switch part, failure := o.part(ctx, head, leg); {
		case failure != nil:
			status, err = store.OrderQueued, failure
		case part.Status == store.OrderRejected:
			return store.OrderRejected, part.Reason, nil
		case part.Status != store.OrderHeld:
			status = store.OrderQueued
		default:
			if why := spoiled(part.Tickets, head.Documents.Len()); why != "" {
				return store.OrderRejected, why, nil
			}
		}
	}
	return status, "", err
}

// part reads one of a head's parts, and first appends it if nobody has.
func (o *Office) part(ctx context.Context, head *store.Order, leg int) (*store.Order, error) {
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

// follow brings the parts to the status of a head that has left its queue. A missing part is
// appended before it is cancelled, so that a late append finds it ended.
func (o *Office) follow(ctx context.Context, head *store.Order) (err error) {
	status := head.Status
	if status == store.OrderRejected {
		status = store.OrderCancelled
	}
	for leg := range head.Legs {
		part, failure := o.part(ctx, head, leg)
		if failure == nil && part.Status != status && status != store.OrderHeld {
			failure = o.move(ctx, part.ID, status, "")
		}
		err = errors.Join(err, failure)
	}
	if err != nil {
		return err
	}
	return o.sources[head.ID.Source()].MarkSettled(ctx, head.ID, head.Status)
}
