package main

import (
	"context"
	"errors"
	"os"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

type planCommand struct {
	File      string `arg:"" optional:"" help:"The sales plan."`
	Print     bool   `help:"Print the stored plan, exactly as it was given."`
	databases `embed:""`
	preview   `embed:""`
	format    `embed:""`
}

func (c *planCommand) Run(ctx context.Context) error {
	if c.Print == (c.File != "") {
		return errors.New("give either the file of a new plan, or --print to see the stored one")
	}
	if c.Print {
		return c.printStored(ctx)
	}
	salesPlan, err := plan.Read(c.File)
	if err != nil {
		return err
	}
	return c.with(ctx, func(cluster *source.Cluster) error {
		published, err := c.importer(cluster).Replan(ctx, salesPlan)
		if err != nil {
			return err
		}
		return summarize(published).print(c.format)
	})
}

func (c *planCommand) printStored(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		catalog, err := importer.New(cluster).Catalog(ctx, nil)
		if err != nil {
			return err
		}
		_, err = os.Stdout.Write(catalog.Timetable.Plan().Text)
		return err
	})
}
