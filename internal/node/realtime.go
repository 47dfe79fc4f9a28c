package node

import (
	"context"
	"time"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/pace"
)

// startPolling fetches the realtime feed while this node is the first source's listener. So one node
// fetches for all, and another takes over when it is lost.
func (n *Node) startPolling() {
	var lastPoll clock.Instant
	poll := func(ctx context.Context) error {
		feed, catalog := n.settings.Load().config.Realtime, n.catalog.Load()
		if feed.URL == "" || catalog == nil || !n.Replicas[0].Listener.Streaming() || !n.clockConfirmed() {
			return nil
		}
		if due := lastPoll.Add(feed.Every); lastPoll != 0 && clock.Now() < due {
			return nil
		}
		lastPoll = clock.Now()
		return n.realtime.Poll(ctx, catalog, feed, n.Now)
	}
	n.repeatIn(&n.clusterTasks, pace.Chore{Name: "take in the realtime feed", Every: 250 * time.Millisecond, Timeout: time.Minute, Do: poll})
}
