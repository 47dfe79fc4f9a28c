package node

import (
	"context"
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/state"
)

// withAbsentNodes adds the nodes that have left the grid without withdrawing, as a killed one does.
func (n *Node) withAbsentNodes(present []wire.NodeStatus) []wire.NodeStatus {
	nodes := present
	for _, node := range *n.registered.Load() {
		if slices.ContainsFunc(present, func(p wire.NodeStatus) bool { return p.Address == node.Cluster }) {
			continue
		}
		absent := wire.NodeStatus{Address: node.Cluster, HTTP: node.HTTP, State: "lost"}
		if node.Age.Abs() < state.SignOfLife { // it may be running, cut off from this node
			absent.State = "unreachable"
		}
		nodes = append(nodes, absent)
	}
	return nodes
}

// lostNodes returns the addresses of the nodes that status lists as lost.
func lostNodes(status *wire.Status) (addresses []string) {
	for _, node := range status.Nodes {
		if node.State == "lost" {
			addresses = append(addresses, node.Address)
		}
	}
	return addresses
}

// lostCopyTroubles finds a cluster that had two copies and is down to one node. A cluster that only ever had one
// node, or whose other nodes were stopped in good order, is as its operator wants it.
func (n *Node) lostCopyTroubles(_ context.Context, status *wire.Status) []wire.Trouble {
	lost := lostNodes(status)
	if len(status.Nodes)-len(lost) >= grid.WarmCopies {
		return nil
	}
	for _, node := range *n.registered.Load() {
		if node.HasPeers && slices.Contains(lost, node.Cluster) {
			return []wire.Trouble{fault("copies", fmt.Sprintf("every partition has only one copy, because node %s is lost", node.Cluster),
				"start another node, or run `seatgrid nodes retire` for each lost one to go on with one copy")}
		}
	}
	return nil
}
