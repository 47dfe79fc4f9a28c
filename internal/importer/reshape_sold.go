package importer

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Reseater moves the tickets of a locked run whose row has just been given a consist.
type Reseater func(ctx context.Context, tx pgx.Tx, run rail.RunID, consist *timetable.Consist) (rail.Reseating, error)

// ReseatedRun is a run that has taken new stops or seats although it has passengers.
type ReseatedRun struct {
	TripID string
	Date   rail.Date
	rail.Reseating
}

// Reseating returns an importer that changes the stops and seats of sold runs too, and moves their tickets.
func (im Importer) Reseating(reseat Reseater) Importer {
	im.reseat = reseat
	return im
}

// soldReshape is a run with tickets that takes a new shape.
type soldReshape struct {
	run rail.RunID
	// stops has the new number of each former stop, in order, or 0 if the run no longer calls there.
	stops []int16
	// hasPassengers is false if all of its tickets have ended.
	hasPassengers bool
}

// tryReshape decides whether a sold run can take its new shape, and notes it if so. It can if all its
// tickets have ended, or if the importer reseats and no passenger loses a station. Otherwise it may
// return a reason that the summary should give.
func (a *attempt) tryReshape(ctx context.Context, c *sourceChange, id rail.RunID) (reshaped bool, obstacle string, err error) {
	trip, runs := a.tt.Run(id)
	if !runs || trip.Source != c.db.Number {
		return false, "", nil
	}
	var (
		stations []string
		used     []int
	)
	if err := c.writer.tx.QueryRow(ctx, `
		SELECT (SELECT stations FROM seatgrid.shapes WHERE id = $2),
		       ARRAY(SELECT DISTINCT unnest(ARRAY[from_stop, to_stop]) FROM seatgrid.tickets WHERE run_id = $1 AND seatgrid.is_valid(status))`,
		id, c.locked[id].shapeID).Scan(&stations, &used); err != nil {
		return false, "", c.db.Wrap(err)
	}
	reshape := soldReshape{run: id, stops: renumberStops(stations, a.tt.Timetable, trip), hasPassengers: len(used) > 0}
	// A run of an earlier day is under way or over, so its passengers stay where they are.
	if reshape.hasPassengers && (a.importer.reseat == nil || id.Date() < a.summary.Window.First) {
		return false, "", nil
	}
	isLost := func(stop int) bool { return stop < 1 || stop > len(reshape.stops) || reshape.stops[stop-1] == 0 }
	if slices.ContainsFunc(used, isLost) {
		return false, "the feed drops a stop where passengers board or alight; refund or rebook them first", nil
	}
	c.soldReshapes = append(c.soldReshapes, reshape)
	return true, "", nil
}

// renumberStops finds each of a run's former stations among a trip's calls, keeping their order.
func renumberStops(stations []string, tt *timetable.Timetable, trip *timetable.Trip) []int16 {
	stops := make([]int16, len(stations))
	next := 0
	for i, station := range stations {
		ahead := slices.IndexFunc(trip.Calls[next:], func(call timetable.Call) bool { return tt.Stations[call.Station].ID == station })
		if ahead >= 0 {
			next += ahead + 1
			stops[i] = int16(next)
		}
	}
	return stops
}

// moveTickets brings the tickets of the reshaped runs in line with their rows. A dry run, which has not
// written those rows, does so here in order to learn who would move.
func (a *attempt) moveTickets(ctx context.Context) error {
	for _, c := range a.sources {
		for _, reshape := range c.soldReshapes {
			if err := a.moveTicketsOf(ctx, c.writer, reshape); err != nil {
				return c.db.Wrap(err)
			}
		}
	}
	slices.SortFunc(a.summary.Reseated, func(a, b ReseatedRun) int {
		return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.TripID, b.TripID))
	})
	return nil
}

func (a *attempt) moveTicketsOf(ctx context.Context, w *runWriter, reshape soldReshape) error {
	trip, _ := a.tt.Run(reshape.run)
	if a.importer.dryRun {
		if err := w.addShapesOf(ctx, a.tt, []*timetable.Trip{trip}); err != nil {
			return err
		}
		if err := w.reshapeRuns(ctx, a.tt, []rail.RunID{reshape.run}); err != nil {
			return err
		}
	}
	if err := w.renumberTickets(ctx, reshape); err != nil || !reshape.hasPassengers {
		return err
	}
	moves, err := a.importer.reseat(ctx, w.tx, reshape.run, trip.Consist)
	a.summary.Reseated = append(a.summary.Reseated, ReseatedRun{TripID: trip.ID, Date: reshape.run.Date(), Reseating: moves})
	return err
}

// renumberTickets gives tickets the new numbers of their stops. Their seats may be gone, so it turns on
// seatgrid.reseating, under which the trigger does not look for them.
func (w *runWriter) renumberTickets(ctx context.Context, reshape soldReshape) error {
	var batch pgx.Batch
	batch.Queue(`SELECT set_config('seatgrid.reseating', 'on', true)`)
	batch.Queue(`
		UPDATE seatgrid.tickets SET from_stop = stops[from_stop], to_stop = stops[to_stop]
		FROM (SELECT $2::smallint[] AS stops) renumbered
		WHERE run_id = $1 AND stops[from_stop] > 0 AND stops[to_stop] > 0 AND (from_stop, to_stop) <> (stops[from_stop], stops[to_stop])`,
		reshape.run, reshape.stops)
	batch.Queue(`SELECT set_config('seatgrid.reseating', 'off', true)`)
	return w.tx.SendBatch(ctx, &batch).Close()
}
