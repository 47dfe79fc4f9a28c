package grid

import (
	"context"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// peerSet is a set of indexes into view.peers.
type peerSet uint64

// view says which peers hold what. It is immutable.
type view struct {
	peers   []*peer
	holders [][Partitions]peerSet // by source
}

func (v *view) trusted() (set peerSet) {
	for i, p := range v.peers {
		if !p.suspect.Load() {
			set |= 1 << i
		}
	}
	return set
}

// holderAddresses returns the reachable holders that are furthest along, shuffled to spread the work
// of a transfer. An old copy would hold back all the others of the node that loads it.
func (v *view) holderAddresses(source rail.Source, p Partition) (addresses []Address) {
	if int(source) >= len(v.holders) {
		return nil
	}
	var (
		holders []*peer
		newest  rail.Position
	)
	for set := v.holders[source][p]; set != 0; set &= set - 1 {
		if peer := v.peers[bits.TrailingZeros64(uint64(set))]; peer.reachable.Load() {
			holders, newest = append(holders, peer), newest.Later(peer.holdings.Load().Oldest[source])
		}
	}
	for _, peer := range holders {
		if peer.holdings.Load().keepsUp(source, newest) {
			addresses = append(addresses, peer.address)
		}
	}
	rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	return addresses
}

func (g *Grid) refreshView() {
	g.mu.Lock()
	defer g.mu.Unlock()
	v := &view{holders: make([][Partitions]peerSet, len(g.shelves))}
	for _, address := range slices.Sorted(maps.Keys(g.peers)) {
		p := g.peers[address]
		holdings := p.holdings.Load()
		if holdings == nil || len(v.peers) == MaxNodes {
			continue
		}
		for source, present := range holdings.Present {
			for partition := range present.All() {
				v.holders[source][partition] |= 1 << len(v.peers)
			}
		}
		v.peers = append(v.peers, p)
	}
	g.view.Store(v)
}

// meetPeers polls every node that Olric, Know or a peer names, and forgets the others once they stop
// answering. A node that is draining or joining has only its peers' word for who else there is.
func (g *Grid) meetPeers() {
	addresses := slices.Concat(g.placement.Load().members, *g.known.Load())
	for _, h := range g.Peers() {
		if !h.Draining {
			addresses = append(addresses, h.Members...)
		}
	}
	for _, address := range addresses {
		if address != g.address {
			g.peer(address)
		}
	}
	g.mu.Lock()
	for address, p := range g.peers {
		if !p.reachable.Load() && !slices.Contains(addresses, address) {
			p.stop()
			delete(g.peers, address)
		}
	}
	g.mu.Unlock()
	g.refreshView()
}

// greet returns once every peer has been polled.
func (g *Grid) greet() {
	g.meetPeers()
	g.mu.Lock()
	peers := slices.Collect(maps.Values(g.peers))
	g.mu.Unlock()
	for _, p := range peers {
		<-p.polled
	}
}

// silent reports whether a node let its last poll time out.
func (g *Grid) silent(address Address) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.peers[address]
	return p != nil && p.silent.Load()
}

func (g *Grid) peer(address Address) *peer {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.peers[address]
	if p == nil {
		ctx, stop := context.WithCancel(g.life)
		p = &peer{address: address, client: rpc.NewClient(portOf(address, callPort), g.credentials), stop: stop, polled: make(chan struct{})}
		if g.life.Err() == nil {
			g.peers[address] = p
			g.tasks.Go(func() { g.poll(ctx, p) })
		}
	}
	return p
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
	g.mu.Lock()
	defer g.mu.Unlock()
	reasons := map[Address]string{}
	for address, p := range g.peers {
		if incompatible := p.incompatible.Load(); incompatible != nil {
			reasons[address] = incompatible.Reason
		}
	}
	return reasons
}

// Surplus returns the partitions that this node does not own and that every owner holds warm and current.
func (g *Grid) Surplus(source rail.Source) (surplus PartitionSet) {
	placement, peers, here := g.placement.Load(), g.Peers(), g.Holdings().Oldest[source]
	for p, owners := range placement.owners {
		lacking := func(owner Address) bool {
			h, ok := peers[owner]
			return !ok || h.Draining || !h.Owned.Has(Partition(p)) || !h.Warm[source].Has(Partition(p)) || !h.keepsUp(source, here)
		}
		if len(owners) > 0 && !slices.ContainsFunc(owners, lacking) {
			surplus.Add(Partition(p))
		}
	}
	return surplus
}

// handedOver reports whether the nodes that stay hold every partition as often as they can.
func (g *Grid) handedOver() bool {
	staying := slices.DeleteFunc(slices.Collect(maps.Values(g.Peers())), func(h Holdings) bool { return h.Draining })
	here := g.Holdings()
	for source, held := range here.Warm {
		for p := range held.All() {
			warm := 0
			for _, h := range staying {
				if h.Warm[source].Has(p) && h.keepsUp(rail.Source(source), here.Oldest[source]) {
					warm++
				}
			}
			if warm < min(WarmCopies, len(staying)) {
				return false
			}
		}
	}
	return true
}
