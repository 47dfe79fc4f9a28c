package client

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"
)

// defaultMaxStaleness is what a node takes when a read names none.
const defaultMaxStaleness = 15 * time.Second

// Freshness asks more of a read than the client's own writes, which it always reflects.
type Freshness struct {
	// Consistent waits for everything committed before the call.
	Consistent bool
	// After waits for a position.
	After Position
	// MaxStaleness refuses older data. The default is 15 s.
	MaxStaleness time.Duration
}

// ownWrites remembers how far the grid must have come for a read to show the client's writes.
type ownWrites struct {
	mu sync.Mutex
	// latest has the latest write in each source, by the source's number. Keeping only that one bounds
	// the length of a read's `after` parameter.
	latest map[uint64]sourceWrite
	// lastWithoutPosition is when a write was last answered with no position that the client can read.
	lastWithoutPosition time.Time
}

// sourceWrite is the position of a write in one source. A Position joins these with dots, and spells
// each as source-time-lsn in hexadecimal.
type sourceWrite struct {
	time, lsn uint64
	token     string
	// answered is when the client had the reply, by the client's clock.
	answered time.Time
}

func (w sourceWrite) after(other sourceWrite) bool {
	if w.time != other.time {
		return w.time > other.time
	}
	return w.lsn > other.lsn
}

// record notes the position in a write's reply, which may be empty.
func (w *ownWrites) record(position Position) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.latest == nil {
		w.latest = map[uint64]sourceWrite{}
	}
	for token := range strings.SplitSeq(string(position), ".") {
		var source uint64
		write := sourceWrite{token: token, answered: time.Now()}
		if _, err := fmt.Sscanf(token, "%x-%x-%x", &source, &write.time, &write.lsn); err != nil {
			w.lastWithoutPosition = write.answered
			continue
		}
		if write.after(w.latest[source]) {
			w.latest[source] = write
		}
	}
}

// addTo adds the parameters that make a read show the client's writes and be as fresh as f asks.
// It returns query.
func (w *ownWrites) addTo(query url.Values, f Freshness) url.Values {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A node refuses to answer from data older than maxStaleness, so an older write is in every answer.
	// No longer asking for it also frees the client from a position that a restored database will never reach.
	maxStaleness := cmp.Or(f.MaxStaleness, defaultMaxStaleness)
	var after []string
	for _, write := range w.latest {
		if time.Since(write.answered) < maxStaleness {
			after = append(after, write.token)
		}
	}
	if f.After != "" {
		after = append(after, string(f.After))
	}
	if after != nil {
		query.Set("after", strings.Join(after, "."))
	}
	// After a write with no position, every read is consistent until that write is old enough. One such
	// read would not do, because it may not touch the source that was written.
	if f.Consistent || time.Since(w.lastWithoutPosition) < maxStaleness {
		query.Set("consistent", "true")
	}
	if f.MaxStaleness != 0 {
		query.Set("max_staleness", f.MaxStaleness.String())
	}
	return query
}

// parameters is addTo for a call that has no other parameters.
func (w *ownWrites) parameters(f Freshness) url.Values { return w.addTo(url.Values{}, f) }
