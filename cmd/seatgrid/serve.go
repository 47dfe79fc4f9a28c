package main

import (
	"context"
	"fmt"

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

type readyCommand struct {
	remote `embed:""`
}

func (c *readyCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	if err := node.Ready(ctx); err != nil {
		return err
	}
	fmt.Println("ready")
	return nil
}
