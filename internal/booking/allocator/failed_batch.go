package allocator

import (
	"context"
	"errors"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

const (
	// seatTrialTime bounds the search for locked seats, which the run's orders wait for.
	seatTrialTime = 300 * time.Millisecond
	// retryLockedAfter is how soon avoided seats are tried again, if an order can have no others.
	retryLockedAfter = 250 * time.Millisecond
)

// lostRace reports whether a batch failed only because another writer came first, which is no fault.
func lostRace(err error) bool {
	return errors.Is(err, orderdb.ErrSeatTaken) || errors.Is(err, orderdb.ErrSeatLocked) || errors.Is(err, orderdb.ErrOrderChanged)
}

// refusedTicket reports whether a batch failed because the database will not have one of its tickets.
func refusedTicket(err error) bool {
	_, refused := errors.AsType[*orderdb.RefusedError](err)
	return refused
}

// learnFromFailure finds out what the next attempt at a batch's runs must do differently. It returns an
// error only if there is a fault to report. A batch of several runs needs little: they are tried apart next.
func (a *sourceAllocator) learnFromFailure(ctx context.Context, b *batch, unwritten orderdb.Batch, failure error) error {
	switch {
	case errors.Is(failure, orderdb.ErrOrderChanged):
		return a.rereadStatuses(ctx, b)
	case errors.Is(failure, orderdb.ErrSeatLocked) && len(b.runs) == 1:
		return a.avoidLockedSeats(ctx, b.runs[0], unwritten.Decisions)
	case refusedTicket(failure) && b.isolated:
		// An isolated batch has failed before and read its tickets anew, so stale seats are not the cause.
		return a.markRefusedOrder(ctx, unwritten, failure)
	case lostRace(failure), refusedTicket(failure), errors.Is(failure, orderdb.ErrOtherVersion), errors.Is(failure, orderdb.ErrDeposed):
		return nil
	}
	return failure
}

// rereadStatuses finds the orders that were cancelled while they waited in memory, or that an earlier
// batch did write although it seemed to fail.
func (a *sourceAllocator) rereadStatuses(ctx context.Context, b *batch) error {
	var orders []*orderdb.Pending
	for _, run := range b.runs {
		orders = append(orders, run.core.Queued...)
		orders = append(orders, run.core.Waitlisted...)
	}
	return a.store.RereadStatuses(ctx, orders)
}

func (a *sourceAllocator) avoidLockedSeats(ctx context.Context, run *batchedRun, decisions []orderdb.Decision) error {
	trial := run.core.SeatTrial(decisions)
	if trial.Suspects == 0 {
		return nil
	}
	locked, err := a.store.TrySeats(ctx, trial, seatTrialTime)
	run.queue.stock.AvoidSeats(trial, locked)
	run.queue.seatsTriedAt = time.Now()
	return err
}

// markRefusedOrder finds the first order whose tickets the database refuses, by rehearsing ever narrower
// fronts of the batch. The next batch rejects that order, and gives its seats to others.
func (a *sourceAllocator) markRefusedOrder(ctx context.Context, batch orderdb.Batch, failure error) error {
	decisions := batch.Decisions
	accepted, refused := 0, len(decisions) // the longest front known to pass, and the shortest known to fail
	for refused-accepted > 1 {
		middle := (accepted + refused) / 2
		batch.Decisions = decisions[:middle]
		switch err := a.store.Rehearse(ctx, batch); {
		case err == nil:
			accepted = middle
		case refusedTicket(err):
			refused, failure = middle, err
		default:
			return err
		}
	}
	refusal, ok := errors.AsType[*orderdb.RefusedError](failure)
	if !ok || refused == 0 || decisions[refused-1].Status != orderdb.Held {
		return failure // rejecting an order would not help
	}
	order := decisions[refused-1].Order
	order.Refusal = refusal.Message
	a.config.Log.Warn("the database refuses an order's tickets", "order", order.ID, "error", failure)
	return nil
}
