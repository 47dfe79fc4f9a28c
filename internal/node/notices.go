package node

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/booking"
)

const (
	// noticeTimeout is the delay that a frozen node adds to each order, until the grid drops that node.
	noticeTimeout = 250 * time.Millisecond
	// spentEvery is how far behind the other nodes' rate limits may be.
	spentEvery = 50 * time.Millisecond
)

// notice is what a node tells all the others: news of orders, and what callers have spent of their rate limits.
type notice struct {
	booking.Notice
	Spent limit.Spent `json:"spent,omitempty"`
}

// serveNotice applies another node's notice.
func (n *Node) serveNotice(_ context.Context, payload []byte) ([]byte, error) {
	var received notice
	if err := json.Unmarshal(payload, &received); err != nil {
		return nil, err
	}
	n.Booking.ApplyRemote(received.Notice)
	n.API.Limiter.ApplyRemote(received.Spent)
	return nil, nil
}

// shareRateLimits tells the other nodes what callers have spent here since the last notice.
func (n *Node) shareRateLimits(ctx context.Context) error {
	if spent := n.API.Limiter.TakeUnsent(); spent != nil {
		n.broadcast(ctx, notice{Spent: spent})
	}
	return nil
}

// broadcast sends a notice to every other node. It ignores failure, because a node that misses news of
// an order finds it in Postgres.
func (n *Node) broadcast(ctx context.Context, message notice) {
	if len(n.otherNodes()) > 0 {
		payload, _ := json.Marshal(message)
		n.callOthers(ctx, rpc.MethodNotice, payload, noticeTimeout)
	}
}

// otherNodes returns the peers that answer.
func (n *Node) otherNodes() []grid.Address {
	peers := n.Grid.Peers()
	delete(peers, n.Grid.Address())
	return slices.Collect(maps.Keys(peers))
}

// callOthers calls every other node at once, and ignores their replies.
func (n *Node) callOthers(ctx context.Context, method rpc.Method, payload []byte, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var calls sync.WaitGroup
	for _, peer := range n.otherNodes() {
		calls.Go(func() { _, _ = n.Grid.Call(ctx, peer, method, payload) })
	}
	calls.Wait()
}
