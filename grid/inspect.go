package grid

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// inspectTimeout bounds the wait for a node that is frozen or cut off.
const inspectTimeout = 2 * time.Second

// Inspection says where one entry lives, and what Olric returns for it.
type Inspection struct {
	Partition Partition
	// Owners is the nodes that Olric places the partition on, with the primary first.
	Owners []Address
	// Copies describes the owners' copies, in that order, and then those that other nodes still hold.
	Copies []NodeCopy
	// Entry is the result of Get, unless that failed with EntryErr.
	Entry    []byte
	EntryErr error
}

// NodeCopy is one node's answer about its copy. CopyState is zero if Err is set.
type NodeCopy struct {
	Node Address
	CopyState
	Err error
}

// CopyState is a Copy without its entries.
type CopyState struct {
	Present, Detached bool
	Position          rail.Position
	Edition           rail.Edition
	// Age is how long ago Copy.AsOf was, or nil if the copy has none yet.
	Age *time.Duration
	// Fault is that of the copy's source. See SourceCopies.SetFault.
	Fault string
}

type copyStateRequest struct {
	Source    rail.Source
	Partition Partition
}

// Inspect asks Olric for the entry with a key, and each owner and holder of its partition about its
// copy. It is for diagnosis, so it reports each failure in its place and goes on.
func (g *Grid) Inspect(ctx context.Context, source rail.Source, key string) Inspection {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	p := HashKey([]byte(key)).Partition()
	found := Inspection{Partition: p, Owners: slices.Clone(g.placement.Load().owners[p])}

	holdings := g.Peers()
	holdings[g.address] = g.Holdings()
	var otherHolders []Address
	for node, h := range holdings {
		if h.Present[source].Has(p) && !slices.Contains(found.Owners, node) {
			otherHolders = append(otherHolders, node)
		}
	}
	slices.Sort(otherHolders)
	nodes := slices.Concat(found.Owners, otherHolders)

	found.Copies = make([]NodeCopy, len(nodes))
	var calls sync.WaitGroup
	for i, node := range nodes {
		calls.Go(func() {
			state, err := rpc.CallJSON[CopyState](ctx, g, node, rpc.MethodCopyState, copyStateRequest{source, p})
			found.Copies[i] = NodeCopy{Node: node, CopyState: state, Err: err}
		})
	}
	found.Entry, found.EntryErr = g.Get(ctx, key)
	calls.Wait()
	return found
}

func (g *Grid) serveCopyState(_ context.Context, request copyStateRequest) (CopyState, error) {
	if int(request.Source) >= len(g.sources) || request.Partition >= Partitions {
		return CopyState{}, errMalformed
	}
	source := &g.sources[request.Source]
	var c Copy
	source.View(func(copies *Copies) { c = copies[request.Partition] })
	state := CopyState{Present: c.Present(), Detached: c.Detached, Position: c.Position, Edition: c.Edition, Fault: source.Fault()}
	if c.AsOf != 0 {
		state.Age = new(c.AsOf.Age())
	}
	return state, nil
}

// Get reads an entry through Olric's own routing. It promises no freshness, so queries use Ask.
func (g *Grid) Get(ctx context.Context, key string) ([]byte, error) {
	m := g.member.Load()
	if m == nil {
		return nil, errors.New("this node is not a member of a cluster")
	}
	response, err := m.dmap.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return response.Byte()
}
