package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

type importCommand struct {
	Feed        string `arg:"" help:"A GTFS zip or folder."`
	databases   `embed:""`
	Plan        string `placeholder:"FILE" xor:"plan" help:"The sales plan. By default the stored one stays; a first import without one gives every train a built-in consist."`
	BuiltInPlan bool   `xor:"plan" help:"Replace the stored plan with the built-in one."`
	From        string `placeholder:"DATE" help:"The first day on sale. By default today, or the stored first day if that is still to come."`
	Days        *int   `placeholder:"N" help:"How many days are on sale. By default the stored number stays; a first import opens 15."`
	Strict      bool   `help:"Refuse a feed that has a bad trip or value. By default a few are skipped and listed."`
	IfEmpty     bool   `help:"Do nothing if there is a timetable already, for set-up that runs at every start."`
	preview     `embed:""`
	format      `embed:""`
}

// options holds only what was given, so that the rest stays as it is stored.
func (c *importCommand) options() (options importer.Options, err error) {
	options.Days = c.Days
	if c.From != "" {
		first, err := rail.ParseDate(c.From)
		if err != nil {
			return options, fmt.Errorf("--from: %w", err)
		}
		options.First = &first
	}
	if c.BuiltInPlan {
		options.Plan = plan.Default()
	} else if c.Plan != "" {
		options.Plan, err = plan.Read(c.Plan)
	}
	return options, err
}

func (c *importCommand) read() (*timetable.Feed, importer.Options, error) {
	options, err := c.options()
	if err != nil {
		return nil, options, err
	}
	reading := progress{label: "Reading the feed"}
	defer reading.close()
	feed, err := gtfs.Read(c.Feed, reading.set)
	if err == nil && c.Strict && len(feed.Skips) > 0 {
		err = timetable.JoinFaults(feed.Skips, errors.New("--strict allows no bad trip or value"))
	}
	return feed, options, err
}

func (c *importCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		timetables := c.importer(cluster)
		if c.IfEmpty {
			catalog, err := timetables.Catalog(ctx, nil)
			if err == nil {
				return c.printUnchanged(catalog)
			}
			if !errors.Is(err, importer.ErrNoTimetable) {
				return err
			}
		}
		feed, options, err := c.read()
		if err != nil {
			return errors.Join(err, errors.New("nothing was changed"))
		}
		opening := progress{label: "Opening runs"}
		options.Progress = opening.set
		published, tt, err := timetables.Import(ctx, feed, options)
		opening.close()
		if err != nil {
			return err
		}
		summary := summarize(published)
		summary.Stations = len(tt.Stations)
		summary.Trips = len(feed.Trips)
		summary.Plan = tt.Plan().Name()
		summary.Notes = append(summary.Notes, tt.Notes()...)
		return summary.print(c.format)
	})
}

func (c *importCommand) printUnchanged(catalog *importer.Catalog) error {
	summary := summarize(&importer.Summary{Version: catalog.Version, Window: catalog.Window})
	if c.JSON {
		return printJSON(summary)
	}
	fmt.Printf("Timetable version %d stays, on sale from %s to %s.\n", summary.Version, summary.FirstDay, summary.LastDay)
	return nil
}
