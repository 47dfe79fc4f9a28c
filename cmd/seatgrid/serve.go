package main

import (
	"context"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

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
	// Go's collector does not know a container's memory limit unless it is told. GOMEMLIMIT still comes first.
	if _, err := memlimit.Set(); err != nil {
		c.Log.Debug("no memory limit was found", "error", err)
	}
	for {
		n, err := node.Start(ctx, urls, c.Config)
		if err != nil && ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is no failure, even before the node is up
		}
		if err != nil {
			return err
		}
		if displaced := c.serve(ctx, n); !displaced {
			c.Log.Info("draining")
			n.Drain()
			return nil
		}
		c.Log.Warn("other nodes have taken over the databases; starting again to join them")
		n.Close()
	}
}

// serve returns when ctx ends, or when the node is displaced: other nodes, which it cannot reach, have
// taken over the databases.
func (c *serveCommand) serve(ctx context.Context, n *node.Node) (displaced bool) {
	c.Log.Info("listening", "url", n.URL, "cluster", n.Grid.Address())
	var waiting sync.WaitGroup
	defer waiting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	waiting.Go(func() {
		if n.AwaitReady(ctx) == nil {
			c.Log.Info("ready")
		}
	})
	select {
	case <-ctx.Done():
		return false
	case <-n.Displaced():
		return true
	}
}
