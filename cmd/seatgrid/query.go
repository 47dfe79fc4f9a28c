package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/rail"
)

type queryCommand struct {
	From       string `arg:"" help:"A city, or a station's id, code, name or pinyin."`
	To         string `arg:"" help:"Likewise."`
	Date       string `arg:"" optional:"" help:"The day of boarding (default today)."`
	Class      string `help:"Show only this class."`
	Train      string `help:"Show only this train."`
	Consistent bool   `help:"Wait for everything committed so far."`
	remote     `embed:""`
	format     `embed:""`
}

func (c *queryCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	query := client.Query{From: c.From, To: c.To, Date: c.Date, Class: c.Class, Train: c.Train}
	answer, err := node.Availability(ctx, query, client.Freshness{Consistent: c.Consistent})
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(answer)
	case len(answer.Trains) == 0:
		fmt.Printf("No direct train matches on that day, or all have left. Searched from %s to %s.\n", answer.Places.From.Name, answer.Places.To.Name)
	default:
		printTable(availabilityTable(answer))
	}
	return nil
}

// availabilityTable has a row for each ride, and a column for each class that any of them has.
func availabilityTable(answer client.Availability) [][]string {
	seen := map[string]int{}
	for _, row := range answer.Trains {
		maps.Copy(seen, row.Remaining)
	}
	classes := slices.Sorted(maps.Keys(seen))
	table := [][]string{append([]string{"TRAIN", "FROM", "TO", "DEPARTS", "ARRIVES", "TAKES"}, classes...)}
	for _, row := range answer.Trains {
		minutes := int(row.Arrives.Sub(row.Departs) / time.Minute)
		cells := []string{
			row.Train, answer.Stations[row.From], answer.Stations[row.To],
			row.Departs.Format("01-02 15:04"), arrival(row.Ride), fmt.Sprintf("%dh%02d", minutes/60, minutes%60),
		}
		for _, class := range classes {
			cell := "-"
			if n, ok := row.Remaining[class]; ok {
				cell = strconv.Itoa(n)
			}
			cells = append(cells, cell)
		}
		if row.Mode != "" {
			cells = append(cells, row.Mode)
		}
		if row.Times != "" {
			cells = append(cells, row.Times+" times")
		}
		if note := delayNote(row.Ride); note != "" {
			cells = append(cells, note)
		}
		if !row.OnSaleAt.IsZero() {
			cells = append(cells, "on sale from "+row.OnSaleAt.Format("01-02 15:04"))
		}
		if row.Exact != nil && !*row.Exact {
			cells = append(cells, "not exact; see `seatgrid follow problems`")
		}
		table = append(table, cells)
	}
	return table
}

// arrival returns the time of arrival. One on a later day is marked as in a printed timetable: 07:15+1.
func arrival(ride client.Ride) string {
	text := ride.Arrives.Format("15:04")
	if days := rail.DateOf(ride.Arrives) - rail.DateOf(ride.Departs); days != 0 {
		text += fmt.Sprintf("%+d", int(days))
	}
	return text
}
