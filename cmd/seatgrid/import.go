package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/seatgrid/seatgrid/internal/sample"
	"github.com/seatgrid/seatgrid/store"
	"github.com/seatgrid/seatgrid/timetable"
)

type migrateCommand struct {
	databases `embed:""`
}

func (c *migrateCommand) Run(ctx context.Context) error {
	urls, err := c.urls()
	if err != nil {
		return err
	}
	if err := store.Migrate(ctx, urls); err != nil {
		return err
	}
	fmt.Println("The schema is up to date.")
	return nil
}

type importCommand struct {
	Feed      string `arg:"" help:"A GTFS zip or folder."`
	databases `embed:""`
	Plan      string `placeholder:"FILE" help:"The sales plan. Without one, a built-in consist serves every train."`
	From      string `placeholder:"DATE" help:"The first day on sale (default today)."`
	Days      int    `default:"15" help:"How many days are on sale."`
	IfEmpty   bool   `help:"Do nothing if there is a timetable already, for set-up that runs at every start."`
	format    `embed:""`
}

// importSummary is what import and plan print.
type importSummary struct {
	Version  timetable.Version `json:"version"`
	Stations int               `json:"stations,omitempty"`
	Trips    int               `json:"trips,omitempty"`
	FirstDay string            `json:"first_day"`
	LastDay  string            `json:"last_day"`
	Runs     int               `json:"runs"`
	Opened   int               `json:"opened"`
	Reshaped int               `json:"reshaped"`
	Removed  int               `json:"removed"`
	Kept     []keptRun         `json:"kept"`
	Notes    []string          `json:"notes"`
}

type keptRun struct {
	TripID      string `json:"trip_id"`
	ServiceDate string `json:"service_date"`
	Reason      string `json:"reason"`
}

func summarize(p *store.Published) importSummary {
	s := importSummary{
		Version: p.Version, FirstDay: p.Window.First.String(), LastDay: p.Window.Last.String(),
		Runs: p.Runs, Opened: p.Opened, Reshaped: p.Reshaped, Removed: p.Removed, Kept: []keptRun{}, Notes: []string{},
	}
	for _, run := range p.Kept {
		s.Kept = append(s.Kept, keptRun{run.TripID, run.Date.String(), run.Reason})
	}
	return s
}

func (s importSummary) print(f format) error {
	if f.JSON {
		return printJSON(s)
	}
	if s.Trips > 0 {
		fmt.Printf("Read %d stations and %d trips.\n", s.Stations, s.Trips)
	}
	fmt.Printf("Timetable version %d has %d runs on sale from %s to %s: %d opened, %d reshaped, %d removed.\n",
		s.Version, s.Runs, s.FirstDay, s.LastDay, s.Opened, s.Reshaped, s.Removed)
	for _, note := range s.Notes {
		fmt.Println("Note:", printable(note))
	}
	if len(s.Kept) > 0 {
		fmt.Printf("%d runs have tickets, and keep their stops and seats:\n", len(s.Kept))
		rows := [][]string{{"TRIP", "DATE", "WHAT THE IMPORT WOULD HAVE CHANGED"}}
		for _, run := range s.Kept {
			rows = append(rows, []string{run.TripID, run.ServiceDate, run.Reason})
		}
		printTable(rows)
	}
	return nil
}

func (c *importCommand) read(sources int) (_ *timetable.Timetable, err error) {
	plan := timetable.DefaultPlan()
	if c.Plan != "" {
		if plan, err = timetable.ReadPlan(c.Plan); err != nil {
			return nil, err
		}
	}
	reading := progress{label: "Reading the feed"}
	defer reading.close()
	feed, err := timetable.ReadFeed(c.Feed, reading.set)
	if err != nil {
		return nil, err
	}
	return timetable.Build(feed, plan, sources)
}

func (c *importCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *store.Cluster) error {
		if c.IfEmpty {
			if catalog, err := cluster.Catalog(ctx, nil); err == nil {
				summary := summarize(&store.Published{Version: catalog.Version, Window: catalog.Window})
				if c.JSON {
					return printJSON(summary)
				}
				fmt.Printf("Timetable version %d stays, on sale from %s to %s.\n", summary.Version, summary.FirstDay, summary.LastDay)
				return nil
			} else if !errors.Is(err, store.ErrNoTimetable) {
				return err
			}
		}
		tt, err := c.read(len(cluster.Sources))
		if err != nil {
			return errors.Join(err, errors.New("nothing was changed"))
		}
		first := timetable.DateOf(time.Now().In(tt.Zone))
		if c.From != "" {
			if first, err = timetable.ParseDate(c.From); err != nil {
				return fmt.Errorf("--from: %w", err)
			}
		}
		if c.Days > 0 && c.Days <= store.MaxDays && !hasRuns(tt, first, c.Days) {
			// Publishing it would take every unsold run off sale.
			return fmt.Errorf("no train of this feed runs in the %d days from %s; check its calendar, and for an old feed give --from", c.Days, first)
		}
		opening := progress{label: "Opening runs"}
		published, err := cluster.Publish(ctx, tt, first, c.Days, opening.set)
		if opening.close(); err != nil {
			return err
		}
		summary := summarize(published)
		summary.Stations, summary.Trips, summary.Notes = len(tt.Stations), len(tt.Trips), append(summary.Notes, tt.Notes()...)
		return summary.print(c.format)
	})
}

func hasRuns(tt *timetable.Timetable, first timetable.Date, days int) bool {
	for range tt.Runs(first, first+timetable.Date(days-1)) {
		return true
	}
	return false
}

type planCommand struct {
	File      string `arg:"" help:"The sales plan."`
	databases `embed:""`
	format    `embed:""`
}

func (c *planCommand) Run(ctx context.Context) error {
	plan, err := timetable.ReadPlan(c.File)
	if err != nil {
		return err
	}
	return c.with(ctx, func(cluster *store.Cluster) error {
		published, err := cluster.Replan(ctx, plan)
		if err != nil {
			return err
		}
		return summarize(published).print(c.format)
	})
}

type sampleCommand struct {
	Dir string `arg:"" help:"A folder that is new, empty, or holds the sample already."`
}

func (c *sampleCommand) Run() error {
	// Its files have the names that every feed's have.
	names, _ := fs.Glob(sample.Files(), "*")
	for _, name := range append(names, "plan.yaml") {
		ours, err := fs.ReadFile(sample.Files(), name)
		if err != nil {
			ours = sample.Plan()
		}
		if theirs, err := os.ReadFile(filepath.Join(c.Dir, name)); err == nil && !bytes.Equal(theirs, ours) {
			return fmt.Errorf("%s holds another %s; choose a new folder", c.Dir, name)
		}
	}
	if err := sample.Write(c.Dir); err != nil {
		return err
	}
	fmt.Printf("Load it with: seatgrid import %s --plan %s\n", c.Dir, filepath.Join(c.Dir, "plan.yaml"))
	return nil
}
