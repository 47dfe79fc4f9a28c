package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/seatgrid/seatgrid/client"
)

type lookupCommand struct {
	Number     []string `arg:"" optional:"" help:"The document's number. Leave it out to give it on stdin, where no shell history keeps it."`
	IDType     string   `name:"id-type" default:"resident" help:"resident, passport or another kind of document."`
	Consistent bool     `help:"Wait for everything committed so far."`
	remote     `embed:""`
	format     `embed:""`
}

func (c *lookupCommand) Run(ctx context.Context) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	number, err := c.number(ctx)
	if err != nil {
		return err
	}
	found, err := node.Lookup(ctx, client.Document{Type: c.IDType, Number: number}, client.Freshness{Consistent: c.Consistent})
	switch {
	case err != nil:
		return inFlags(err)
	case c.JSON:
		return printJSON(found)
	case found.Hint != "":
		fmt.Printf("No live tickets: %s.\n", printable(found.Hint))
	case len(found.Tickets) == 0:
		fmt.Println("No live tickets.")
	default:
		printTable(ticketsTable(found.Tickets))
	}
	return nil
}

func ticketsTable(tickets []client.Ticket) [][]string {
	table := [][]string{{"TICKET", "TRAIN", "FROM", "TO", "DEPARTS", "ARRIVES", "CLASS", "COACH", "SEAT", "STATUS"}}
	for _, t := range tickets {
		coach := strconv.Itoa(t.Coach)
		if t.Coach == 0 && t.Seat == 0 {
			coach = "-"
		}
		table = append(table, []string{
			fmt.Sprint(t.ID), t.Train, t.FromName, t.ToName, t.Departs.Format("2006-01-02 15:04"), arrival(t.Ride),
			t.Class, coach, t.Label, t.Status, ticketNote(&t),
		})
	}
	return table
}

// number returns the document's number from the arguments, or else from stdin. It joins the arguments,
// because people type a long number in groups.
func (c *lookupCommand) number(ctx context.Context) (string, error) {
	if number := strings.Join(c.Number, ""); number != "" && number != "-" {
		return number, nil
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprint(os.Stderr, "Document number: ")
	}
	read := make(chan string, 1)
	// Reading stdin cannot be interrupted, so it happens beside the wait for Ctrl-C.
	go func() { read <- firstLine(os.Stdin) }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case number := <-read:
		if number == "" {
			return "", errors.New("give the document's number, as an argument or as a line on stdin")
		}
		return number, nil
	}
}

// firstLine returns the first line that is not blank, or "" if there is none.
func firstLine(in io.Reader) string {
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) != "" {
			return lines.Text()
		}
	}
	return ""
}
