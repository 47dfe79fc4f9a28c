package node

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/clock"
)

// correctTimeOfDay compares the node's time of day with this machine's clock and the first source's.
// It returns an error while those two disagree.
func (n *Node) correctTimeOfDay(ctx context.Context) error {
	first := n.Cluster.First()
	machine, postgres, err := first.ReadClocks(ctx)
	if err != nil {
		return err
	}
	n.Cluster.Clock.Correct(machine, postgres)
	if !clock.Agree(machine, postgres) {
		return fmt.Errorf("the clocks of this node and %s differ by more than %s; synchronise both with NTP", first.Name, clock.MaxSkew)
	}
	return nil
}
