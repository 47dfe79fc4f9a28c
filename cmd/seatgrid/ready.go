package main

import (
	"context"
	"fmt"
)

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
