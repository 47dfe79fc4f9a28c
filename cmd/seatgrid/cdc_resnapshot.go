package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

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
		}
		if c.Source > 0 {
			sources = sources[c.Source-1 : c.Source]
		}
		ctx, cancel := context.WithTimeout(ctx, c.Timeout)
		defer cancel()
		for _, db := range sources {
			err := resnapshot(ctx, cluster, db)
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = fmt.Errorf("no snapshot within %s; the nodes go on trying, and `seatgrid status` shows how it stands", c.Timeout)
			}
			if err != nil {
				return fmt.Errorf("source %d: %w", db.Number.Ordinal(), err)
			}
		}
		return nil
	})
}

// resnapshot drops a source's replication slot, which makes its listener take a snapshot. It then waits
// for the journal to begin a new span from that snapshot, unless no node is running to take it.
func resnapshot(ctx context.Context, cluster *source.Cluster, db *source.DB) error {
	journal := state.JournalOf(db)
	registry := state.RegistryOf(cluster)
	number := db.Number.Ordinal()
	head, err := journal.Head(ctx)
	if err != nil {
		return err
	}
	if _, err := db.DropSlot(ctx); err != nil {
		return err
	}
	lastPrinted := ""
	for {
		spans, err := journal.Spans(ctx)
		if err != nil {
			return err
		}
		if last := len(spans) - 1; last >= 0 && head.Before(spans[last].From) {
			fmt.Printf("Source %d has a new snapshot as of %s, and the nodes are loading it.\n", number, cdc.Stamp(spans[last].From))
			return nil
		}
		nodes, err := registry.Nodes(ctx, silentFor)
		if err != nil {
			return err
		}
		if len(nodes) == 0 {
			fmt.Printf("Source %d: no node is running. The first to start takes a new snapshot.\n", number)
			return nil
		}
		listener, err := journal.Listener(ctx)
		if err != nil {
			return err
		}
		if message := cmp.Or(listener.Fault, "waiting for the listener's snapshot"); message != lastPrinted {
			lastPrinted = message
			fmt.Fprintf(os.Stderr, "Source %d: %s\n", number, printable(message))
		}
		if !pace.Sleep(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
}
