package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"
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
	nodes := [][]string{{"NODE", "HTTP", "STATE", "PARTITIONS", "COPIES"}}
	for _, n := range status.Nodes {
		nodes = append(nodes, []string{n.Address, cmp.Or(n.HTTP, "-"), n.State, fmt.Sprintf("%d of %d", n.Partitions, status.Partitions), strconv.Itoa(n.Copies)})
	}
	sources := [][]string{{"SOURCE", "DATABASE", "LISTENER", "EPOCH", "POSITION", "LAG", "WAL BEHIND", "WAL KEPT", "MISSING", "SHORT", "FAULT"}}
	for _, s := range status.Sources {
		lag := "-"
		if s.Position != "" {
			lag = time.Duration(s.LagSeconds * float64(time.Second)).Round(time.Millisecond).String()
		}
		sources = append(sources, []string{
			strconv.Itoa(s.Source), s.Database, cmp.Or(s.Leader, "-"), fmt.Sprint(s.Epoch), cmp.Or(string(s.Position), "-"), lag,
			megabytes(s.LagBytes), megabytes(s.RetainedWALBytes), strconv.Itoa(s.MissingPartitions), strconv.Itoa(s.ShortPartitions), cmp.Or(s.Fault, "-"),
		})
	}
	tables := [][][]string{nodes, sources}
	if len(status.Disagreements) > 0 {
		flags := [][]string{{"FLAG", "NODE", "GIVEN", "IN USE"}}
		for _, d := range status.Disagreements {
			flags = append(flags, []string{d.Flag, d.Node, d.Given, d.InUse})
		}
		tables = append(tables, flags)
	}
	badRows := [][]string{{"SOURCE", "BAD ROW"}}
	for _, s := range status.Sources {
		for _, row := range s.BadRows {
			badRows = append(badRows, []string{strconv.Itoa(s.Source), row})
		}
	}
	if len(badRows) > 1 {
		tables = append(tables, badRows)
	}
	for _, table := range tables {
		printTable(table)
		fmt.Println()
	}
	fmt.Println(printable(status.Verdict))
	return nil
}

func megabytes(bytes uint64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
