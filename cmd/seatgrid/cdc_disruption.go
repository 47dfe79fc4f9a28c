package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// disruptionLine is a run's disruption as `cdc tail` prints it.
type disruptionLine struct {
	DelaySeconds []rail.Seconds `json:"delay_seconds,omitempty"`
	SkippedStops []int          `json:"skipped_stops,omitempty"`
	ClosedSeats  []rail.Seat    `json:"closed_seat_indexes,omitempty"`
	Feed         *feedLine      `json:"feed,omitempty"`
}

type feedLine struct {
	// DelaySeconds has the arrival's and the departure's for each stop.
	DelaySeconds [][2]rail.Seconds `json:"delay_seconds,omitempty"`
	SkippedStops []int             `json:"skipped_stops,omitempty"`
	Cancelled    bool              `json:"cancelled,omitempty"`
	Expires      time.Time         `json:"expires"`
}

func (w *lineWriter) writeDisruption(ctx context.Context, t *cdc.Transaction, c *cdc.Change) error {
	if !w.filter.matches(c.Run.ID, rail.DocumentHash{}) {
		return nil
	}
	run, err := w.runs.get(ctx, c.Run.ID, t.Version)
	if err != nil || !run.wanted {
		return err
	}
	d, err := c.Disruption.Decode()
	if err != nil {
		return err
	}
	line := disruptionLine{DelaySeconds: d.Delays, SkippedStops: rail.StopNumbers(d.Skipped), ClosedSeats: d.Closed}
	if !d.Feed.IsZero() {
		line.Feed = &feedLine{SkippedStops: rail.StopNumbers(d.Feed.Skipped), Cancelled: d.Feed.Cancelled, Expires: d.Feed.Expires.Time().UTC()}
		for _, delay := range d.Feed.Delays {
			line.Feed.DelaySeconds = append(line.Feed.DelaySeconds, [2]rail.Seconds{delay.Arrival, delay.Departure})
		}
	}
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	return w.end(fmt.Appendf(w.begin(t, opNames[c.Op]), `,"run":{%s},"disruption":%s`, run.fields, text))
}
