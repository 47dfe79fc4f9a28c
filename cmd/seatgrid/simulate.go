package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/source"
)

type simulateCommand struct {
	databases `embed:""`
	Rate      float64       `default:"100" help:"Changes a second; 0 is flat out."`
	Duration  time.Duration `help:"Stop after this long. By default, run until interrupted."`
	Count     int           `help:"Stop after this many changes."`
	Fill      int           `placeholder:"N" help:"Instead, sell N tickets in bulk on runs that have none, and stop."`
	Workers   int           `default:"4" help:"Concurrent ticket windows."`
	Seed      uint64        `help:"Repeat an earlier run's choices. By default, a random one."`
	Now       time.Time     `placeholder:"TIME" help:"Start the railway's clock at this RFC 3339 time, as for serve."`

	BesideRealTickets bool `help:"Write made-up tickets even into databases that have real ones."`
}

func (c *simulateCommand) Run(ctx context.Context) error {
	if c.Seed == 0 {
		c.Seed = rand.Uint64()
	}
	return c.with(ctx, func(cluster *source.Cluster) error {
		if err := c.checkTickets(ctx, cluster); err != nil {
			return err
		}
		if c.Fill > 0 {
			return c.fill(ctx, cluster)
		}
		return c.sell(ctx, cluster)
	})
}

func (c *simulateCommand) fill(ctx context.Context, cluster *source.Cluster) error {
	selling := progress{label: "Selling"}
	err := simulate.Fill(ctx, cluster, simulate.FillOptions{Tickets: c.Fill, Seed: c.Seed, Progress: selling.set})
	selling.close()
	if err != nil {
		return err
	}
	fmt.Printf("Sold %d tickets.\n", c.Fill)
	return nil
}

// sell changes tickets one by one until the duration, the count or an interrupt ends it.
func (c *simulateCommand) sell(ctx context.Context, cluster *source.Cluster) error {
	if c.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Duration)
		defer cancel()
	}
	var printedFailures int64
	t, err := simulate.Run(ctx, cluster, simulate.Options{
		Rate: c.Rate, Seed: c.Seed, Workers: c.Workers, Count: c.Count, Now: node.ClockFrom(c.Now),
		Progress: func(t simulate.Totals) {
			if t.Failures > printedFailures {
				fmt.Fprintf(os.Stderr, "%d changes failed: %v\n", t.Failures-printedFailures, t.LastError)
				printedFailures = t.Failures
			}
		},
	})
	if err != nil {
		return err
	}
	fmt.Printf("%d changes with seed %d: %d sold, %d paid, %d expired, %d refunded, %d changed, %d reseated; %d conflicts.\n",
		t.Changes(), c.Seed, t.Sold, t.Paid, t.Expired, t.Refunded, t.Changed, t.Reseated, t.Conflicts)
	return nil
}

// checkTickets guards against a SEATGRID_DB that still names production.
func (c *simulateCommand) checkTickets(ctx context.Context, cluster *source.Cluster) error {
	if c.BesideRealTickets {
		return nil
	}
	err := simulate.CheckOnlyMadeUp(ctx, cluster)
	if errors.Is(err, simulate.ErrRealTickets) {
		return fmt.Errorf("%w, so nothing was changed; check --db and SEATGRID_DB, or give --beside-real-tickets to sell its seats to made-up passengers", err)
	}
	return err
}
