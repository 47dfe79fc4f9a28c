package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/seatgrid/seatgrid/client"
)

type statusCommand struct {
	remote `embed:""`
	format `embed:""`
}

func (c *statusCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	status, err := node.Status(ctx)
	if err != nil {
		return inFlags(err)
	}
	if c.JSON {
		return printJSON(status)
	}
	printSection(nodesTable(status))
	printSection(sourcesTable(status.Sources))
	if len(status.Followed) > 0 {
		printSection(followedTable(status.Followed))
	}
	if len(status.Disagreements) > 0 {
		printSection(disagreementsTable(status.Disagreements))
	}
	if table := badRowsTable(status.Sources); len(table) > 1 {
		printSection(table)
	}
	if table := writeBackTable(status); len(table) > 1 {
		printSection(table)
	}
	if len(status.Troubles) > 0 {
		printSection(troublesTable(status.Troubles))
	}
	// Scripts take the verdict from the last line.
	fmt.Println(printable(status.Verdict))
	return nil
}

func printSection(table [][]string) {
	printTable(table)
	fmt.Println()
}

func nodesTable(status client.Status) [][]string {
	table := [][]string{{"NODE", "HTTP", "STATE", "PARTITIONS", "COPIES"}}
	for _, n := range status.Nodes {
		partitions := fmt.Sprintf("%d of %d", n.Partitions, status.Partitions)
		table = append(table, []string{n.Address, cmp.Or(n.HTTP, "-"), n.State, partitions, strconv.Itoa(n.Copies)})
	}
	return table
}

func sourcesTable(sources []client.SourceStatus) [][]string {
	table := [][]string{{"SOURCE", "DATABASE", "LISTENER", "EPOCH", "POSITION", "LAG", "WAL BEHIND", "WAL KEPT", "MISSING", "SHORT", "FAULT"}}
	for _, s := range sources {
		lag := "-"
		if s.Position != "" {
			lag = time.Duration(s.LagSeconds * float64(time.Second)).Round(time.Millisecond).String()
		}
		table = append(table, []string{
			strconv.Itoa(s.Source), s.Database, cmp.Or(s.Leader, "-"), fmt.Sprint(s.Epoch),
			cmp.Or(string(s.Position), "-"), lag, megabytes(s.LagBytes), megabytes(s.RetainedWALBytes),
			strconv.Itoa(s.MissingPartitions), strconv.Itoa(s.ShortPartitions), cmp.Or(s.Fault, "-"),
		})
	}
	return table
}

func followedTable(databases []client.FollowedStatus) [][]string {
	table := [][]string{{"FOLLOWED", "FOLLOWER", "PHASE", "LAG", "WAL KEPT", "PROBLEMS", "WAITING", "FAULT"}}
	for _, d := range databases {
		phase, lag := d.Phase, "-"
		if d.RowsExpected > 0 {
			phase += fmt.Sprintf(" (%d of about %d rows)", d.RowsRead, d.RowsExpected)
		}
		if d.Loaded {
			lag = time.Duration(d.LagSeconds * float64(time.Second)).Round(time.Millisecond).String()
		}
		table = append(table, []string{
			d.Database, cmp.Or(d.Follower, "-"), phase, lag, megabytes(d.RetainedWALBytes),
			fmt.Sprint(d.Problems), fmt.Sprint(d.Waiting), cmp.Or(d.Fault, d.Warning, "-"),
		})
	}
	return table
}

func disagreementsTable(disagreements []client.Disagreement) [][]string {
	table := [][]string{{"FLAG", "NODE", "GIVEN", "IN USE"}}
	for _, d := range disagreements {
		table = append(table, []string{d.Flag, d.Node, d.Given, d.InUse})
	}
	return table
}

func badRowsTable(sources []client.SourceStatus) [][]string {
	table := [][]string{{"SOURCE", "BAD ROW"}}
	for _, s := range sources {
		for _, row := range s.BadRows {
			table = append(table, []string{strconv.Itoa(s.Source), row})
		}
	}
	return table
}

func troublesTable(troubles []client.Trouble) [][]string {
	table := [][]string{{"SEVERITY", "TROUBLE, AND WHAT TO DO"}}
	for _, t := range troubles {
		table = append(table, []string{t.Severity, t.What + "; " + t.Action})
	}
	return table
}

func megabytes(bytes uint64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
