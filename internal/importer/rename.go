package importer

import (
	"cmp"
	"context"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// RenamedTrip says that some runs go on under another trip_id.
type RenamedTrip struct {
	From, To string
	Train    string
	Runs     int
}

// listRenamedTrips compares the rows as they were with the final timetable.
func (p *publication) listRenamedTrips() {
	counts := map[RenamedTrip]int{}
	for _, r := range p.sources {
		for id, row := range r.doubtful {
			trip, runs := p.tt.Run(id)
			if runs && trip.ID != row.tripID && (r.sold[id] || p.tt.Opens(trip, id.Date(), p.Window.First, p.Window.Last)) {
				counts[RenamedTrip{From: row.tripID, To: trip.ID, Train: trip.Train}]++
			}
		}
	}
	for renamed, runs := range counts {
		renamed.Runs = runs
		p.Renamed = append(p.Renamed, renamed)
	}
	slices.SortFunc(p.Renamed, func(a, b RenamedTrip) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
}

// relabelRuns gives locked runs the timetable's trip_id, and marks those that it has withdrawn. Their
// tickets take the new trip_id too: other programs find them by it, and may partition the table by it.
func (w *runWriter) relabelRuns(ctx context.Context, tt shaper, ids []rail.RunID) error {
	if len(ids) == 0 {
		return nil
	}
	tripIDs, days, withdrawn := make([]string, len(ids)), make([]int32, len(ids)), make([]bool, len(ids))
	for i, id := range ids {
		trip, _ := tt.Run(id)
		tripIDs[i], days[i], withdrawn[i] = trip.ID, int32(id.Date()), trip.Withdrawn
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
