package importer

import (
	"cmp"
	"context"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// listRenamedTrips compares the rows as they were with the final timetable.
func (a *attempt) listRenamedTrips() {
	counts := map[RenamedTrip]int{}
	for _, c := range a.sources {
		for id, row := range c.locked {
			trip, runs := a.tt.Run(id)
			if runs && trip.ID != row.tripID && (c.sold[id] || a.tt.Opens(trip, id.Date(), a.summary.Window.First, a.summary.Window.Last)) {
				counts[RenamedTrip{From: row.tripID, To: trip.ID, Train: trip.Train}]++
			}
		}
	}
	for renamed, runs := range counts {
		renamed.Runs = runs
		a.summary.Renamed = append(a.summary.Renamed, renamed)
	}
	slices.SortFunc(a.summary.Renamed, func(a, b RenamedTrip) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
}

// relabelRuns gives locked runs the timetable's trip_id, and marks those that it has withdrawn. Their
// tickets take the new trip_id too: other programs find them by it, and may partition the table by it.
func (w *runWriter) relabelRuns(ctx context.Context, tt shapedTimetable, ids []rail.RunID) error {
	if len(ids) == 0 {
		return nil
	}
	tripIDs := make([]string, len(ids))
	days := make([]int32, len(ids))
	withdrawn := make([]bool, len(ids))
	for i, id := range ids {
		trip, _ := tt.Run(id)
		tripIDs[i] = trip.ID
		days[i] = int32(id.Date())
		withdrawn[i] = trip.Withdrawn
	}
	// Postgres checks that a trip_id is unique row by row, so a run first gives up one that another is to take.
	if _, err := w.tx.Exec(ctx, `
		UPDATE seatgrid.runs r SET trip_id = E'\n' || r.id
		FROM unnest($1::bigint[], $2::text[], $3::integer[]) taker (id, trip_id, day)
		WHERE r.trip_id = taker.trip_id AND r.service_date = 'epoch'::date + taker.day AND r.id <> taker.id`, ids, tripIDs, days); err != nil {
		return err
	}
	if _, err := w.tx.Exec(ctx, `
		UPDATE seatgrid.runs r SET trip_id = label.trip_id, withdrawn = label.withdrawn
		FROM unnest($1::bigint[], $2::text[], $3::boolean[]) label (id, trip_id, withdrawn)
		WHERE r.id = label.id`, ids, tripIDs, withdrawn); err != nil {
		return err
	}
	_, err := w.tx.Exec(ctx, `
		UPDATE seatgrid.tickets t SET trip_id = label.trip_id
		FROM unnest($1::bigint[], $2::text[]) label (id, trip_id)
		WHERE t.run_id = label.id AND t.trip_id <> label.trip_id`, ids, tripIDs)
	return err
}
