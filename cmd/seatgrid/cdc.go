package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

type cdcCommand struct {
	Tail       tailCommand       `cmd:"" help:"Print the journal as JSON Lines, one change a line."`
	Replay     replayCommand     `cmd:"" help:"Rebuild the live grid from the journal, or serve a scratch grid as it stood at some moment."`
	Resnapshot resnapshotCommand `cmd:"" help:"Have the cluster load the tables afresh. This leaves a gap in the journal."`
	Retire     retireCommand     `cmd:"" help:"Remove the replication slots of a stopped cluster, so that Postgres keeps no WAL for it."`
}

// silentFor is how long a node must have been silent to count as stopped: five of its announcements.
const silentFor = 10 * time.Second

type resnapshotCommand struct {
	databases `embed:""`
	Source    int           `placeholder:"N" help:"Only this source, numbered as in status. By default, each in turn."`
	Timeout   time.Duration `default:"1h" help:"How long to wait for the snapshots."`
}

func (c *resnapshotCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		sources := cluster.Sources
		if c.Source < 0 || c.Source > len(sources) {
			return fmt.Errorf("--source takes a number from 1 to %d", len(sources))
		} else if c.Source > 0 {
			sources = sources[c.Source-1 : c.Source]
		}
		ctx, cancel := context.WithTimeout(ctx, c.Timeout)
		defer cancel()
		for _, source := range sources {
			err := resnapshot(ctx, cluster, source)
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = fmt.Errorf("no snapshot within %s; the nodes go on trying, and `seatgrid status` shows how it stands", c.Timeout)
			}
			if err != nil {
				return fmt.Errorf("source %d: %w", source.Number+1, err)
			}
		}
		return nil
	})
}

func resnapshot(ctx context.Context, cluster *source.Cluster, source *source.DB) error {
	head, err := state.JournalOf(source).JournalHead(ctx)
	if err != nil {
		return err
	}
	if _, err := source.DropSlot(ctx); err != nil {
		return err
	}
	for reported := ""; ; pace.Sleep(ctx, 100*time.Millisecond) {
		spans, spansErr := state.JournalOf(source).JournalSpans(ctx)
		nodes, nodesErr := state.RegistryOf(cluster).Nodes(ctx, silentFor)
		leader, leaderErr := state.JournalOf(source).Leader(ctx)
		switch last := len(spans) - 1; {
		case spansErr != nil || nodesErr != nil || leaderErr != nil:
			return cmp.Or(spansErr, nodesErr, leaderErr)
		case last >= 0 && head.Before(spans[last].From):
			fmt.Printf("Source %d has a new snapshot as of %s, and the nodes are loading it.\n", source.Number+1, cdc.Stamp(spans[last].From))
			return nil
		case len(nodes) == 0:
			fmt.Printf("Source %d: no node is running. The first to start takes a new snapshot.\n", source.Number+1)
			return nil
		}
		if waiting := cmp.Or(leader.Fault, "waiting for the listener's snapshot"); waiting != reported {
			reported = waiting
			fmt.Fprintf(os.Stderr, "Source %d: %s\n", source.Number+1, printable(waiting))
		}
	}
}

type retireCommand struct {
	databases `embed:""`
}

func (c *retireCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		nodes, err := state.RegistryOf(cluster).Nodes(ctx, silentFor)
		if err != nil {
			return err
		}
		if len(nodes) > 0 {
			var addresses []string
			for _, node := range nodes {
				addresses = append(addresses, node.Cluster)
			}
			return fmt.Errorf("nodes are still running (%s), and would make the slots again; stop them first. One that was killed counts for %s more",
				strings.Join(addresses, ", "), silentFor)
		}
		var failures []error
		for _, source := range cluster.Sources {
			switch existed, err := source.DropSlot(ctx); {
			case err != nil:
				failures = append(failures, fmt.Errorf("%s still has its slot; run this again once that is mended: %w", source.Name, err))
			case existed:
				fmt.Printf("Removed the slot of %s.\n", source.Name)
			default:
				fmt.Printf("%s has no slot.\n", source.Name)
			}
		}
		return errors.Join(failures...)
	})
}
