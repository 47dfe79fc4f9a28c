package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/seatgrid/seatgrid/client"
)

// runCommand changes one run. Each change replaces what the same command said before.
type runCommand struct {
	Cancel    runCancelCommand    `cmd:"" help:"Cancel a run. Its tickets stand until they are refunded or rebooked."`
	Reinstate runReinstateCommand `cmd:"" help:"Let a cancelled run go after all."`
	Delay     runDelayCommand     `cmd:"" help:"Say how late a run is."`
	Skip      runSkipCommand      `cmd:"" help:"Say which stops a run passes without calling."`
	Close     runCloseCommand     `cmd:"" help:"Say which coaches and seats are closed, and reseat their passengers."`
	Consist   runConsistCommand   `cmd:"" help:"Swap a run's consist, and reseat its passengers."`
	Manifest  manifestCommand     `cmd:"" help:"List a run's passengers, and show who is stranded."`
	Refund    refundAllCommand    `cmd:"" help:"Refund a run's stranded passengers."`
	Rebook    rebookAllCommand    `cmd:"" help:"Put a run's stranded passengers on the next trains with seats."`
	Log       runLogCommand       `cmd:"" help:"Show who changed runs or let passengers through gates, and why."`
}

// runChange is the arguments and flags that every change has.
type runChange struct {
	TripID string `arg:"" name:"trip" help:"The run's trip id."`
	Date   string `arg:"" help:"The run's service date."`
	Reason string `help:"Why, for the log."`
	By     string `help:"Who, for the log, if several people share the key."`
	DryRun bool   `help:"Show who would be affected, and change nothing."`
	remote `embed:""`
	format `embed:""`
}

func (c *runChange) apply(ctx context.Context, patch client.RunPatch) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	request := client.RunPatchRequest{RunPatch: patch, Justification: client.Justification{Reason: c.Reason, By: c.By}}
	result, err := node.PatchRun(ctx, c.TripID, c.Date, request, c.DryRun)
	switch {
	case err != nil:
		return inFlags(err)
	case c.JSON:
		return printJSON(result)
	case c.DryRun:
		fmt.Printf("Nothing was changed. Tickets that would be affected: %d.\n", len(result.Affected))
	default:
		fmt.Printf("The run is changed. Tickets affected: %d.\n", len(result.Affected))
	}
	printTicketIDs("Affected", result.AffectedText)
	printTicketIDs("Reseated", result.ReseatedText)
	printTicketIDs("Displaced", result.DisplacedText)
	printTicketIDs("Unpaid and released", result.ReleasedText)
	printTicketIDs("For the railway to move", result.WithoutSeatText)
	return nil
}

func printTicketIDs[Text ~string](label string, ids []Text) {
	if len(ids) > 0 {
		fmt.Printf("%s (%d): %s\n", label, len(ids), printable(strings.Trim(fmt.Sprint(ids), "[]")))
	}
}

type runCancelCommand struct {
	runChange `embed:""`
}

func (c *runCancelCommand) Run(ctx context.Context) error {
	return c.apply(ctx, client.RunPatch{Status: "cancelled"})
}

type runReinstateCommand struct {
	runChange `embed:""`
}

func (c *runReinstateCommand) Run(ctx context.Context) error {
	return c.apply(ctx, client.RunPatch{Status: "open"})
}

type runDelayCommand struct {
	runChange `embed:""`
	Delays    []string `arg:"" help:"MINUTES for the whole run, or STOP:MINUTES from that stop on, such as 1:90 5:60. 'none' leaves the times to the realtime feed."`
}

func (c *runDelayCommand) Run(ctx context.Context) error {
	delays, err := parseList(c.Delays, func(text string) (delay client.Delay, err error) {
		stop, minutes, hasStop := strings.Cut(text, ":")
		if !hasStop {
			stop, minutes = "1", text
		}
		var stopErr, minutesErr error
		delay.Stop, stopErr = strconv.Atoi(stop)
		delay.Minutes, minutesErr = strconv.Atoi(minutes)
		return delay, errors.Join(stopErr, minutesErr)
	}, "MINUTES or STOP:MINUTES")
	if err != nil {
		return err
	}
	return c.apply(ctx, client.RunPatch{Delays: &delays})
}

type runSkipCommand struct {
	runChange `embed:""`
	Stops     []string `arg:"" help:"The numbers of all the skipped stops, from 1, or 'none'."`
}

func (c *runSkipCommand) Run(ctx context.Context) error {
	stops, err := parseList(c.Stops, strconv.Atoi, "a stop's number")
	if err != nil {
		return err
	}
	return c.apply(ctx, client.RunPatch{SkippedStops: &stops})
}

type runCloseCommand struct {
	runChange `embed:""`
	Places    []string `arg:"" help:"All that is closed, as COACH, COACH:CLASS or COACH:CLASS:SEAT, such as 4 5:second:17, or 'none'."`
}

func (c *runCloseCommand) Run(ctx context.Context) error {
	closed, err := parseList(c.Places, parseClosure, "COACH, COACH:CLASS or COACH:CLASS:SEAT")
	if err != nil {
		return err
	}
	return c.apply(ctx, client.RunPatch{Closed: &closed})
}

func parseClosure(text string) (closure client.Closure, err error) {
	coach, rest, _ := strings.Cut(text, ":")
	class, seat, hasSeat := strings.Cut(rest, ":")
	closure.Class = class
	if closure.Coach, err = strconv.Atoi(coach); err != nil || !hasSeat {
		return closure, err
	}
	number, err := strconv.Atoi(seat)
	closure.Seat = &number
	return closure, err
}

type runConsistCommand struct {
	runChange `embed:""`
	Name      string `arg:"" help:"A consist of the plan, or '' for the planned one."`
}

func (c *runConsistCommand) Run(ctx context.Context) error {
	return c.apply(ctx, client.RunPatch{Consist: &c.Name})
}

// parseList reads items that are separated by spaces or commas. The word "none" is the empty list.
func parseList[T any](arguments []string, parse func(string) (T, error), form string) ([]T, error) {
	texts := strings.Fields(strings.ReplaceAll(strings.Join(arguments, " "), ",", " "))
	list := []T{}
	if len(texts) == 0 {
		return nil, fmt.Errorf("give %s, or none", form)
	}
	if len(texts) == 1 && strings.EqualFold(texts[0], "none") {
		return list, nil
	}
	for _, text := range texts {
		item, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not %s", text, form)
		}
		list = append(list, item)
	}
	return list, nil
}
