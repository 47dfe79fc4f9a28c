package grid

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	pollEvery   = 200 * time.Millisecond
	pollTimeout = 2 * time.Second
	// maxLag is many polls, so that the age of a report is not taken for lag.
	maxLag = 3 * time.Second
)

// Holdings is what a node says of itself.
type Holdings struct {
	// Members is the node's Olric cluster, sorted.
	Members []Address
	Owned   PartitionSet
	// Present and Warm are by source.
	Present, Warm []PartitionSet
	// Oldest is, by source, the position of the copy that is furthest behind.
	Oldest []rail.Position
	// AsOf is, by source, that of the stalest copy, and Unproven the copies that have none yet.
	AsOf     []clock.Instant
	Unproven []PartitionSet
	// At is when the node said this. In a peer's holdings, it and AsOf have been made our own instants.
	At       clock.Instant
	Draining bool
}

// complete reports whether the holdings describe each of so many sources.
func (h *Holdings) complete(sources int) bool {
	return len(h.Present) == sources && len(h.Warm) == sources && len(h.Oldest) == sources &&
		len(h.AsOf) == sources && len(h.Unproven) == sources
}

// translate turns a peer's instants into ours, given when we asked.
func (h *Holdings) translate(asked clock.Instant) {
	for source, asOf := range h.AsOf {
		h.AsOf[source] = clock.Translate(asOf, h.At, asked)
	}
	h.At = asked
}

// keepsUp reports whether the node is about as far along a source as a position. One that was frozen or
// cut off has warm copies too, but they cannot stand in for current ones until it has caught up.
func (h *Holdings) keepsUp(source rail.Source, with rail.Position) bool {
	return h.Oldest[source].Time >= with.Time-maxLag.Microseconds()
}

// peer is another node.
type peer struct {
	address Address
	client  *rpc.Client
	stop    context.CancelFunc
	polled  chan struct{} // closed after the first poll
	// holdings is the latest report, and nil before the first.
	holdings atomic.Pointer[Holdings]
	// reachable follows the polls; suspect is also set by a failed or slow read.
	reachable, suspect atomic.Bool
	// silent tells a frozen or cut-off node from one whose port is closed.
	silent atomic.Bool
	// incompatible is nil unless the last poll found a node that this one cannot work with.
	incompatible atomic.Pointer[rpc.IncompatibleError]
}

// poll keeps the peer's holdings current. Olric says who should hold a partition; only the node
// itself can say that it does.
func (g *Grid) poll(ctx context.Context, p *peer) {
	firstPoll := sync.OnceFunc(func() { close(p.polled) })
	for alive := true; alive; alive = pace.Sleep(ctx, pollEvery) {
		callCtx, cancel := context.WithTimeout(ctx, pollTimeout)
		asked := clock.Now()
		payload, err := p.client.Call(callCtx, rpc.MethodHoldings, nil)
		cancel()
		var holdings Holdings
		if err == nil {
			err = json.Unmarshal(payload, &holdings)
		}
		if err == nil && !holdings.complete(len(g.shelves)) {
			err = &rpc.IncompatibleError{Reason: "follows another number of sources"}
		}
		if err == nil {
			holdings.translate(asked)
			p.holdings.Store(&holdings)
		} else {
			p.client.Disconnect(err)
		}
		incompatible, _ := errors.AsType[*rpc.IncompatibleError](err)
		if before := p.incompatible.Swap(incompatible); before == nil && incompatible != nil {
			g.config.Log.Error("cannot talk to another node", "peer", p.address, "error", incompatible)
		}
		netErr, ok := errors.AsType[net.Error](err)
		p.silent.Store(ok && netErr.Timeout())
		p.reachable.Store(err == nil)
		p.suspect.Store(err != nil)
		g.refreshView()
		firstPoll()
	}
	p.client.Disconnect(rpc.ErrNotConnected)
}

func (g *Grid) serveHoldings(context.Context, []byte) ([]byte, error) {
	return json.Marshal(g.Holdings())
}

// Holdings returns what this node says of itself.
func (g *Grid) Holdings() Holdings {
	placement := g.placement.Load()
	h := Holdings{Members: placement.members, Owned: g.Owned(), Draining: g.draining.Load(), At: clock.Now()}
	for i := range g.shelves {
		var present, unproven PartitionSet
		var asOf clock.Instant
		var oldest rail.Position
		g.shelves[i].View(func(cs *Copies) {
			for p := range cs {
				if !cs[p].Present() {
					continue
				}
				present.Add(Partition(p))
				oldest, asOf = older(oldest, cs[p].Position), earlier(asOf, cs[p].AsOf)
				if cs[p].AsOf == 0 {
					unproven.Add(Partition(p))
				}
			}
			h.AsOf, h.Unproven = append(h.AsOf, asOf), append(h.Unproven, unproven)
			h.Present, h.Warm, h.Oldest = append(h.Present, present), append(h.Warm, cs.Warm()), append(h.Oldest, oldest)
		})
	}
	return h
}
