package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

type retireCommand struct {
	databases `embed:""`
}

func (c *retireCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		nodes, err := state.RegistryOf(cluster).Nodes(ctx, silentFor)
		if err != nil {
			return err
		}
		if len(nodes) > 0 {
			var addresses []string
			for _, node := range nodes {
				addresses = append(addresses, node.Cluster)
			}
			return fmt.Errorf("nodes are still running (%s), and would make the slots again; stop them first. One that was killed counts for %s more",
				strings.Join(addresses, ", "), silentFor)
		}
		var failures []error
		for _, db := range cluster.Sources {
			existed, err := db.DropSlot(ctx)
			switch {
			case err != nil:
				failures = append(failures, fmt.Errorf("%s still has its slot; run this again once that is mended: %w", db.Name, err))
			case existed:
				fmt.Printf("Removed the slot of %s.\n", db.Name)
			default:
				fmt.Printf("%s has no slot.\n", db.Name)
			}
		}
		return errors.Join(failures...)
	})
}
