package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/preflight"
	"github.com/seatgrid/seatgrid/cdc/follow/setup"
	"github.com/seatgrid/seatgrid/internal/source"
)

type followCommand struct {
	Check    followCheckCommand    `cmd:"" help:"Try a mapping against the railway's databases, and change nothing. Exits 0 if following can start."`
	Set      followSetCommand      `cmd:"" help:"Check a mapping and store it for the whole cluster. Running nodes take it up."`
	Problems followProblemsCommand `cmd:"" help:"List the followed rows that cannot be placed, or that overlap."`
	Stop     followStopCommand     `cmd:"" help:"End following, and drop the replication slots in the railway's databases."`
}

// mappingFile is the argument and flags of a command that checks a mapping.
type mappingFile struct {
	databases         `embed:""`
	File              string `arg:"" name:"mapping" help:"The mapping, a YAML file."`
	Rows              uint32 `default:"200000" help:"How many rows to try from each database. 0 reads them all."`
	AllowUnlimitedWAL bool   `name:"allow-unlimited-wal" help:"Accept a server with no max_slot_wal_keep_size, whose disk can fill while seatgrid is down."`
}

// checkedMapping is a mapping's file, with what its databases had to say.
type checkedMapping struct {
	*mapping.Mapping
	name    string
	text    []byte
	reports []preflight.Report
}

// withChecked reads and checks the mapping, and then runs f, whatever the reports say.
func (c *mappingFile) withChecked(ctx context.Context, f func(*source.Cluster, checkedMapping) error) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	checked := checkedMapping{name: filepath.Base(c.File)}
	checked.text, err = io.ReadAll(io.LimitReader(file, mapping.MaxBytes+1))
	if err != nil {
		return err
	}
	checked.Mapping, err = mapping.Parse(checked.name, checked.text)
	if err != nil {
		return err
	}
	return c.with(ctx, func(cluster *source.Cluster) error {
		options := preflight.Options{MaxRows: int(c.Rows), AllowUnlimitedWAL: c.AllowUnlimitedWAL}
		checked.reports, err = preflight.Check(ctx, cluster, checked.Mapping, options)
		if err != nil {
			return err
		}
		return f(cluster, checked)
	})
}

// refusal returns an error with the first fault, or nil if following can start.
func (m checkedMapping) refusal() error {
	for _, report := range m.reports {
		if len(report.Faults) > 0 {
			return fmt.Errorf("following cannot start, and nothing was changed. The first fault is in %s: %s", report.Database, report.Faults[0])
		}
	}
	return nil
}

type followCheckCommand struct {
	mappingFile `embed:""`
	format      `embed:""`
}

func (c *followCheckCommand) Run(ctx context.Context) error {
	return c.withChecked(ctx, func(_ *source.Cluster, m checkedMapping) error {
		if c.JSON {
			return errors.Join(printJSON(m.reports), m.refusal())
		}
		fmt.Print(describeReports(m.reports))
		if err := m.refusal(); err != nil {
			return err
		}
		fmt.Println("Following can start.")
		return nil
	})
}

type followSetCommand struct {
	mappingFile `embed:""`
}

func (c *followSetCommand) Run(ctx context.Context) error {
	return c.withChecked(ctx, func(cluster *source.Cluster, m checkedMapping) error {
		fmt.Fprint(os.Stderr, describeReports(m.reports))
		if err := m.refusal(); err != nil {
			return err
		}
		removals, err := setup.Set(ctx, cluster, m.Mapping, m.name, m.text)
		if err != nil {
			return err
		}
		fmt.Println("The mapping is stored. Running nodes take it up, and `seatgrid status` shows how far they have loaded.")
		// The new mapping holds even if an old database is out of reach, so that is no failure of this command.
		if remaining := printRemovals(removals); remaining != nil {
			fmt.Fprintln(os.Stderr, printable(remaining.Error()))
		}
		return nil
	})
}

type followStopCommand struct {
	databases `embed:""`
}

func (c *followStopCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		removals, err := setup.Stop(ctx, cluster)
		remaining := printRemovals(removals)
		if err == nil {
			fmt.Println("Nothing is followed now. The publication and the role are the owner's to drop.")
		}
		return errors.Join(err, remaining)
	})
}

// printRemovals prints the slots that are gone, and returns an error about those that may remain.
func printRemovals(removals []setup.Removal) error {
	var remaining []error
	for _, removal := range removals {
		if removal.Err == nil {
			fmt.Printf("Database %s has no slot of this cluster any more.\n", removal.Database)
			continue
		}
		remaining = append(remaining, fmt.Errorf("database %s may still have slot %s, which keeps WAL on its disk. "+
			"Run this again when the database can be reached, or have its owner run SELECT pg_drop_replication_slot('%[2]s'); the cause: %[3]w",
			removal.Database, removal.Slot, removal.Err))
	}
	return errors.Join(remaining...)
}
