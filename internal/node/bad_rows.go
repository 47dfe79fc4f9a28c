package node

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
)

const (
	// namedBadRows is how many bad rows of each kind a source's status names.
	namedBadRows = 10
	// surveyTimeout keeps a node that hangs from using up the time that status has.
	surveyTimeout = statusTimeout / 2
)

// addBadRows adds to a source's status the rows that Postgres would normally have refused.
func (n *Node) addBadRows(ctx context.Context, status *wire.SourceStatus, r *replica.Replica, holdings map[grid.Address]grid.Holdings) {
	catalog := n.catalog.Load()
	if catalog == nil {
		return
	}
	asking, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	// An error means that a node did not answer. Another node has the same copies, so the rest will do.
	survey, _ := r.Survey(asking, slices.Collect(maps.Keys(holdings)), &catalog.Window, namedBadRows)
	status.OverlappingSeats, status.BadRuns = survey.OverlappingSeats, survey.BadRuns
	name := func(tripID string, run rail.RunID, what string) {
		status.BadRows = append(status.BadRows, fmt.Sprintf("trip %s on %s: %s", tripID, run.Date(), what))
	}
	if survey.NoEdition {
		status.BadRows = append(status.BadRows, "seatgrid.edition names no timetable; if that lasts, run `seatgrid verify --repair`")
	}
	if survey.BadRuns == 0 {
		return
	}
	for _, run := range survey.Missing {
		if trip, ok := catalog.Timetable.Run(run); ok {
			name(trip.ID, run, "the run is missing from seatgrid.runs, or was altered there; run `seatgrid verify --repair`")
		}
	}
	// The counts stand even if Postgres cannot give the names.
	overlaps, _ := r.Source.Overlaps(ctx, survey.Overlapping, namedBadRows)
	unplaced, _ := r.Source.UnplacedIn(ctx, survey.Unplaced, namedBadRows)
	for _, t := range slices.Concat(overlaps.First, unplaced.First) {
		name(t.TripID, t.Run, t.String())
	}
}

// badRowTroubles names the first bad row of each source.
func badRowTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	const action = "`seatgrid verify` names every bad row"
	for _, s := range status.Sources {
		switch {
		case len(s.BadRows) > 0:
			troubles = append(troubles, fault("bad_rows", fmt.Sprintf("source %d: %s", s.Source, s.BadRows[0]), action))
		case s.BadRuns > 0:
			troubles = append(troubles, fault("bad_rows", fmt.Sprintf("%d runs of source %d have bad rows", s.BadRuns, s.Source), action))
		}
	}
	return troubles
}
