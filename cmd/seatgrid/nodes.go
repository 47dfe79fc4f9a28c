package main

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

type nodesCommand struct {
	Retire nodesRetireCommand `cmd:"" help:"Take a lost node off the list, so that status no longer misses it."`
}

type nodesRetireCommand struct {
	Address   string `arg:"" help:"The node's cluster address, as the NODE column of status has it."`
	databases `embed:""`
}

func (c *nodesRetireCommand) Run(ctx context.Context) error {
	return c.withOpened(ctx, source.OpenFirst, func(cluster *source.Cluster) error {
		if err := state.RegistryOf(cluster).Retire(ctx, c.Address); err != nil {
			return err
		}
		fmt.Printf("Retired node %s.\n", printable(c.Address))
		return nil
	})
}
