package replica

import (
	"context"
	"fmt"
	"math"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// verifyDerived reports, and with repair writes again, what the source's tables derive from the
// timetable: the runs, and each ticket's place in its run.
func (r *Replica) verifyDerived(ctx context.Context, repair bool, report *wire.Audit) error {
	runs, err := importer.New(r.config.Cluster).CheckRuns(ctx, r.Source, r.config.horizon().FirstDay, repair)
	if err != nil {
		return err
	}
	for _, run := range runs {
		report.Add(1, r.rowDifference(run.Run, run.TripID, run.Cause))
	}
	if !repair {
		return nil // verifyTickets names the misplaced ones
	}
	placed, err := r.Source.Misplaced(ctx, true)
	if placed > 0 {
		what := fmt.Sprintf("%d tickets in Postgres had a run_id or seat_index that their other columns contradict", placed)
		report.Add(int(placed), r.rowDifference(0, "", what))
	}
	return err
}

// verifyTickets reports the tickets that overlap or fit no seat. After a repair, only a person can
// decide what becomes of them. It asks the copies which runs have overlaps, so it must run after
// the copies have been compared with the tables.
func (r *Replica) verifyTickets(ctx context.Context, repaired bool, report *wire.Audit) error {
	survey, err := r.Survey(ctx, r.nodes(), nil, math.MaxInt)
	if err != nil {
		return err
	}
	overlaps, err := r.Source.Overlaps(ctx, survey.Overlapping, wire.MaxDifferences)
	if err != nil {
		return err
	}
	unplaced, err := r.Source.Unplaced(ctx, wire.MaxDifferences)
	if err != nil {
		return err
	}
	for _, bad := range []source.BadTickets{overlaps, unplaced} {
		report.Add(bad.Count)
		if repaired {
			report.Unmended += bad.Count
		}
		for _, t := range bad.First {
			d := r.rowDifference(t.Run, t.TripID, t.String())
			d.SetTicket(wire.TicketID(t.ID))
			report.Add(0, d)
		}
	}
	return nil
}

// rowDifference describes a fault in Postgres itself. run is zero if it is not one run's.
func (r *Replica) rowDifference(run rail.RunID, tripID, what string) wire.Difference {
	d := wire.Difference{Source: int(r.Source.Number) + 1, TripID: tripID, What: what}
	if run != 0 {
		d.Partition = int(compute.Hash(run).Partition())
		d.ServiceDate = run.Date().String()
	}
	return d
}
