package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// identifyRuns numbers the new timetable so that each run keeps its id, whatever the feed now calls
// it. It returns the runs that it could not recognise for certain.
func (a *attempt) identifyRuns(ctx context.Context, current *Catalog, horizon rail.Date) ([]timetable.Doubt, error) {
	history, err := a.readHistory(ctx, current, horizon)
	if err != nil {
		return nil, err
	}
	succession, err := a.tt.Succeed(history)
	if err != nil {
		return nil, err
	}
	a.tt = withShapes(succession.Timetable)
	var added [][]any
	for no, tripID := range succession.NewNumbers {
		added = append(added, []any{int32(no), tripID})
	}
	_, err = a.firstTx.CopyFrom(ctx, table("trips"), []string{"number", "trip_id"}, pgx.CopyFromRows(added))
	return succession.Doubts, a.importer.first.Wrap(err)
}

func (a *attempt) readHistory(ctx context.Context, current *Catalog, horizon rail.Date) (timetable.History, error) {
	history := timetable.History{
		Older: map[rail.RunID]*timetable.Timetable{}, FirstIDs: map[rail.TripNo]string{}, Sources: len(a.sources),
		Unused: func(id rail.RunID) (bool, error) { return a.isUnused(ctx, id) },
	}
	var no rail.TripNo
	var tripID string
	rows, _ := a.firstTx.Query(ctx, `SELECT number, trip_id FROM seatgrid.trips`)
	_, err := pgx.ForEachRow(rows, []any{&no, &tripID}, func() error {
		history.FirstIDs[no] = tripID
		return nil
	})
	if err != nil || current == nil {
		return history, a.importer.first.Wrap(err)
	}
	history.Current = current.Timetable

	// A cancellation outlives its run's row, and has to follow the run too.
	cancelled, err := readCancellations(ctx, a.firstTx)
	if err != nil {
		return history, a.importer.first.Wrap(err)
	}
	changed, err := readKeptChanges(ctx, a.firstTx) // so do an operator's other changes
	if err != nil {
		return history, a.importer.first.Wrap(err)
	}
	days := map[rail.Date]bool{}
	undescribed := runSet{} // runs that the current timetable lacks
	add := func(id rail.RunID) {
		if id.Date() < horizon {
			return
		}
		days[id.Date()] = true
		if _, described := current.Timetable.Run(id); !described {
			undescribed[id] = true
		}
	}
	for id := range cancelled {
		add(id)
	}
	for id := range changed {
		add(id)
	}
	for _, c := range a.sources {
		for _, row := range c.rows {
			add(row.id)
		}
	}
	history.Days = slices.Sorted(maps.Keys(days))
	return history, a.findOlderRuns(ctx, current, undescribed, history.Older)
}

// findOlderRuns goes back through the stored versions, and notes in found the last one that had each run.
func (a *attempt) findOlderRuns(ctx context.Context, current *Catalog, undescribed runSet, found map[rail.RunID]*timetable.Timetable) error {
	older := current
	for len(undescribed) > 0 {
		var err error
		older, err = a.importer.readCatalog(ctx, a.firstTx, older.Version-1, nil)
		if errors.Is(err, ErrNoTimetable) {
			break // keepSoldRuns reports those that have tickets
		}
		if err != nil {
			return err
		}
		for id := range undescribed {
			if _, described := older.Timetable.Run(id); described {
				found[id] = older.Timetable
				delete(undescribed, id)
			}
		}
	}
	return nil
}

// isUnused reports whether a run has no tickets, and no operator has cancelled or changed it.
func (a *attempt) isUnused(ctx context.Context, id rail.RunID) (bool, error) {
	for _, c := range a.sources {
		var used bool
		err := c.writer.tx.QueryRow(ctx, `
			SELECT `+hasTickets("$1")+`
			    OR EXISTS (SELECT FROM seatgrid.runs WHERE id = $1 AND (status = 'cancelled' OR changes IS NOT NULL))`, id).Scan(&used)
		if err != nil || used {
			return false, c.db.Wrap(err)
		}
	}
	return true, nil
}

// refuseDoubts fails if passengers depend on a run that was not recognised for certain, because a wrong
// guess would sell their seats again. It must follow lockChangingRuns.
func (a *attempt) refuseDoubts(doubts []timetable.Doubt) error {
	const shown = 10
	var lines []string
	for _, doubt := range doubts {
		if slices.ContainsFunc(a.sources, func(c *sourceChange) bool { return c.sold[doubt.Run] && !c.cancelled[doubt.Run] }) {
			lines = append(lines, fmt.Sprintf("  trip %q (train %q) on %s could now be %q",
				doubt.TripID, doubt.Train, doubt.Run.Date(), doubt.Candidates[:min(len(doubt.Candidates), shown)]))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("  and %d more", len(lines)-shown))
	}
	return fmt.Errorf("the feed is ambiguous about runs that have tickets, so nothing was changed:\n%s\n"+
		"give the right trip its former trip_id, give the others their own trip_short_name, or cancel the run", strings.Join(lines, "\n"))
}
