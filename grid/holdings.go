package grid

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxLag is how far a node may trail another and still count as current. It is many polls long, so
// that the age of a report is not taken for lag.
const maxLag = 3 * time.Second

// Holdings is a node's report on itself. Each slice but Members has one element for each source.
type Holdings struct {
	// Members is the node's Olric cluster, sorted.
	Members []Address
	Owned   PartitionSet
	// Present is the partitions of which the node has a copy, and Warm those of them that follow the stream.
	Present, Warm []PartitionSet
	// Oldest is the position of the copy that is furthest behind.
	Oldest []rail.Position
	// AsOf is the earliest Copy.AsOf, and Unproven is the copies that have none yet.
	AsOf     []clock.Instant
	Unproven []PartitionSet
	// At is when the node made the report. In a peer's holdings, At and AsOf have been translated to
	// this node's clock.
	At       clock.Instant
	Draining bool
}

// Holdings returns this node's report.
func (g *Grid) Holdings() Holdings {
	n := len(g.sources)
	h := Holdings{
		Members:  g.placement.Load().members,
		Owned:    g.Owned(),
		Present:  make([]PartitionSet, n),
		Warm:     make([]PartitionSet, n),
		Oldest:   make([]rail.Position, n),
		AsOf:     make([]clock.Instant, n),
		Unproven: make([]PartitionSet, n),
		At:       clock.Now(),
		Draining: g.draining.Load(),
	}
	for source := range g.sources {
		g.sources[source].View(func(copies *Copies) {
			h.Warm[source] = copies.Warm()
			for p := range Partition(Partitions) {
				c := &copies[p]
				if !c.Present() {
					continue
				}
				h.Present[source].Add(p)
				h.Oldest[source] = older(h.Oldest[source], c.Position)
				h.AsOf[source] = earlier(h.AsOf[source], c.AsOf)
				if c.AsOf == 0 {
					h.Unproven[source].Add(p)
				}
			}
		})
	}
	return h
}

func (g *Grid) serveHoldings(context.Context, []byte) ([]byte, error) {
	return json.Marshal(g.Holdings())
}

// describes reports whether the holdings cover exactly so many sources.
func (h *Holdings) describes(sources int) bool {
	return len(h.Present) == sources && len(h.Warm) == sources && len(h.Oldest) == sources &&
		len(h.AsOf) == sources && len(h.Unproven) == sources
}

// translate turns a peer's instants into this node's, given when this node asked.
func (h *Holdings) translate(asked clock.Instant) {
	for source, asOf := range h.AsOf {
		h.AsOf[source] = clock.Translate(asOf, h.At, asked)
	}
	h.At = asked
}

// keepsUp reports whether the node is within maxLag of a position. A node that was frozen or cut off
// has warm copies too, but they cannot stand in for current ones until it has caught up.
func (h *Holdings) keepsUp(source rail.Source, with rail.Position) bool {
	return h.Oldest[source].Time >= with.Time-maxLag.Microseconds()
}

// canReplace reports whether the node can stand in for a copy that is at a position.
func (h *Holdings) canReplace(source rail.Source, p Partition, at rail.Position) bool {
	return !h.Draining && h.Warm[source].Has(p) && h.keepsUp(source, at)
}

// Surplus returns the partitions that this node may drop: it does not own them, and each of their
// owners has a warm and current copy.
func (g *Grid) Surplus(source rail.Source) PartitionSet {
	placement := g.placement.Load()
	peers := g.Peers() // never includes this node
	here := g.Holdings()
	position := here.Oldest[source]
	var surplus PartitionSet
	for p := range Partition(Partitions) {
		lacksIt := func(owner Address) bool {
			h, reachable := peers[owner]
			if !reachable || !h.Owned.Has(p) || !h.canReplace(source, p, position) {
				return true
			}
			// While a source is down, a new copy's age stays unknown, and only this one can answer.
			return h.Unproven[source].Has(p) && !here.Unproven[source].Has(p)
		}
		if owners := placement.owners[p]; len(owners) > 0 && !slices.ContainsFunc(owners, lacksIt) {
			surplus.Add(p)
		}
	}
	return surplus
}

// handedOver reports whether the nodes that stay have WarmCopies copies of everything that this one
// holds, or one each if they are fewer.
func (g *Grid) handedOver() bool {
	var staying []Holdings
	for _, h := range g.Peers() {
		if !h.Draining {
			staying = append(staying, h)
		}
	}
	here := g.Holdings()
	for source := range rail.Source(len(g.sources)) {
		for p := range here.Warm[source].All() {
			replacements := 0
			for _, h := range staying {
				if h.canReplace(source, p, here.Oldest[source]) {
					replacements++
				}
			}
			if replacements < min(WarmCopies, len(staying)) {
				return false
			}
		}
	}
	return true
}
