package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/seatgrid/seatgrid/client"
)

type runLogCommand struct {
	TripID string `arg:"" optional:"" name:"trip" help:"A run's trip id. Leave it out for all runs."`
	Date   string `arg:"" optional:"" help:"The run's service date."`
	Limit  int    `default:"100" help:"The most entries to show."`
	remote `embed:""`
	format `embed:""`
}

func (c *runLogCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	log, err := node.RunLog(ctx, c.TripID, c.Date, c.Limit)
	switch {
	case err != nil:
		return inFlags(err)
	case c.JSON:
		return printJSON(log)
	case len(log.Entries) == 0:
		fmt.Println("The log is empty.")
		return nil
	}
	table := [][]string{{"AT (UTC)", "TRIP", "DATE", "BY", "WHAT", "WHY"}}
	for _, entry := range log.Entries {
		table = append(table, []string{entry.At.Format("2006-01-02 15:04:05"), entry.TripID, entry.ServiceDate, entry.By, describeEntry(&entry), entry.Reason})
	}
	printTable(table)
	return nil
}

func describeEntry(entry *client.RunLogEntry) string {
	override := entry.Override
	if override == nil {
		text, _ := json.Marshal(entry.Change) // it has just been decoded
		return string(text)
	}
	text := fmt.Sprintf("%s at %s despite %s", override.Direction, override.Station, override.Refusal)
	if override.TicketText != "" {
		text += fmt.Sprintf(", ticket %s", override.TicketText)
	}
	return text
}

// delayNote says when a ride is expected, or is empty if it is on time.
func delayNote(ride client.Ride) string {
	switch departs, arrives := ride.ExpectedDeparts, ride.ExpectedArrives; {
	case !departs.IsZero() && !arrives.IsZero():
		return "expected " + departs.Format("15:04") + " to " + arrives.Format("15:04")
	case !departs.IsZero():
		return "expected to leave " + departs.Format("15:04")
	case !arrives.IsZero():
		return "expected to arrive " + arrives.Format("15:04")
	}
	return ""
}

// ticketNote says what has happened to a ticket's train, or is empty if nothing has.
func ticketNote(ticket *client.Ticket) string {
	switch ticket.TrainStatus {
	case "cancelled":
		return "train cancelled"
	case "stop_skipped":
		return "stop skipped"
	}
	return delayNote(ticket.Ride)
}
