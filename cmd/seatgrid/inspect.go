package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/client"
)

type inspectCommand struct {
	Train  string `arg:"" help:"A train's number, or a trip id."`
	Date   string `arg:"" help:"The run's service date."`
	remote `embed:""`
	format `embed:""`
}

func (c *inspectCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	run, err := node.Inspect(ctx, c.Train, c.Date)
	if err != nil {
		return inFlags(err)
	}
	if c.JSON {
		return printJSON(run)
	}
	fmt.Println(printable(fmt.Sprintf("Train %s (trip %s) of %s is in partition %d of source %d.",
		run.Train, run.TripID, run.ServiceDate, run.Partition, run.Source)))
	fmt.Println()
	printTable(copiesTable(run))
	fmt.Println()
	if run.EntryError != "" {
		fmt.Println(printable(fmt.Sprintf("Olric's Get of key %s failed: %s", run.Key, run.EntryError)))
		return nil
	}
	entry, err := hex.DecodeString(run.Entry)
	if err != nil {
		return fmt.Errorf("the node sent a damaged entry: %w", err)
	}
	fmt.Println(printable(fmt.Sprintf("Olric's Get of key %s returns %d bytes:", run.Key, len(entry))))
	fmt.Print(hex.Dump(entry))
	return nil
}

func copiesTable(run client.Inspection) [][]string {
	table := [][]string{{"NODE", "ROLE", "COPY", "POSITION", "LAG"}}
	for _, c := range run.Copies {
		role := "backup owner"
		switch slices.Index(run.Owners, c.Node) {
		case 0:
			role = "primary owner"
		case -1:
			role = "former owner"
		}
		lag := "-"
		if c.State == "following" || c.LagSeconds > 0 {
			lag = fmt.Sprintf("%.3fs", c.LagSeconds)
		}
		state := strings.TrimSuffix(c.State+": "+c.Detail, ": ")
		table = append(table, []string{c.Node, role, state, cmp.Or(string(c.Position), "-"), lag})
	}
	return table
}
