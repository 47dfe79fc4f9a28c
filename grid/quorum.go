package grid

import "slices"

// Reach is which of the cluster's nodes one node can reach.
type Reach struct {
	// Answering is the nodes that answer, with this one, sorted.
	Answering []Address
	// Known counts those and the nodes that were last known to be members but do not answer.
	Known int
	// Stopped counts the known nodes whose machines refuse connections, as they do once the process has ended.
	Stopped int
}

// Reach returns which nodes this one can reach. It needs no database: while the first source is down,
// the known nodes are those that it listed last.
func (g *Grid) Reach() Reach {
	g.peersMu.Lock()
	defer g.peersMu.Unlock()
	reach := Reach{Answering: []Address{g.address}, Known: 1 + len(g.peers)}
	for address, p := range g.peers {
		if p.reachable.Load() {
			reach.Answering = append(reach.Answering, address)
		} else if p.stopped.Load() {
			reach.Stopped++
		}
	}
	slices.Sort(reach.Answering)
	return reach
}

// IsQuorum reports whether so many nodes leave too few others to act without them. That takes more than
// half of the known nodes, or half if the rest have stopped.
func (r Reach) IsQuorum(nodes int) bool {
	return 2*nodes > r.Known || 2*nodes == r.Known && nodes+r.Stopped == r.Known
}

// HasQuorum reports whether the nodes that answer are a quorum.
func (r Reach) HasQuorum() bool { return r.IsQuorum(len(r.Answering)) }
