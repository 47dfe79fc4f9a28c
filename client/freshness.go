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

// Position is a point in the change stream. It can be handed to another client.
type Position string

// Stamp says how fresh an answer is.
type Stamp struct {
	// AsOf is the moment up to which the answer reflects every commit.
	AsOf     time.Time `json:"as_of"`
	Position Position  `json:"position"`
}

// Freshness asks more of a read than the client's own writes, which it always reflects.
type Freshness struct {
	// Consistent waits for everything committed before the call.
	Consistent bool
	// After waits for a position.
	After Position
	// MaxStaleness refuses older data. The default is 15 s.
	MaxStaleness time.Duration
}

// writes remembers how far reads must have come to show the client's writes.
type writes struct {
	mu sync.Mutex
	// latest keeps one part for each source, which bounds the token.
	latest map[uint64]part
	// unplaced is when the last write was answered without a position.
	unplaced time.Time
}

// part is one source's share of a position.
type part struct {
	time, lsn uint64
	text      string
	heard     time.Time
}

func (w *writes) note(position Position) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.latest == nil {
		w.latest = map[uint64]part{}
	}
	for text := range strings.SplitSeq(string(position), ".") {
		var source uint64
		p := part{text: text, heard: time.Now()}
		if _, err := fmt.Sscanf(text, "%x-%x-%x", &source, &p.time, &p.lsn); err != nil {
			w.unplaced = time.Now()
		} else if have := w.latest[source]; cmp.Or(cmp.Compare(p.time, have.time), cmp.Compare(p.lsn, have.lsn)) > 0 {
			w.latest[source] = p
		}
	}
}

// ask adds to a read's parameters what makes it fresh enough.
func (w *writes) ask(query url.Values, f Freshness) url.Values {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A write that is older than any answer may be is in every answer. Asking for it no longer also
	// frees the client from a position that a restored database will never reach.
	recent := func(write time.Time) bool { return time.Since(write) < cmp.Or(f.MaxStaleness, defaultMaxStaleness) }
	var after []string
	for _, p := range w.latest {
		if recent(p.heard) {
			after = append(after, p.text)
		}
	}
	if f.After != "" {
		after = append(after, string(f.After))
	}
	if after != nil {
		query.Set("after", strings.Join(after, "."))
	}
	// One consistent read would not do, as it may not touch the source that was written.
	if f.Consistent || recent(w.unplaced) {
		query.Set("consistent", "true")
	}
	if f.MaxStaleness != 0 {
		query.Set("max_staleness", f.MaxStaleness.String())
	}
	return query
}
