package node

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
)

// sheddingTimeout keeps a node that has frozen from holding up status.
const sheddingTimeout = 500 * time.Millisecond

func (n *Node) serveShedding(context.Context, struct{}) ([]limit.Shed, error) {
	return n.API.Admission.Shedding(), nil
}

// sheddingTroubles asks every node that answers what it has refused lately.
func (n *Node) sheddingTroubles(ctx context.Context, status *wire.Status) (troubles []wire.Trouble) {
	ctx, cancel := context.WithTimeout(ctx, sheddingTimeout)
	defer cancel()
	peers := n.Grid.Peers()
	sheds := make([][]limit.Shed, len(status.Nodes))
	var asking sync.WaitGroup
	for i, node := range status.Nodes {
		address := grid.Address(node.Address)
		if address == n.Grid.Address() {
			sheds[i] = n.API.Admission.Shedding()
		} else if _, answers := peers[address]; answers {
			asking.Go(func() {
				sheds[i], _ = rpc.CallJSON[[]limit.Shed](ctx, n.Grid, address, rpc.MethodShedding, struct{}{}) // a silent node is a trouble of its own
			})
		}
	}
	asking.Wait()
	for i, node := range status.Nodes {
		if len(sheds[i]) > 0 {
			troubles = append(troubles, sheddingTrouble(node.Address, sheds[i]))
		}
	}
	return troubles
}

// sheddingTrouble describes what a node has shed, which is listed most urgent first. Shedding public reads
// is only a warning: it is how the node keeps gates and sales working, and anybody can bring it about.
func sheddingTrouble(address string, sheds []limit.Shed) wire.Trouble {
	var counts []string
	for _, shed := range sheds {
		counts = append(counts, fmt.Sprintf("%d %s", shed.Requests, shed.Class))
	}
	what := fmt.Sprintf("node %s is overloaded and shedding: %s requests in the last %s", address, strings.Join(counts, ", "), limit.SheddingWindow)
	if sheds[0].Class < limit.Read {
		return fault("shedding", what, "look for a slow database that holds these calls up, or add nodes")
	}
	return warning("shedding", what, "add nodes, or hold scrapers back with --address-limit")
}
