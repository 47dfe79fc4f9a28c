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
func (p *publication) identifyRuns(ctx context.Context, current *Catalog, horizon rail.Date) ([]timetable.Doubt, error) {
	history, err := p.readHistory(ctx, current, horizon)
	if err != nil {
		return nil, err
	}
	succession, err := p.tt.Succeed(history)
	if err != nil {
		return nil, err
	}
	p.tt = newShaper(succession.Timetable)
	var added [][]any
	for no, tripID := range succession.NewNumbers {
		added = append(added, []any{int32(no), tripID})
	}
	_, err = p.first.CopyFrom(ctx, table("trips"), []string{"number", "trip_id"}, pgx.CopyFromRows(added))
	return succession.Doubts, p.cluster.First().Wrap(err)
}

func (p *publication) readHistory(ctx context.Context, current *Catalog, horizon rail.Date) (timetable.History, error) {
	history := timetable.History{
		Older: map[rail.RunID]*timetable.Timetable{}, FirstIDs: map[rail.TripNo]string{}, Sources: len(p.sources),
		Unused: func(id rail.RunID) (bool, error) { return p.isUnused(ctx, id) },
	}
	var no rail.TripNo
	var tripID string
	rows, _ := p.first.Query(ctx, `SELECT number, trip_id FROM seatgrid.trips`)
	_, err := pgx.ForEachRow(rows, []any{&no, &tripID}, func() error {
		history.FirstIDs[no] = tripID
		return nil
	})
	if err != nil || current == nil {
		return history, p.cluster.First().Wrap(err)
	}
	history.Current = current.Timetable

	// A cancellation outlives its run's row, and has to follow the run too.
	cancelled, err := readCancellations(ctx, p.first)
	if err != nil {
		return history, p.cluster.First().Wrap(err)
	}
	days, undescribed := map[rail.Date]bool{}, runSet{}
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
	for _, r := range p.sources {
		for _, row := range r.rows {
			add(row.id)
		}
	}
	history.Days = slices.Sorted(maps.Keys(days))

	for older := current; len(undescribed) > 0; {
		older, err = New(p.cluster).readCatalog(ctx, p.first, older.Version-1, nil)
		if errors.Is(err, ErrNoTimetable) {
			break // keepSoldRuns reports those that have tickets
		} else if err != nil {
			return history, err
		}
		for id := range undescribed {
			if _, described := older.Timetable.Run(id); described {
				history.Older[id] = older.Timetable
				delete(undescribed, id)
			}
		}
	}
	return history, nil
}

// isUnused reports whether a run has no tickets and is not cancelled.
func (p *publication) isUnused(ctx context.Context, id rail.RunID) (bool, error) {
	for _, r := range p.sources {
		var used bool
		err := r.tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM seatgrid.tickets WHERE run_id = $1)
			    OR EXISTS (SELECT FROM seatgrid.runs WHERE id = $1 AND status = 'cancelled')`, id).Scan(&used)
		if err != nil || used {
			return false, r.Wrap(err)
		}
	}
	return true, nil
}

// refuseDoubts fails if passengers depend on a run that was not recognised for certain, because a wrong
// guess would sell their seats again. It needs the surveys.
func (p *publication) refuseDoubts(doubts []timetable.Doubt) error {
	const shown = 10
	var lines []string
	for _, doubt := range doubts {
		if slices.ContainsFunc(p.sources, func(r *revision) bool { return r.sold[doubt.Run] && !r.cancelled[doubt.Run] }) {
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
