package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/source"
)

type migrateCommand struct {
	databases         `embed:""`
	AllowUnlimitedWAL bool `name:"allow-unlimited-wal" help:"Accept a new source with no max_slot_wal_keep_size, whose disk can fill while seatgrid is down."`
}

func (c *migrateCommand) Run(ctx context.Context) error {
	urls, err := c.urls()
	if err != nil {
		return err
	}
	if err := c.checkWALLimits(ctx, urls); err != nil {
		return err
	}
	if err := source.Migrate(ctx, urls); err != nil {
		return err
	}
	fmt.Println("The schema is up to date.")
	return nil
}

func (c *migrateCommand) checkWALLimits(ctx context.Context, urls []string) error {
	if c.AllowUnlimitedWAL {
		return nil
	}
	err := source.CheckNewWALLimits(ctx, urls)
	if _, unlimited := errors.AsType[*source.SetupError](err); unlimited {
		return fmt.Errorf("%w; or accept the risk with --allow-unlimited-wal", err)
	}
	return err
}
