package main

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/source"
)

type followProblemsCommand struct {
	databases `embed:""`
	format    `embed:""`
}

// problemLine is the JSON form of a followed.Problem.
type problemLine struct {
	Database    string `json:"database"`
	Table       string `json:"table"`
	Ticket      string `json:"ticket"`
	Cause       string `json:"cause"`
	Overlap     bool   `json:"overlap"`
	TripID      string `json:"trip_id,omitempty"`
	ServiceDate string `json:"service_date,omitempty"`
}

func (c *followProblemsCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(cluster *source.Cluster) error {
		problems, err := followed.NewStore(cluster).Problems(ctx)
		if err != nil {
			return err
		}
		lines := []problemLine{}
		for _, p := range problems {
			line := problemLine{Database: p.Database, Table: p.Part, Ticket: p.Ticket, Cause: p.Cause, Overlap: p.Overlap, TripID: p.TripID}
			if p.TripID != "" {
				line.ServiceDate = p.Date.String()
			}
			lines = append(lines, line)
		}
		if c.JSON {
			return printJSON(lines)
		}
		if len(lines) == 0 {
			fmt.Println("No followed row has a problem.")
			return nil
		}
		table := [][]string{{"DATABASE", "TABLE", "TICKET", "TRIP", "DATE", "CAUSE"}}
		for _, line := range lines {
			table = append(table, []string{line.Database, line.Table, line.Ticket, line.TripID, line.ServiceDate, line.Cause})
		}
		printTable(table)
		return nil
	})
}
