package booking

import (
	"context"
	"encoding/binary"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// KeyLife is how long every office knows an Idempotency-Key without asking Postgres.
const KeyLife = 24 * time.Hour

// filterWords keeps false alarms near 1% at ten million orders a day. Each costs one shared read.
const filterWords = 2 << 20

// seenOrders is a Bloom filter of the cluster's recent orders. It lets an office refuse a new order
// for a sold-out train from memory, yet know a repeat of the order that took the last seat.
type seenOrders struct {
	current, previous atomic.Pointer[[filterWords]atomic.Uint64]
}

func (s *seenOrders) turnOver() {
	s.previous.Store(s.current.Load())
	s.current.Store(new([filterWords]atomic.Uint64))
}

// filterBits relies on the middle of an id being random.
func filterBits(id orderdb.OrderID) (word int, mask uint64) {
	random := bits.RotateLeft64(binary.LittleEndian.Uint64(id[5:]), 3*int(id.Source()))
	for range 5 {
		mask, random = mask|1<<(random%64), random/64
	}
	return int(binary.LittleEndian.Uint32(id[1:]) % filterWords), mask
}

func (s *seenOrders) add(id orderdb.OrderID) {
	if !id.IsPart() {
		word, mask := filterBits(id)
		s.current.Load()[word].Or(mask)
	}
}

func (s *seenOrders) mayHave(id orderdb.OrderID) bool {
	word, mask := filterBits(id)
	if s.current.Load()[word].Load()&mask == mask {
		return true
	}
	previous := s.previous.Load()
	return previous != nil && previous[word].Load()&mask == mask
}

// recall reads the source's recent orders, and then any that the office was not told of.
func (o *Service) recall(ctx context.Context, source *counter) {
	var last orderdb.Number
	for alive := true; alive; alive = pause(ctx, pollEvery) {
		query, cancel := context.WithTimeout(ctx, time.Minute)
		var err error
		if last == 0 && !source.recalled.Load() {
			last, err = orderdb.In(source.DB).LastOrderBefore(query, KeyLife)
		}
		if err == nil {
			err = orderdb.In(source.DB).EachOrderID(query, &last, o.seen.add)
		}
		if cancel(); err == nil {
			source.recalled.Store(true)
		}
		o.complain(ctx, "read recent orders", err)
	}
}
