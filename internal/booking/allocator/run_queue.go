package allocator

import (
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// maxShare is the most queued orders of one run in a batch, so that a hot train cannot crowd out others.
	maxShare = 1000
	// shareFactor divides a run's share after a failed batch, and multiplies it after a good one.
	shareFactor = 4
	// retryAfter is the pause for a run that had to give way to another writer or batch.
	retryAfter = 20 * time.Millisecond
	// stockLife is how long a run's seats may be remembered. Meanwhile a seat that another program frees
	// is passed over, and one that it sells costs a retry.
	stockLife = 5 * time.Second
	// reviewEvery bounds how long a waitlist can miss a freed seat that the change stream did not show.
	reviewEvery = time.Minute
)

// runQueue is one run's pending orders.
type runQueue struct {
	run rail.RunID
	// queued and waitlisted are each in the order of their appends.
	queued, waitlisted []*orderdb.Pending
	// needsReview says that the waitlist may be able to move.
	needsReview bool
	// scheduled is true exactly while the run is in queues.ready or in a batch.
	scheduled bool
	// share is the most queued orders that the next batch takes. It is from 1 to maxShare.
	share int
	// notBefore delays the next batch.
	notBefore time.Time

	// While the run is in a batch, only that batch's goroutine may touch these.
	stock        decide.Stock
	stockReadAt  time.Time
	seatsTriedAt time.Time
}

func (r *runQueue) hasWork() bool { return len(r.queued) > 0 || r.needsReview && len(r.waitlisted) > 0 }

// isolated reports whether the run has not yet recovered from a failed batch. Until it has, it gets
// batches of its own, so that whatever is wrong with it fails no other run.
func (r *runQueue) isolated() bool { return r.share < maxShare }

func (r *runQueue) stockIsRecent() bool { return time.Since(r.stockReadAt) < stockLife }

func (r *runQueue) forgetStock() { r.stockReadAt = time.Time{} }

// removeDecided goes by the statuses that a batch has set. taken is the front of the queue that it took.
func (r *runQueue) removeDecided(taken []*orderdb.Pending) {
	hadWaitlist := len(r.waitlisted) > 0
	var stillQueued []*orderdb.Pending
	for _, order := range taken {
		switch order.Status {
		case orderdb.Queued:
			stillQueued = append(stillQueued, order)
		case orderdb.Waitlisted:
			r.waitlisted = append(r.waitlisted, order)
			if !hadWaitlist {
				r.needsReview = true // changes to a run without a waitlist are ignored, so a freed seat may have been missed
			}
		}
	}
	// Moving the survivors up against the rest of the queue avoids copying all of a long one.
	r.queued = r.queued[len(taken)-len(stillQueued):]
	copy(r.queued, stillQueued)
	r.waitlisted = slices.DeleteFunc(r.waitlisted, func(order *orderdb.Pending) bool { return order.Status != orderdb.Waitlisted })
}

// planNextBatch sets the size and time of the run's next batch from how its last one ended.
func (r *runQueue) planNextBatch(last *decide.RunBatch, err error) {
	var pause time.Duration
	switch {
	case errors.Is(err, orderdb.ErrOtherVersion) || errors.Is(err, errNoGrid):
		pause = 5 * retryAfter // the run is not at fault, so it keeps its share
	case err != nil:
		r.share = max(len(last.Queued)/shareFactor, 1)
		pause = orderdb.PollEvery
		if lostRace(err) || refusedTicket(err) {
			pause = retryAfter
		}
	case last.AwaitsLocks():
		r.share = maxShare // so that the orders behind those that wait get their turn
		pause = retryAfter
		if time.Since(r.seatsTriedAt) > retryLockedAfter {
			r.stock.ForgetAvoided()
		}
	case last.Blocked():
		pause = retryAfter
	default:
		r.share = min(r.share*shareFactor, maxShare)
		return
	}
	r.needsReview = true
	r.notBefore = time.Now().Add(pause)
}
