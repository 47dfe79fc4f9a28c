package source

import (
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// DisruptionRow is the columns of seatgrid.runs that hold a run's disruption. Scan to_json of a row into it.
type DisruptionRow struct {
	Delays        []rail.Seconds `json:"delay_seconds"`
	Skipped       []rail.Stop    `json:"skipped_stops"`
	Closed        []rail.Seat    `json:"closed_seats"`
	Reinstated    bool           `json:"reinstated"`
	FeedDelays    []rail.Seconds `json:"feed_delays"`
	FeedSkipped   []rail.Stop    `json:"feed_skipped"`
	FeedCancelled bool           `json:"feed_cancelled"`
	FeedExpires   time.Time      `json:"feed_expires"`
}

// Disruption returns what the columns say. A nil row says nothing.
func (r *DisruptionRow) Disruption() rail.Disruption {
	if r == nil {
		return rail.Disruption{}
	}
	return rail.Disruption{
		Delays:         r.Delays,
		Skipped:        r.Skipped,
		Closed:         r.Closed,
		AllStopsServed: r.Skipped != nil && len(r.Skipped) == 0,
		Reinstated:     r.Reinstated,
		Feed: rail.FeedReport{
			Delays: rail.PairDelays(r.FeedDelays), Skipped: r.FeedSkipped, Cancelled: r.FeedCancelled, Expires: rail.InstantOf(r.FeedExpires),
		},
	}
}
