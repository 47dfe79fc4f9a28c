package booking

import (
	"context"
	"encoding/binary"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
)

// keyLife is how long every node knows an idempotency key without asking Postgres.
const keyLife = 24 * time.Hour

const (
	// filterWords keeps false positives near 1% at ten million orders a day. Each costs one shared read.
	filterWords = 2 << 20
	// bitsPerOrder is how many bits an order sets. They are all in one word, so one atomic operation does.
	bitsPerOrder = 5
)

// recentOrders is a Bloom filter of the ids of the cluster's recent orders. It lets a node refuse a new
// order for a sold-out train from memory, and yet recognise a retry of the order that took the last seat.
type recentOrders struct {
	// New ids go into current. previous is nil until the second rotation.
	current, previous atomic.Pointer[[filterWords]atomic.Uint64]
}

// rotate forgets the older generation. Called every keyLife, it keeps each id for at least that long.
func (r *recentOrders) rotate() {
	r.previous.Store(r.current.Load())
	r.current.Store(new([filterWords]atomic.Uint64))
}

// filterBits needs no hash function, because the middle of an id is already random.
func filterBits(id orderdb.ID) (word int, mask uint64) {
	// The rotation gives one request's id other bits in each source.
	random := bits.RotateLeft64(binary.LittleEndian.Uint64(id[5:]), 3*int(id.Source()))
	for range bitsPerOrder {
		mask |= 1 << (random % 64)
		random /= 64
	}
	return int(binary.LittleEndian.Uint32(id[1:]) % filterWords), mask
}

// add ignores parts, because no request has a part's id.
func (r *recentOrders) add(id orderdb.ID) {
	if !id.IsPart() {
		word, mask := filterBits(id)
		r.current.Load()[word].Or(mask)
	}
}

func (r *recentOrders) mayHave(id orderdb.ID) bool {
	word, mask := filterBits(id)
	if r.current.Load()[word].Load()&mask == mask {
		return true
	}
	previous := r.previous.Load()
	return previous != nil && previous[word].Load()&mask == mask
}

// followRecentOrders adds a source's orders of the last keyLife to the filter. It then polls for new
// ones until ctx ends, in case their notices are lost.
func (s *Service) followRecentOrders(ctx context.Context, client *sourceClient) {
	var last orderdb.Number
	readMore := func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if last == 0 && !client.recentLoaded.Load() {
			last, err = client.store.LastOrderBefore(ctx, keyLife)
			if err != nil {
				return err
			}
		}
		if err := client.store.EachOrderID(ctx, &last, s.recent.add); err != nil {
			return err
		}
		client.recentLoaded.Store(true)
		return nil
	}
	for alive := true; alive; alive = pace.Sleep(ctx, orderdb.PollEvery) {
		s.failures.Note(ctx, "cannot read recent orders", readMore())
	}
}
