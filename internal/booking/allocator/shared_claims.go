package allocator

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
)

// The allocators of two sources may be on different nodes, so each batch shows its claim to the others
// through its own source:
//
//  1. It commits its claim in its source.
//  2. It reads the claims in every other source, and leaves queued the orders that clash with one.
//  3. It reads its passengers' tickets, as of some moment after step 2.
//  4. It writes its tickets and removes its claim, in one commit. That fails if the claim is gone.
//
// Each of two batches writes before it reads, so at least one of them looks after the other has claimed. It
// then finds either that claim or, in step 3, whatever was sold under it. No clock or lease is relied on.
//
// If each finds the other's claim, both could give way for ever. So the batch of the lower source waits
// a little for the other to end. Waits lead only to higher sources, and so cannot form a circle.

const (
	maxClaimWait = 500 * time.Millisecond
	claimPoll    = 5 * time.Millisecond
)

// shareClaim takes steps 1 and 2, unless the cluster has only one source. Even with an error, a claim
// whose id it returns must be ended.
func (a *sourceAllocator) shareClaim(ctx context.Context, claim *decide.Claim) (orderdb.ClaimID, error) {
	if len(a.config.Stores) == 1 {
		return 0, nil
	}
	published := orderdb.PublishedClaim{ID: 1 + rand.N[orderdb.ClaimID](math.MaxInt64), Rides: claim.Rides()}
	if len(published.Rides) == 0 {
		return 0, nil
	}
	if err := a.store.PublishClaim(ctx, published); err != nil {
		return published.ID, err
	}
	var reads sync.WaitGroup
	for _, other := range a.config.Stores {
		if other.Source() != a.store.Source() {
			reads.Go(func() {
				for _, rival := range a.rivalClaims(ctx, other, claim) {
					claim.GiveWayTo(rival.Rides)
				}
			})
		}
	}
	reads.Wait()
	return published.ID, nil
}

// rivalClaims returns the claims in another source that a claim must give way to. A source that does not
// answer holds up no sale.
func (a *sourceAllocator) rivalClaims(ctx context.Context, other orderdb.Store, claim *decide.Claim) []orderdb.PublishedClaim {
	lag := &a.passengers.sources[other.Source()]
	if lag.isDown() {
		return nil
	}
	query, cancel := context.WithTimeout(ctx, orderdb.OtherSourceTimeout)
	defer cancel()
	rivals, err := other.PublishedClaims(query)
	if err != nil {
		if ctx.Err() == nil && query.Err() != nil { // a source that refuses at once costs nothing to ask again
			lag.markDown()
		}
		return nil
	}
	rivals = slices.DeleteFunc(rivals, func(rival orderdb.PublishedClaim) bool { return !claim.ClashesWith(rival.Rides) })
	if other.Source() < a.store.Source() {
		return rivals
	}
	// Claims that appear during the wait do not matter, because their batches will find this one.
	for waitEnds := time.Now().Add(maxClaimWait); len(rivals) > 0 && time.Now().Before(waitEnds) && pace.Sleep(query, claimPoll); {
		current, err := other.PublishedClaims(query)
		if err != nil {
			break
		}
		rivals = slices.DeleteFunc(rivals, func(rival orderdb.PublishedClaim) bool {
			return !slices.ContainsFunc(current, func(c orderdb.PublishedClaim) bool { return c.ID == rival.ID })
		})
	}
	return rivals
}

// withdrawClaim ends the claim of a batch that has not committed. If that fails, the claim lapses by itself.
func (a *sourceAllocator) withdrawClaim(ctx context.Context, id orderdb.ClaimID) {
	if id != 0 {
		a.config.Failures.Note(ctx, "cannot release passengers", a.store.WithdrawClaim(ctx, id))
	}
}
