package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/seatgrid/seatgrid/client"
)

type verifyCommand struct {
	Repair bool `help:"Replace the copies that differ, and restore missing runs."`
	remote `embed:""`
	format `embed:""`
}

func (c *verifyCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	bar := progress{label: "verifying"}
	report, err := node.Verify(ctx, c.Repair, bar.setSteps)
	bar.close()
	if err != nil {
		return inFlags(err)
	}
	if err := printReport(report, c.format); err != nil {
		return err
	}
	if report.Differing == 0 || report.Mended {
		return nil
	}
	if c.Repair {
		return fmt.Errorf("%d tickets in Postgres must be corrected or refunded by hand", report.Unmended)
	}
	return errors.New("the grid differs from Postgres, or Postgres holds bad rows; `seatgrid verify --repair` mends all but bad tickets")
}

// printReport prints the outcome of a verify or a replay.
func printReport(report client.Audit, f format) error {
	if f.JSON {
		return printJSON(report)
	}
	for _, c := range report.Checkpoints {
		fmt.Printf("source %d: from the checkpoint of %s\n", c.Source, c.AsOf.Format(time.RFC3339))
	}
	if report.Differing == 0 {
		fmt.Printf("%d copies compared: no differences\n", report.Copies)
		return nil
	}
	printTable(differencesTable(report.Differences))
	if report.Differing > len(report.Differences) {
		fmt.Printf("and %d more\n", report.Differing-len(report.Differences))
	}
	outcome := "not mended"
	if report.Mended {
		outcome = "mended"
	} else if report.Unmended > 0 {
		outcome = fmt.Sprintf("%d of them not mended", report.Unmended)
	}
	fmt.Printf("%d copies compared: %d differing, %s\n", report.Copies, report.Differing, outcome)
	return nil
}

func differencesTable(differences []client.Difference) [][]string {
	table := [][]string{{"NODE", "SOURCE", "PARTITION", "TRIP", "DATE", "TICKET", "DIFFERENCE"}}
	for _, d := range differences {
		ticket := "-"
		if d.Ticket != 0 {
			ticket = fmt.Sprint(d.Ticket)
		}
		table = append(table, []string{
			cmp.Or(d.Node, "-"), strconv.Itoa(d.Source), strconv.Itoa(d.Partition),
			cmp.Or(d.TripID, "-"), cmp.Or(d.ServiceDate, "-"), ticket, d.What,
		})
	}
	return table
}
