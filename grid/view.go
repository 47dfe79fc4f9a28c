package grid

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// peerSet has a bit for each index into view.peers.
type peerSet uint64

// firstFrom returns the lowest member that is at least start, wrapping round. The set must not be empty.
func (s peerSet) firstFrom(start int) int {
	return (start + bits.TrailingZeros64(bits.RotateLeft64(uint64(s), -start))) % maxNodes
}

// prefer narrows the set to the better peers, unless it has none of them.
func (s peerSet) prefer(better peerSet) peerSet {
	if s&better != 0 {
		return s & better
	}
	return s
}

// view says which peers hold what, in the form that a read needs. It is immutable.
type view struct {
	// peers is those that have ever reported their holdings, sorted by address.
	peers []*peer
	// holders is indexed by source and partition. It is empty before Join.
	holders [][Partitions]peerSet
}

func (g *Grid) refreshView() {
	g.peersMu.Lock()
	defer g.peersMu.Unlock()
	v := &view{holders: make([][Partitions]peerSet, len(g.sources))}
	for _, address := range slices.Sorted(maps.Keys(g.peers)) {
		p := g.peers[address]
		holdings := p.holdings.Load()
		if holdings == nil || len(v.peers) == maxNodes {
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

// trusted returns the peers that are not suspect.
func (v *view) trusted() (set peerSet) {
	for i, p := range v.peers {
		if !p.suspect.Load() {
			set |= 1 << i
		}
	}
	return set
}

// currentHolders returns the reachable holders that are furthest along, shuffled to spread the work
// of transfers. An old copy would hold back all the other copies of the node that loads it.
func (v *view) currentHolders(source rail.Source, p Partition) []Address {
	if int(source) >= len(v.holders) {
		return nil
	}
	var (
		holders []*peer
		newest  rail.Position
	)
	for i, peer := range v.peers {
		if v.holders[source][p]&(1<<i) != 0 && peer.reachable.Load() {
			holders = append(holders, peer)
			newest = newest.Later(peer.holdings.Load().Oldest[source])
		}
	}
	var current []Address
	for _, peer := range holders {
		if peer.holdings.Load().keepsUp(source, newest) {
			current = append(current, peer.address)
		}
	}
	rand.Shuffle(len(current), func(i, j int) { current[i], current[j] = current[j], current[i] })
	return current
}
