package main

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

type restoreCommand struct {
	Version   rail.Version `arg:"" optional:"" help:"The version of the timetable to go back to. By default the one before the current."`
	databases `embed:""`
	preview   `embed:""`
	format    `embed:""`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		published, restored, err := c.importer(cluster).Restore(ctx, c.Version)
		if err != nil {
			return err
		}
		summary := summarize(published)
		summary.Restored = restored.Version
		summary.Plan = restored.Timetable.Plan().Name()
		return summary.print(c.format)
	})
}
