package grid

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	pollEvery   = 200 * time.Millisecond
	pollTimeout = 2 * time.Second
)

// peer is another node, as the polls of it have found it.
type peer struct {
	address     Address
	client      *rpc.Client
	stopPolling context.CancelFunc
	polled      chan struct{} // closed after the first poll, whatever its outcome

	// holdings is the latest report. It is nil before the first, and stays when the node stops answering.
	holdings atomic.Pointer[Holdings]
	// reachable is set if the last poll succeeded.
	reachable atomic.Bool
	// suspect makes reads prefer other nodes. A failed poll or a failed or slow read sets it, and the
	// next good poll clears it.
	suspect atomic.Bool
	// silent is set if the last poll timed out, as for a frozen or cut-off node. A closed port does not set it.
	silent atomic.Bool
	// stopped is set if the last poll found a closed port.
	stopped atomic.Bool
	// incompatible is nil unless the last poll found a node that this one cannot work with.
	incompatible atomic.Pointer[rpc.IncompatibleError]
}

// Peers returns the latest holdings of each other node that answers.
func (g *Grid) Peers() map[Address]Holdings {
	peers := map[Address]Holdings{}
	for _, p := range g.view.Load().peers {
		if p.reachable.Load() {
			peers[p.address] = *p.holdings.Load()
		}
	}
	return peers
}

// IncompatiblePeers returns the nodes that are running but that this one cannot talk to. Each comes
// with the reason, which completes a sentence about that node.
func (g *Grid) IncompatiblePeers() map[Address]string {
	g.peersMu.Lock()
	defer g.peersMu.Unlock()
	reasons := map[Address]string{}
	for address, p := range g.peers {
		if incompatible := p.incompatible.Load(); incompatible != nil {
			reasons[address] = incompatible.Reason
		}
	}
	return reasons
}

// isSilent reports whether a node let its last poll time out.
func (g *Grid) isSilent(address Address) bool {
	g.peersMu.Lock()
	defer g.peersMu.Unlock()
	p := g.peers[address]
	return p != nil && p.silent.Load()
}

// ensurePeer returns the peer at an address, and starts to poll it if it is new.
func (g *Grid) ensurePeer(address Address) *peer {
	g.peersMu.Lock()
	defer g.peersMu.Unlock()
	if p := g.peers[address]; p != nil {
		return p
	}
	ctx, cancel := context.WithCancel(g.ctx)
	p := &peer{
		address:     address,
		client:      rpc.NewClient(portOf(address, callPort), g.credentials),
		stopPolling: cancel,
		polled:      make(chan struct{}),
	}
	if g.ctx.Err() == nil {
		g.peers[address] = p
		g.tasks.Go(func() { g.keepPolling(ctx, p) })
	}
	return p
}

// refreshPeers polls every node that Olric, Know or a peer names, and forgets any other node once it
// stops answering. Peers' lists matter because a node that is joining or draining is not in Olric.
func (g *Grid) refreshPeers() {
	named := slices.Concat(g.placement.Load().members, *g.announced.Load())
	for _, h := range g.Peers() {
		if !h.Draining {
			named = append(named, h.Members...)
		}
	}
	for _, address := range named {
		if address != g.address {
			g.ensurePeer(address)
		}
	}
	g.peersMu.Lock()
	for address, p := range g.peers {
		if !p.reachable.Load() && !slices.Contains(named, address) {
			p.stopPolling()
			delete(g.peers, address)
		}
	}
	g.peersMu.Unlock()
	g.refreshView()
}

// awaitFirstPolls returns once every peer has been polled.
func (g *Grid) awaitFirstPolls() {
	g.refreshPeers()
	g.peersMu.Lock()
	peers := slices.Collect(maps.Values(g.peers))
	g.peersMu.Unlock()
	for _, p := range peers {
		<-p.polled
	}
}

// keepPolling keeps the peer's holdings current. Olric says who should hold a partition, but only
// the node itself can say that it does.
func (g *Grid) keepPolling(ctx context.Context, p *peer) {
	defer p.client.Disconnect(rpc.ErrNotConnected)
	markPolled := sync.OnceFunc(func() { close(p.polled) })
	for {
		g.poll(ctx, p)
		markPolled()
		if !pace.Sleep(ctx, pollEvery) {
			return
		}
	}
}

func (g *Grid) poll(ctx context.Context, p *peer) {
	holdings, err := g.fetchHoldings(ctx, p)
	if err == nil {
		p.holdings.Store(holdings)
	} else {
		p.client.Disconnect(err) // so that no call goes on waiting for this node
	}

	incompatible, _ := errors.AsType[*rpc.IncompatibleError](err)
	before := p.incompatible.Swap(incompatible)
	if before == nil && incompatible != nil {
		g.config.Log.Error("cannot talk to another node", "peer", p.address, "error", incompatible)
	}
	netErr, isNetErr := errors.AsType[net.Error](err)
	p.silent.Store(isNetErr && netErr.Timeout())
	p.stopped.Store(errors.Is(err, syscall.ECONNREFUSED))
	p.reachable.Store(err == nil)
	p.suspect.Store(err != nil)
	g.refreshView()
}

func (g *Grid) fetchHoldings(ctx context.Context, p *peer) (*Holdings, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	asked := clock.Now()
	reply, err := p.client.Call(ctx, rpc.MethodHoldings, nil)
	if err != nil {
		return nil, err
	}
	var holdings Holdings
	if err := json.Unmarshal(reply, &holdings); err != nil {
		return nil, err
	}
	if !holdings.describes(len(g.sources)) {
		return nil, &rpc.IncompatibleError{Reason: "follows another number of sources"}
	}
	holdings.translate(asked)
	return &holdings, nil
}
