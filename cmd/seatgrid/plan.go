package main

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

type planCommand struct {
	File      string `arg:"" help:"The sales plan."`
	databases `embed:""`
	format    `embed:""`
}

func (c *planCommand) Run(ctx context.Context) error {
	salesPlan, err := plan.Read(c.File)
	if err != nil {
		return err
	}
	return c.with(ctx, func(cluster *source.Cluster) error {
		published, err := importer.New(cluster).Replan(ctx, salesPlan)
		if err != nil {
			return err
		}
		return summarize(published).print(c.format)
	})
}
