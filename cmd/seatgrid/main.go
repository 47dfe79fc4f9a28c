package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Demo     demoCommand     `cmd:"" help:"Run a private Postgres, three nodes and simulated sales on a sample network."`
	Migrate  migrateCommand  `cmd:"" help:"Create or upgrade the schema and the publication in each source."`
	Import   importCommand   `cmd:"" help:"Load a GTFS feed and a sales plan, and open its runs."`
	Plan     planCommand     `cmd:"" help:"Put the current feed under a new sales plan, while running."`
	Restore  restoreCommand  `cmd:"" help:"Go back to the feed and plan of an earlier timetable version, while running."`
	Serve    serveCommand    `cmd:"" help:"Run one node."`
	Follow   followCommand   `cmd:"" help:"Follow a railway's own ticket databases."`
	Keys     keysCommand     `cmd:"" help:"Manage API keys."`
	Query    queryCommand    `cmd:"" help:"Show the seats left between two places."`
	Board    boardCommand    `cmd:"" help:"Show the next departures from a station, with expected times and seats."`
	Lookup   lookupCommand   `cmd:"" help:"Show a passenger's live tickets."`
	Run      runCommand      `cmd:"" help:"Cancel, delay or otherwise change one run."`
	Status   statusCommand   `cmd:"" help:"Show the cluster's health."`
	Nodes    nodesCommand    `cmd:"" help:"Manage the list of nodes."`
	Inspect  inspectCommand  `cmd:"" help:"Show where a run lives in the grid, and how far each copy has come."`
	Ready    readyCommand    `cmd:"" help:"Exit 0 if a node is ready for requests, for health checks."`
	Verify   verifyCommand   `cmd:"" help:"Compare every copy in the grid with Postgres."`
	Report   reportCommand   `cmd:"" help:"Show what each run has sold."`
	CDC      cdcCommand      `cmd:"" name:"cdc" help:"Read, replay and reset the change stream."`
	Simulate simulateCommand `cmd:"" help:"Sell, refund and change tickets by SQL."`
	Sample   sampleCommand   `cmd:"" help:"Write the sample network's GTFS feed and plan into a folder."`
}

// forgetEmptyVariables treats SEATGRID_X= as unset, which is what a template with no value leaves behind.
func forgetEmptyVariables() {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if value == "" && strings.HasPrefix(name, "SEATGRID_") {
			os.Unsetenv(name)
		}
	}
}

func main() {
	forgetEmptyVariables()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	var cli commands
	parsed := kong.Parse(&cli,
		kong.Name("seatgrid"),
		kong.Description("Exact remaining seats for a railway, at memory speed."),
		kong.DefaultEnvars("SEATGRID"),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.ExplicitGroups(replayGroups),
	)
	err := parsed.Run()
	if err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		fmt.Fprintln(os.Stderr, "seatgrid:", printable(err.Error()))
		os.Exit(1)
	}
}
