package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/client"
)

// runOfTickets names the run whose tickets a command deals with.
type runOfTickets struct {
	Trip   string `arg:"" help:"The trip_id."`
	Date   string `arg:"" help:"The service date."`
	remote `embed:""`
	format `embed:""`
}

type manifestCommand struct {
	runOfTickets `embed:""`
}

func (c *manifestCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	manifest, err := node.Manifest(ctx, c.Trip, c.Date)
	if err != nil {
		return inFlags(err)
	}
	if c.JSON {
		return printJSON(manifest)
	}
	table := [][]string{{"TICKET", "CLASS", "SEAT", "FROM", "TO", "STATUS", "PASSENGER", "STRANDED"}}
	stranded := 0
	for _, t := range manifest.Tickets {
		passenger := t.Name
		if t.Database != "" {
			passenger = t.Database + " " + t.Key
		} else if t.IDNumberEnd != "" {
			passenger += " …" + t.IDNumberEnd
		}
		if t.Stranded != "" {
			stranded++
		}
		table = append(table, []string{
			t.IDText, t.Class, cmp.Or(t.Label, "-"), t.FromName, t.ToName, t.Status, cmp.Or(passenger, "-"), cmp.Or(t.Stranded, "-"),
		})
	}
	printTable(table)
	fmt.Printf("%d tickets, %d of them stranded.\n", len(manifest.Tickets), stranded)
	return nil
}

type refundAllCommand struct {
	runOfTickets `embed:""`
	All          bool `help:"Refund every ticket, and not only those of stranded passengers."`
}

func (c *refundAllCommand) Run(ctx context.Context) error {
	return c.report("refunding", func(node *client.Client, progress func(done, total int)) (client.RunTicketsReport, error) {
		return node.RefundAll(ctx, c.Trip, c.Date, client.RefundAllRequest{All: c.All}, progress)
	})
}

type rebookAllCommand struct {
	runOfTickets `embed:""`
	All          bool `help:"Rebook every ticket, and not only those of stranded passengers."`
	WithinHours  int  `default:"24" help:"How much later a new train may leave."`
}

func (c *rebookAllCommand) Run(ctx context.Context) error {
	return c.report("rebooking", func(node *client.Client, progress func(done, total int)) (client.RunTicketsReport, error) {
		return node.RebookAll(ctx, c.Trip, c.Date, client.RebookAllRequest{All: c.All, WithinHours: c.WithinHours}, progress)
	})
}

// report makes a call behind a progress bar, and prints what has become of each ticket.
func (c *runOfTickets) report(label string, call func(*client.Client, func(done, total int)) (client.RunTicketsReport, error)) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	bar := progress{label: label}
	report, err := call(node, bar.setSteps)
	bar.close()
	if err != nil {
		return inFlags(err)
	}
	if c.JSON {
		return printJSON(report)
	}
	table := [][]string{{"TICKET", "OUTCOME", "DETAIL"}}
	for _, t := range report.Tickets {
		detail := cmp.Or(t.Reason, "-")
		if r := t.Replacement; r != nil {
			detail = fmt.Sprintf("ticket %s, train %s at %s, %s", r.IDText, r.Train, r.Departs.Format("2006-01-02 15:04"), r.Label)
		}
		table = append(table, []string{t.IDText, t.Outcome, detail})
	}
	if len(report.Tickets) > 0 {
		printTable(table)
	}
	fmt.Printf("%d refunded, %d rebooked, %d left as they were.\n", report.Refunded, report.Rebooked, report.Left)
	return nil
}
