package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// runsPerStep is how many runs are written between two reports of progress.
const runsPerStep = 10_000

// revision is what a publication does to one source.
type revision struct {
	*runWriter
	rows      []runRow              // as they were before the publication
	settled   runSet                // right as they are
	doubtful  map[rail.RunID]runRow // the other rows, locked
	sold      runSet                // doubtful rows that have tickets
	cancelled runSet                // doubtful rows that are cancelled
	receives  bool                  // it has rows marked as moving

	open, reshape, relabel, remove []rail.RunID
}

// runRow is a row of seatgrid.runs.
type runRow struct {
	id                rail.RunID
	shapeID           int64
	tripID            string
	moving, withdrawn bool
}

// labelledAs reports whether the row has the trip's id, and is withdrawn only if the trip is.
func (row runRow) labelledAs(trip *timetable.Trip) bool {
	return row.tripID == trip.ID && row.withdrawn == trip.Withdrawn
}

// readRows reads every run but those that have tickets and are long over.
func (r *revision) readRows(ctx context.Context, horizon rail.Date) error {
	var row runRow
	rows, _ := r.tx.Query(ctx, `
		SELECT id, shape_id, trip_id, moving, withdrawn FROM seatgrid.runs WHERE service_date >= $1
		UNION ALL
		SELECT id, shape_id, trip_id, moving, withdrawn FROM seatgrid.runs r
		WHERE service_date < $1 AND NOT EXISTS (SELECT FROM seatgrid.tickets WHERE run_id = r.id)`, horizon.UTC())
	_, err := pgx.ForEachRow(rows, []any{&row.id, &row.shapeID, &row.tripID, &row.moving, &row.withdrawn}, func() error {
		r.rows = append(r.rows, row)
		return nil
	})
	return err
}

// survey locks the runs that may have to change, and only then looks for their tickets. A sale
// locks its run too, so it has either committed by now or will see the result.
func (r *revision) survey(ctx context.Context, tt shaper, wanted runSet) (err error) {
	r.settled, r.doubtful = runSet{}, map[rail.RunID]runRow{}
	for _, row := range r.rows {
		trip, _ := tt.Run(row.id)
		if wanted[row.id] && !row.moving && row.labelledAs(trip) && tt.agrees(row.id, r.Number, row.shapeID) {
			r.settled[row.id] = true
		} else {
			r.doubtful[row.id] = row
		}
		r.receives = r.receives || row.moving
	}
	ids := slices.Sorted(maps.Keys(r.doubtful))
	if _, err := r.tx.Exec(ctx, `SELECT FROM seatgrid.runs WHERE id = ANY ($1) ORDER BY id FOR UPDATE`, ids); err != nil {
		return err
	}
	if r.cancelled, err = queryRunSet(ctx, r.tx, `SELECT id FROM seatgrid.runs WHERE id = ANY ($1) AND status = 'cancelled'`, ids); err != nil {
		return err
	}
	r.sold, err = queryRunSet(ctx, r.tx, `SELECT run FROM unnest($1::bigint[]) run WHERE EXISTS (SELECT FROM seatgrid.tickets WHERE run_id = run)`, ids)
	return err
}

// keepSoldRuns carries each sold run that the new timetable would change over from the last version it agreed with.
func (p *publication) keepSoldRuns(ctx context.Context, old *Catalog) error {
	pending := map[rail.RunID]*revision{}
	for _, r := range p.sources {
		for id := range r.sold {
			if !p.tt.agrees(id, r.Number, r.doubtful[id].shapeID) {
				pending[id] = r
			}
		}
	}
	tt := p.tt.Timetable
	for len(pending) > 0 {
		if old == nil {
			id := slices.Min(slices.Collect(maps.Keys(pending)))
			return fmt.Errorf("%s has tickets for run %d on %s, which no stored timetable describes; restore %s to the same moment as it",
				pending[id].Name, id, id.Date(), p.cluster.First().Name)
		}
		var found []rail.RunID
		was := newShaper(old.Timetable)
		for id, r := range pending {
			if was.agrees(id, r.Number, r.doubtful[id].shapeID) {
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
			p.Kept = append(p.Kept, KeptRun{TripID: kept.ID, Date: id.Date(), Reason: p.reason(id, was, before), Withdrawn: kept.Withdrawn})
		}
		if len(pending) > 0 {
			if old, err = New(p.cluster).readCatalog(ctx, p.first, old.Version-1, nil); err != nil && !errors.Is(err, ErrNoTimetable) {
				return err
			}
		}
	}
	slices.SortFunc(p.Kept, func(a, b KeptRun) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.TripID, b.TripID)) })
	if tt != p.tt.Timetable {
		p.tt = newShaper(tt)
	}
	return nil
}

// reason says what the new timetable would have done to a run.
func (p *publication) reason(id rail.RunID, was shaper, before *timetable.Trip) string {
	switch after, runs := p.tt.Run(id); {
	case !runs:
		return "the feed no longer runs it that day"
	case p.tt.shape(after).consist != was.shape(before).consist:
		return "the plan changes its seats"
	case p.tt.shape(after).id != was.shape(before).id:
		return "the feed changes its stops"
	default:
		return "it would move to another database"
	}
}

// sortRuns decides what becomes of every doubtful or missing run, and returns those that change source.
func (p *publication) sortRuns() (moving runSet) {
	wanted, removed := p.wantedRuns(), runSet{}
	for _, r := range p.sources {
		for id, row := range r.doubtful {
			trip, _ := p.tt.Run(id)
			if !r.sold[id] && (!wanted[id] || trip.Source != r.Number) {
				r.remove = append(r.remove, id)
				removed[id] = true
				continue
			}
			if p.tt.shape(trip).id != row.shapeID {
				r.reshape = append(r.reshape, id)
			}
			if !row.labelledAs(trip) {
				r.relabel = append(r.relabel, id)
			}
		}
	}
	moving = runSet{}
	for id, trip := range p.tt.Runs(p.Window.First, p.Window.Last) {
		if !trip.Withdrawn {
			p.Runs++
		}
		r := p.sources[trip.Source]
		if _, present := r.doubtful[id]; !present && !r.settled[id] {
			r.open = append(r.open, id)
			if removed[id] {
				moving[id], r.receives = true, true
			}
		}
	}
	for _, r := range p.sources {
		p.Opened += len(r.open)
		p.Reshaped += len(r.reshape)
		p.Removed += len(r.remove)
	}
	return moving
}

// recordCancellations notes the status of the runs about to be removed, and returns all that open cancelled.
func (p *publication) recordCancellations(ctx context.Context) (runSet, error) {
	var cancelled, open []rail.RunID
	for _, r := range p.sources {
		for _, id := range r.remove {
			if r.cancelled[id] {
				cancelled = append(cancelled, id)
			} else {
				open = append(open, id)
			}
		}
	}
	if _, err := p.first.Exec(ctx, `
		WITH forgotten AS (DELETE FROM seatgrid.cancellations WHERE run_id = ANY ($1))
		INSERT INTO seatgrid.cancellations SELECT unnest($2::bigint[]) ON CONFLICT DO NOTHING`, open, cancelled); err != nil {
		return nil, err
	}
	return readCancellations(ctx, p.first)
}

// writeRuns brings every source in line with the timetable, short of committing.
func (p *publication) writeRuns(ctx context.Context) error {
	moving := p.sortRuns()
	cancelled, err := p.recordCancellations(ctx)
	if err != nil {
		return p.cluster.First().Wrap(err)
	}
	var mu sync.Mutex
	var done int64
	report := func(runs int) {
		mu.Lock()
		defer mu.Unlock()
		if done += int64(runs); p.progress != nil {
			p.progress(done, int64(p.Opened+p.Reshaped+p.Removed))
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, r := range p.sources {
		group.Go(func() error {
			tt := shaper{p.tt.Timetable, maps.Clone(p.tt.shapes)}
			err := r.write(ctx, tt, cancelled, moving, report)
			if err == nil {
				err = r.setEdition(ctx, rail.Edition{Version: p.Version, LastDay: p.Window.Last})
			}
			return r.Wrap(err)
		})
	}
	return group.Wait()
}

func (r *revision) write(ctx context.Context, tt shaper, cancelled, moving runSet, report func(runs int)) error {
	if err := r.addShapes(ctx, tt); err != nil {
		return err
	}
	inSteps := func(ids []rail.RunID, write func(ids []rail.RunID) error) error {
		slices.Sort(ids)
		for step := range slices.Chunk(ids, runsPerStep) {
			if err := write(step); err != nil {
				return err
			}
			report(len(step))
		}
		return nil
	}
	// In this order, a trip_id is free by the time that another run takes it.
	if err := inSteps(r.remove, func(ids []rail.RunID) error { return r.removeRuns(ctx, ids) }); err != nil {
		return err
	}
	if err := r.relabelRuns(ctx, tt, r.relabel); err != nil {
		return err
	}
	if err := inSteps(r.reshape, func(ids []rail.RunID) error { return r.reshapeRuns(ctx, tt, ids) }); err != nil {
		return err
	}
	return inSteps(r.open, func(ids []rail.RunID) error { return r.openRuns(ctx, tt, ids, cancelled, moving) })
}
