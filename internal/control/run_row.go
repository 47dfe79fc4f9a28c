package control

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// runRow is a row of seatgrid.runs.
type runRow struct {
	status   Status
	stations []string
	moving   bool
	closed   []Closure
	columns  source.DisruptionRow
}

func readRun(ctx context.Context, q source.Querier, run rail.RunID) (row runRow, err error) {
	err = q.QueryRow(ctx, `
		SELECT status, (SELECT stations FROM seatgrid.shapes WHERE id = shape_id), moving, coalesce(changes -> 'closed', '[]'), to_json(r)
		FROM seatgrid.runs r WHERE id = $1`, run).Scan(&row.status, &row.stations, &row.moving, &row.closed, &row.columns)
	if errors.Is(err, pgx.ErrNoRows) {
		return row, importer.ErrNoRun
	}
	return row, err
}

// running returns how the run is going at a railway time.
func (r *runRow) running(now rail.Instant) *running.Run {
	disruption := r.columns.Disruption()
	return running.Resolve(&disruption, r.status == Cancelled, now)
}

// changes is the column seatgrid.runs.changes, from which a trigger derives the others.
type changes struct {
	// Stations are those that the stop numbers refer to.
	Stations []string `json:"stations"`
	Delays   []Delay  `json:"delays,omitempty"`
	// SkippedStops is empty, and not nil, where the operator has overruled a feed that skips stops.
	SkippedStops []int     `json:"skipped_stops,omitzero"`
	Closed       []Closure `json:"closed,omitempty"`
	Reinstated   bool      `json:"reinstated,omitzero"`
}

// changes returns what operators have said, in terms of the stops that the run has now.
func (r *runRow) changes() changes {
	c := changes{Stations: r.stations, Closed: r.closed, Reinstated: r.columns.Reinstated}
	var last rail.Seconds
	for i, delay := range r.columns.Delays {
		if delay != last {
			c.Delays = append(c.Delays, Delay{Stop: i + 1, Minutes: int(delay / 60)})
		}
		last = delay
	}
	if len(r.columns.Delays) > 0 && len(c.Delays) == 0 {
		c.Delays = []Delay{{Stop: 1}} // on time, whatever a feed says
	}
	if r.columns.Skipped != nil {
		c.SkippedStops = append([]int{}, rail.StopNumbers(r.columns.Skipped)...)
	}
	return c
}

// patched returns the run's changes after a patch, or nil if none is left.
//
// To say that a run is open, or skips no stop, overrules a feed that says otherwise at that moment. If
// none does, it only takes back what the operator said, so that later news from the feed still counts.
func (r *runRow) patched(p *Patch, now rail.Instant) *changes {
	c := r.changes()
	feed := r.columns.Disruption().Feed
	if now >= feed.Expires {
		feed = rail.FeedReport{}
	}
	if p.Status != "" {
		c.Reinstated = p.Status == Open && feed.Cancelled
	}
	if p.Delays != nil {
		c.Delays = *p.Delays
	}
	if p.SkippedStops != nil {
		c.SkippedStops = append([]int{}, *p.SkippedStops...)
		if len(c.SkippedStops) == 0 && len(feed.Skipped) == 0 {
			c.SkippedStops = nil
		}
	}
	if p.Closed != nil {
		c.Closed = *p.Closed
	}
	if len(c.Delays) == 0 && c.SkippedStops == nil && len(c.Closed) == 0 && !c.Reinstated {
		return nil
	}
	return &c
}

// Current returns the patch that would give a run everything that operators have said of it.
func Current(ctx context.Context, db *source.DB, run rail.RunID) (Patch, error) {
	row, err := readRun(ctx, db.Pool, run)
	if err != nil {
		return Patch{}, db.Wrap(err)
	}
	c := row.changes()
	current := Patch{Status: row.status, Delays: &c.Delays, SkippedStops: &c.SkippedStops, Closed: &c.Closed}
	err = db.Pool.QueryRow(ctx, `SELECT (SELECT consist FROM seatgrid.consist_swaps WHERE run_id = $1)`, run).Scan(&current.Consist)
	return current, db.Wrap(err)
}
