package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
)

// refusalShownFor is how long status speaks of a connection that a server refused.
const refusalShownFor = time.Minute

// serverTroubles finds the risks in how the sources' servers are set up.
func (n *Node) serverTroubles(ctx context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for i, db := range n.Cluster.Sources {
		name := fmt.Sprintf("source %d: ", db.Number.Ordinal())
		if db.Pool.RefusalWithin(refusalShownFor) != nil {
			troubles = append(troubles, warning("connections", name+"the server has no connection to spare, so calls wait for those that this node has",
				"raise max_connections or the role's connection limit, or close other sessions"))
		}
		if status.Sources[i].Fault != "" {
			continue // it may not answer, and the other sources should not wait for it
		}
		if setup, ok := errors.AsType[*source.SetupError](db.CheckWALLimit(ctx)); ok {
			troubles = append(troubles, warning("unlimited_wal", name+setup.Problem, setup.Fix))
		}
	}
	if slots := n.forgottenSlots.Load(); slots != nil {
		for _, slot := range *slots {
			troubles = append(troubles, warning("forgotten_slot",
				fmt.Sprintf("the former primary %s keeps WAL for slot %s, and %s", slot.Host, slot.Name, slot.Cause),
				fmt.Sprintf("run SELECT pg_drop_replication_slot('%s') there", slot.Name)))
		}
	}
	return troubles
}

// forgottenSlotsChore drops the slots that switchovers leave behind, and notes those that it cannot.
func (n *Node) forgottenSlotsChore() pace.Chore {
	drop := func(ctx context.Context) error {
		var all []source.ForgottenSlot
		for _, db := range n.Cluster.Sources {
			remaining, _ := n.Cluster.DropForgottenSlots(ctx, db) // the source's own status says that it does not answer
			all = append(all, remaining...)
		}
		n.forgottenSlots.Store(&all)
		return nil
	}
	return pace.Chore{Name: "drop forgotten slots", Every: 5 * time.Second, Timeout: time.Minute, Do: drop}
}
