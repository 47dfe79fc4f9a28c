package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/seatgrid/seatgrid/internal/booking/report"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const maxReportDays = 400

type reportCommand struct {
	Date      string `arg:"" optional:"" help:"The first service day; by default, all that are open."`
	Days      int    `default:"1" help:"How many days from that date."`
	Train     string `help:"Only this train or trip_id."`
	CSV       bool   `name:"csv" help:"Print CSV, with a row for each leg of each run."`
	format    `embed:""`
	databases `embed:""`
}

func (c *reportCommand) Run(ctx context.Context) error {
	if c.CSV && c.JSON {
		return errors.New("give either --csv or --json")
	}
	if c.Days < 1 || c.Days > maxReportDays {
		return fmt.Errorf("--days takes from 1 up to the limit of %d", maxReportDays)
	}
	return c.with(ctx, func(cluster *source.Cluster) error {
		runs, err := c.read(ctx, cluster)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(runs)
		case c.CSV:
			return writeReportCSV(os.Stdout, runs)
		}
		printTable(reportTable(runs))
		return nil
	})
}

func reportTable(runs []report.Run) [][]string {
	percent := func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
	table := [][]string{{"DATE", "TRAIN", "STATUS", "SEATS", "SOLD", "HELD", "REVENUE", "LOAD", "LOAD BY LEG"}}
	for _, r := range runs {
		legs := r.Legs[0].From
		for _, leg := range r.Legs {
			legs += " " + percent(leg.Load) + " " + leg.To
		}
		revenue := strings.TrimSpace(r.Revenue.String() + " " + r.Currency)
		if r.Unpriced > 0 {
			revenue += fmt.Sprintf(" (%d unpriced)", r.Unpriced)
		}
		if r.Stranded > 0 {
			revenue += fmt.Sprintf(" (without %s to refund to %d stranded)", r.ToRefund, r.Stranded)
		}
		table = append(table, []string{
			r.ServiceDate, r.Train, r.Status, strconv.Itoa(r.Seats), strconv.Itoa(r.Sold), strconv.Itoa(r.Held),
			revenue, percent(r.Load), legs,
		})
	}
	return table
}

// read returns the reports of the days and the train that the flags name.
func (c *reportCommand) read(ctx context.Context, cluster *source.Cluster) ([]report.Run, error) {
	catalog, err := importer.New(cluster).Catalog(ctx, nil)
	if err != nil {
		return nil, err
	}
	days := catalog.Window.Days
	first := catalog.Window.Last + 1 - rail.Date(days)
	if c.Date != "" {
		if first, err = rail.ParseDate(c.Date); err != nil {
			return nil, err
		}
		days = c.Days
	}
	train := strings.TrimSpace(c.Train)
	runs := []report.Run{}
	for day := range rail.Date(days) {
		reports, err := report.ForDay(ctx, cluster, catalog.Timetable, first+day)
		if err != nil {
			return nil, err
		}
		for _, r := range reports {
			trip := timetable.Trip{ID: r.TripID, Train: r.Train}
			if train == "" || trip.IsCalled(train) {
				runs = append(runs, r)
			}
		}
	}
	return runs, nil
}

// writeReportCSV gives a run's own totals on its first leg only, so that a column's sum is right.
func writeReportCSV(out io.Writer, runs []report.Run) error {
	rows := [][]string{{"service_date", "train", "trip_id", "status", "seats", "leg", "from", "to", "leg_sold", "leg_load", "sold", "held", "revenue", "currency", "unpriced",
		"stranded", "to_refund"}}
	for _, r := range runs {
		totals := []string{
			strconv.Itoa(r.Sold), strconv.Itoa(r.Held), r.Revenue.String(), textCell(r.Currency), strconv.Itoa(r.Unpriced),
			strconv.Itoa(r.Stranded), r.ToRefund.String(),
		}
		for i, leg := range r.Legs {
			rows = append(rows, append([]string{
				r.ServiceDate, textCell(r.Train), textCell(r.TripID), r.Status, strconv.Itoa(r.Seats), strconv.Itoa(i + 1),
				textCell(leg.From), textCell(leg.To), strconv.Itoa(leg.Sold), strconv.FormatFloat(leg.Load, 'f', -1, 64),
			}, totals...))
			clear(totals)
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// textCell keeps a spreadsheet from running text from a feed as a formula.
func textCell(text string) string {
	text = oneLine(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
