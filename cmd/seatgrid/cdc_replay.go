package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/seatgrid/seatgrid/internal/node"
)

const (
	liveForm    = "live"
	replayForms = "give --from T (with --server and --key) to rebuild the live grid, or --to T (with --db) to serve a scratch grid"
)

var replayGroups = []kong.Group{
	{Key: liveForm, Title: "Rebuild the live grid:"},
	{Key: "scratch", Title: "Serve a scratch grid:"},
}

type replayCommand struct {
	Live    liveReplay    `embed:"" group:"live"`
	Scratch scratchReplay `embed:"" group:"scratch"`
}

// Run chooses the form by the flags that were typed, because a SEATGRID_ variable may have been set for
// the other form or for another command. If none were typed, the variables must suit exactly one form.
func (c *replayCommand) Run(ctx context.Context, parsed *kong.Context) error {
	liveFlags, scratchFlags := typedReplayFlags(parsed)
	if liveFlags != nil && scratchFlags != nil {
		return fmt.Errorf("--%s and --%s do not go together; %s", slices.Min(liveFlags), slices.Max(scratchFlags), replayForms)
	}
	live := c.Live.From != "" && scratchFlags == nil
	scratch := c.Scratch.To != "" && liveFlags == nil
	switch {
	case live && !scratch:
		return c.Live.run(ctx)
	case scratch && !live:
		return c.Scratch.run(ctx)
	}
	return errors.New(replayForms)
}

// typedReplayFlags returns the names of each form's flags that are on the command line.
func typedReplayFlags(parsed *kong.Context) (live, scratch []string) {
	for _, typed := range parsed.Path {
		if typed.Flag == nil || typed.Flag.Group == nil {
			continue
		}
		if typed.Flag.Group.Key == liveForm {
			live = append(live, typed.Flag.Name)
		} else {
			scratch = append(scratch, typed.Flag.Name)
		}
	}
	return live, scratch
}

type liveReplay struct {
	From   string `placeholder:"T" help:"Start from the last checkpoint before this position or RFC 3339 time."`
	DryRun bool   `help:"Say what differs, and replace nothing."`
	remote `embed:""`
	format `embed:""`
}

func (c *liveReplay) run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	bar := progress{label: "replaying"}
	report, err := node.Replay(ctx, c.From, c.DryRun, bar.setSteps)
	bar.close()
	if err != nil {
		return inFlags(err)
	}
	return printReport(report, c.format)
}

type scratchReplay struct {
	To              string `placeholder:"T" help:"Stand at this position or RFC 3339 time."`
	databases       `embed:""`
	HTTP            string  `default:"127.0.0.1:8090" placeholder:"ADDR" help:"Where to serve HTTP (default ${default})."`
	Speed           float64 `placeholder:"N" help:"Then play on at N times real time."`
	node.HTTPConfig `embed:""`
	logging         `embed:""`
}

func (c *scratchReplay) run(ctx context.Context) error {
	if c.Speed < 0 || math.IsNaN(c.Speed) || math.IsInf(c.Speed, 0) {
		return errors.New("--speed takes a number above zero, such as 10; leave it out to stand still")
	}
	urls, err := c.urls()
	if err != nil {
		return err
	}
	c.Log = c.logger()
	grid, err := node.StartScratch(ctx, urls, c.HTTP, c.To, c.HTTPConfig)
	if err != nil {
		return err
	}
	defer grid.Close()
	c.Log.Info("serving a scratch grid", "url", grid.URL, "moment", grid.Moment().UTC())
	if c.Speed > 0 {
		err := grid.Play(ctx, c.Speed)
		if ctx.Err() == nil { // an interrupt is the usual way to stop, and no failure
			return err
		}
	}
	<-ctx.Done()
	return nil
}
