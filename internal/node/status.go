package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const statusTimeout = 2 * time.Second

// Nodes returns the HTTP addresses of the nodes that answer and mean to stay.
func (n *Node) Nodes() (urls []string) {
	holdings := n.holdings()
	for _, address := range n.refusedNodes() {
		delete(holdings, address)
	}
	for _, node := range *n.nodeList.Load() {
		if h, ok := holdings[grid.Address(node.Cluster)]; ok && !h.Draining {
			urls = append(urls, node.HTTP)
		}
	}
	return urls
}

// holdings returns what each node that answers, including this one, last reported of its copies.
func (n *Node) holdings() map[grid.Address]grid.Holdings {
	holdings := n.Grid.Peers()
	holdings[n.Grid.Address()] = n.Grid.Holdings()
	return holdings
}

// Status describes the cluster as this node sees it.
func (n *Node) Status(ctx context.Context) wire.Status {
	holdings := n.holdings()
	status := n.measure(ctx, holdings)
	status.Troubles = n.findTroubles(ctx, &status)
	status.Healthy = len(status.Troubles) == 0 || status.Troubles[0].Severity != severityFault
	status.Verdict = verdict(&status, min(grid.WarmCopies, countNotDraining(holdings)))
	return status
}

// verdict puts the cluster's health and its worst trouble in one line.
func verdict(status *wire.Status, copies int) string {
	healthy := fmt.Sprintf("healthy: every partition has %d of %d copies, and every source is current", copies, grid.WarmCopies)
	if len(status.Troubles) == 0 {
		return healthy
	}
	worst := status.Troubles[0].What + "; " + status.Troubles[0].Action
	if status.Healthy {
		return healthy + "; but " + worst
	}
	return "not healthy: " + worst
}

// measure gathers the facts that troubles are found in.
func (n *Node) measure(ctx context.Context, holdings map[grid.Address]grid.Holdings) wire.Status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status := wire.Status{Partitions: grid.Partitions, Nodes: n.nodeStatus(holdings), Sources: make([]wire.SourceStatus, len(n.Replicas))}
	var sources sync.WaitGroup
	for i, db := range n.Cluster.Sources {
		sources.Go(func() {
			status.Sources[i] = sourceStatus(ctx, db, holdings)
			status.Sources[i].Selling = sellingStatus(ctx, db)
			n.addBadRows(ctx, &status.Sources[i], n.Replicas[i], holdings)
		})
	}
	sources.Go(func() { status.WriteBack = n.writeBackStatus(ctx) })
	sources.Go(func() { status.Followed = n.followedStatus(ctx) })
	sources.Wait()
	status.Disagreements = n.disagreements()
	return status
}

func countNotDraining(holdings map[grid.Address]grid.Holdings) (n int) {
	for _, h := range holdings {
		if !h.Draining {
			n++
		}
	}
	return n
}

func (n *Node) nodeStatus(holdings map[grid.Address]grid.Holdings) (nodes []wire.NodeStatus) {
	urls := map[grid.Address]string{}
	for _, node := range *n.nodeList.Load() {
		urls[grid.Address(node.Cluster)] = node.HTTP
	}
	addresses := slices.AppendSeq(slices.Clone(holdings[n.Grid.Address()].Members), maps.Keys(holdings))
	slices.Sort(addresses)
	for _, address := range slices.Compact(addresses) {
		h, reachable := holdings[address]
		node := wire.NodeStatus{Address: string(address), HTTP: urls[address], State: "serving", Partitions: h.Owned.Len()}
		for _, warm := range h.Warm {
			node.Copies += warm.Len()
			if h.Owned.Without(warm).Len() > 0 {
				node.State = "loading"
			}
		}
		switch {
		case !reachable:
			node.State = "unreachable"
		case h.Draining:
			node.State = "draining"
		}
		nodes = append(nodes, node)
	}
	return n.withAbsentNodes(nodes)
}

// sourceStatus counts the warm copies of a source's partitions on all nodes, and finds the oldest.
func sourceStatus(ctx context.Context, db *source.DB, holdings map[grid.Address]grid.Holdings) wire.SourceStatus {
	status := wire.SourceStatus{Source: db.Number.Ordinal(), Database: db.Name}
	var (
		copies [grid.Partitions]int
		oldest rail.Position
		lag    time.Duration
	)
	for _, h := range holdings {
		for p := range h.Warm[db.Number].Without(h.Unproven[db.Number]).All() {
			copies[p]++
		}
		if asOf := h.AsOf[db.Number]; asOf != 0 {
			lag = max(lag, asOf.Age())
		}
		if at := h.Oldest[db.Number]; at.Time != 0 && (oldest.Time == 0 || at.Before(oldest)) {
			oldest = at
		}
	}
	wanted := min(grid.WarmCopies, countNotDraining(holdings))
	for _, n := range copies {
		switch {
		case n == 0:
			status.MissingPartitions++
		case n < wanted:
			status.ShortPartitions++
		}
	}
	if oldest.Time != 0 {
		status.Position = wire.Position(oldest.Token(db.Number))
		status.LagSeconds = lag.Round(time.Millisecond).Seconds()
	}
	addStreamStatus(ctx, &status, db, oldest)
	return status
}

// addStreamStatus adds what the source itself knows: its listener, and how much WAL lies past the oldest copy.
func addStreamStatus(ctx context.Context, status *wire.SourceStatus, db *source.DB, oldest rail.Position) {
	listener, err := state.JournalOf(db).Listener(ctx)
	var slot source.Slot
	if err == nil {
		slot, err = db.Slot(ctx)
	}
	status.Leader = listener.Address
	status.Epoch = listener.Epoch
	status.Fault = listener.Fault
	if err != nil {
		status.Fault = "the database does not answer: " + err.Error()
		return
	}
	status.RetainedWALBytes = slot.Written - min(slot.Restart, slot.Written)
	if oldest.Time != 0 {
		status.LagBytes = slot.Written - min(oldest.LSN, slot.Written)
	}
}
