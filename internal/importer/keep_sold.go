package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// keepSoldRuns protects the runs that have tickets and that the new timetable would change. It goes back
// through the stored versions, from old, until it finds one that matches each such run's row, and copies
// the run from there into the new timetable.
func (a *attempt) keepSoldRuns(ctx context.Context, old *Catalog) error {
	pending := map[rail.RunID]*sourceChange{}
	obstacles := map[rail.RunID]string{}
	for _, c := range a.sources {
		for id := range c.sold {
			if a.tt.matches(id, c.db.Number, c.locked[id].shapeID) {
				continue
			}
			reshaped, obstacle, err := a.tryReshape(ctx, c, id)
			if err != nil {
				return err
			}
			if !reshaped {
				pending[id] = c
				obstacles[id] = obstacle
			}
		}
	}
	tt := a.tt.Timetable
	for len(pending) > 0 {
		if old == nil {
			id := slices.Min(slices.Collect(maps.Keys(pending)))
			return fmt.Errorf("%s has tickets for run %d on %s, which no stored timetable describes; restore %s to the same moment as it",
				pending[id].db.Name, id, id.Date(), a.importer.first.Name)
		}
		var found []rail.RunID
		was := withShapes(old.Timetable)
		for id, c := range pending {
			if was.matches(id, c.db.Number, c.locked[id].shapeID) {
				found = append(found, id)
				delete(pending, id)
			}
		}
		var err error
		if len(found) > 0 {
			if tt, err = tt.Keep(old.Timetable, found); err != nil {
				return err
			}
		}
		for _, id := range found {
			before, _ := was.Run(id)
			kept, _ := tt.Run(id)
			reason := cmp.Or(obstacles[id], a.reason(id, was, before))
			a.summary.Kept = append(a.summary.Kept, KeptRun{TripID: kept.ID, Date: id.Date(), Reason: reason, Withdrawn: kept.Withdrawn})
		}
		if len(pending) > 0 {
			old, err = a.importer.readCatalog(ctx, a.firstTx, old.Version-1, nil)
			if err != nil && !errors.Is(err, ErrNoTimetable) {
				return err
			}
		}
	}
	slices.SortFunc(a.summary.Kept, func(a, b KeptRun) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.TripID, b.TripID)) })
	if tt != a.tt.Timetable {
		a.tt = withShapes(tt)
	}
	return nil
}

// reason says what the new timetable would have done to a run.
func (a *attempt) reason(id rail.RunID, was shapedTimetable, before *timetable.Trip) string {
	after, runs := a.tt.Run(id)
	switch {
	case !runs:
		return "the feed no longer runs it that day"
	case a.tt.shape(after).consist != was.shape(before).consist:
		return "the plan changes its seats"
	case a.tt.shape(after).id != was.shape(before).id:
		return "the feed changes its stops"
	default:
		return "it would move to another database"
	}
}
