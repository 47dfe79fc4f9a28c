package main

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/source"
)

type migrateCommand struct {
	databases `embed:""`
}

func (c *migrateCommand) Run(ctx context.Context) error {
	urls, err := c.urls()
	if err != nil {
		return err
	}
	if err := source.Migrate(ctx, urls); err != nil {
		return err
	}
	fmt.Println("The schema is up to date.")
	return nil
}
