package limit

import (
	"container/list"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// A budget is a tenth of the process's memory limit, within these bounds.
	minBudget, maxBudget = 32 << 20, 128 << 20
	// transferGrace is how long a caller may take to send or read before a full budget cuts it off.
	transferGrace = time.Second
)

func budgetSize() int64 {
	return min(max(debug.SetMemoryLimit(-1)/10, minBudget), maxBudget)
}

// budget bounds the memory that requests hold.
type budget struct {
	size int64

	mu   sync.Mutex
	used int64
	// transfers has the *holding of each request that is waiting for its caller, the oldest first.
	transfers list.List
}

// holding is one request's part of a budget. The budget's lock guards it.
type holding struct {
	bytes int64
	// The rest is set during a transfer.
	transfer *list.Element
	since    time.Time
	cutOff   func()
}

// resize makes a holding that many bytes, and reports whether there was room. If there is none, it
// first cuts off slow callers. A request that is alone always has room.
func (b *budget) resize(h *holding, bytes int64, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for bytes > h.bytes && b.used > h.bytes && b.used-h.bytes+bytes > b.size {
		if !b.cutOffSlowest(now) {
			return false
		}
	}
	b.used += bytes - h.bytes
	h.bytes = bytes
	return true
}

// cutOffSlowest ends the oldest transfer, if it is past its grace. Its bytes count as free at once,
// because its request has nothing left to do but return.
func (b *budget) cutOffSlowest(now time.Time) bool {
	oldest := b.transfers.Front()
	if oldest == nil {
		return false
	}
	h := oldest.Value.(*holding)
	if now.Sub(h.since) < transferGrace {
		return false
	}
	h.cutOff() // under the lock, so that the connection cannot have gone on to another request
	b.transfers.Remove(oldest)
	h.transfer = nil
	b.used -= h.bytes
	h.bytes = 0
	return true
}

func (b *budget) beginTransfer(h *holding, now time.Time, cutOff func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	h.since = now
	h.cutOff = cutOff
	h.transfer = b.transfers.PushBack(h)
}

func (b *budget) endTransfer(h *holding) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if h.transfer != nil {
		b.transfers.Remove(h.transfer)
		h.transfer = nil
	}
}

func (b *budget) inUse() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}
