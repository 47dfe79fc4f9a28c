package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/client"
)

type boardCommand struct {
	Station    string    `arg:"" help:"A city, or a station's id, code, name or pinyin."`
	At         time.Time `placeholder:"TIME" help:"Start the board at this RFC 3339 time (default now)."`
	Limit      int       `default:"20" help:"The most departures to show."`
	Consistent bool      `help:"Wait for everything committed so far."`
	remote     `embed:""`
	format     `embed:""`
}

func (c *boardCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	board, err := node.Departures(ctx, client.BoardQuery{Station: c.Station, At: c.At, Limit: c.Limit}, client.Freshness{Consistent: c.Consistent})
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(board)
	case len(board.Departures) == 0:
		fmt.Println("No train leaves there within 24 hours.")
	default:
		printTable(boardTable(board))
	}
	return nil
}

func boardTable(board client.Board) [][]string {
	table := [][]string{{"DEPARTS", "EXPECTED", "TRAIN", "FROM", "TO", "SEATS TO THE END"}}
	for _, d := range board.Departures {
		expected := strings.ReplaceAll(d.Status, "_", " ")
		if d.Status == "late" || d.Status == "early" {
			expected = d.ExpectedDeparts.Format("15:04")
		}
		var seats []string
		for _, class := range slices.Sorted(maps.Keys(d.Remaining)) {
			seats = append(seats, fmt.Sprintf("%s %d", class, d.Remaining[class]))
		}
		table = append(table, []string{d.Departs.Format("01-02 15:04"), expected, d.Train, board.Stations[d.From], board.Stations[d.To], strings.Join(seats, ", ")})
	}
	return table
}
