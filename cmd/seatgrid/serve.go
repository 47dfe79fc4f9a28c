package main

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/node"
)

type serveCommand struct {
	databases   `embed:""`
	node.Config `embed:""`
	logging     `embed:""`
}

func (c *serveCommand) Run(ctx context.Context) error {
	urls, err := c.urls()
	if err != nil {
		return err
	}
	c.Log = c.logger()
	n, err := node.Start(ctx, urls, c.Config)
	if err != nil {
		return err
	}
	c.Log.Info("listening", "url", n.URL, "cluster", n.Grid.Address())
	if n.AwaitReady(ctx) == nil {
		c.Log.Info("ready")
	}
	<-ctx.Done()
	c.Log.Info("draining")
	n.Drain()
	return nil
}
