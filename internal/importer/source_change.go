package importer

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// runsPerStep is how many runs are written between two reports of progress.
const runsPerStep = 10_000

// sourceChange is what an attempt finds in one source, and what it does there.
type sourceChange struct {
	db     *source.DB
	writer *runWriter

	// rows are the runs as they were before the import. Each is in either unchanged or locked.
	rows []runRow
	// unchanged rows already agree with the new timetable. They are not locked, so their sales go on.
	unchanged runSet
	// locked rows may have to change.
	locked map[rail.RunID]runRow
	// sold and cancelled are the locked rows that have tickets, and those that are cancelled.
	sold, cancelled runSet
	// hasMoving says that the source has rows marked as moving, from this import or an interrupted one.
	hasMoving bool

	// The writes, as decided by planChanges.
	open, reshape, relabel, remove []rail.RunID
	// soldReshapes are those of reshape that have tickets.
	soldReshapes []soldReshape
	// writeErr is why they failed, if they did.
	writeErr error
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

// hasTickets is the SQL condition that a run has tickets, our own or live ones from a railway's databases.
// Followed tickets keep their run from being removed. If it takes a new shape, they are placed again.
func hasTickets(run string) string {
	return `(EXISTS (SELECT FROM seatgrid.tickets WHERE run_id = ` + run + `)
		OR EXISTS (SELECT FROM seatgrid.followed_tickets WHERE run_id = ` + run + ` AND seatgrid.is_live(status)))`
}

// readRows reads every run but those that have tickets and are long over.
func (c *sourceChange) readRows(ctx context.Context, horizon rail.Date) error {
	var row runRow
	rows, _ := c.writer.tx.Query(ctx, `
		SELECT id, shape_id, trip_id, moving, withdrawn FROM seatgrid.runs WHERE service_date >= $1
		UNION ALL
		SELECT id, shape_id, trip_id, moving, withdrawn FROM seatgrid.runs r
		WHERE service_date < $1 AND NOT `+hasTickets("r.id"), horizon.UTC())
	_, err := pgx.ForEachRow(rows, []any{&row.id, &row.shapeID, &row.tripID, &row.moving, &row.withdrawn}, func() error {
		c.rows = append(c.rows, row)
		return nil
	})
	return err
}

// lockChangingRuns locks the runs that may have to change, and only then looks for their tickets. A sale
// locks its run too, so it has either committed by now or will see the result.
func (c *sourceChange) lockChangingRuns(ctx context.Context, tt shapedTimetable, wanted runSet) (err error) {
	c.unchanged = runSet{}
	c.locked = map[rail.RunID]runRow{}
	for _, row := range c.rows {
		trip, _ := tt.Run(row.id)
		if wanted[row.id] && !row.moving && row.labelledAs(trip) && tt.matches(row.id, c.db.Number, row.shapeID) {
			c.unchanged[row.id] = true
		} else {
			c.locked[row.id] = row
		}
		c.hasMoving = c.hasMoving || row.moving
	}
	ids := slices.Sorted(maps.Keys(c.locked))
	if _, err := c.writer.tx.Exec(ctx, `SELECT FROM seatgrid.runs WHERE id = ANY ($1) ORDER BY id FOR UPDATE`, ids); err != nil {
		return err
	}
	if c.cancelled, err = queryRunSet(ctx, c.writer.tx, `SELECT id FROM seatgrid.runs WHERE id = ANY ($1) AND status = 'cancelled'`, ids); err != nil {
		return err
	}
	c.sold, err = queryRunSet(ctx, c.writer.tx, `SELECT run FROM unnest($1::bigint[]) run WHERE `+hasTickets("run"), ids)
	return err
}

// planChanges decides what becomes of every locked or missing run, and returns those that change source.
func (a *attempt) planChanges() (moving runSet) {
	wanted := a.wantedRuns()
	removed := runSet{}
	for _, c := range a.sources {
		for id, row := range c.locked {
			trip, _ := a.tt.Run(id)
			if !c.sold[id] && (!wanted[id] || trip.Source != c.db.Number) {
				c.remove = append(c.remove, id)
				removed[id] = true
				continue
			}
			if a.tt.shape(trip).id != row.shapeID {
				c.reshape = append(c.reshape, id)
			}
			if !row.labelledAs(trip) {
				c.relabel = append(c.relabel, id)
			}
		}
	}
	moving = runSet{}
	for id, trip := range a.tt.Runs(a.summary.Window.First, a.summary.Window.Last) {
		if !trip.Withdrawn {
			a.summary.Runs++
		}
		c := a.sources[trip.Source]
		if _, present := c.locked[id]; !present && !c.unchanged[id] {
			c.open = append(c.open, id)
			if removed[id] {
				moving[id] = true
				c.hasMoving = true
			}
		}
	}
	for _, c := range a.sources {
		a.summary.Opened += len(c.open)
		a.summary.Reshaped += len(c.reshape)
		a.summary.Removed += len(c.remove)
	}
	return moving
}

// recordCancellations remembers which of the runs about to be removed are cancelled, so that one which
// comes back is still cancelled. It returns every run that is remembered so.
func (a *attempt) recordCancellations(ctx context.Context) (runSet, error) {
	var cancelled, open []rail.RunID
	for _, c := range a.sources {
		for _, id := range c.remove {
			if c.cancelled[id] {
				cancelled = append(cancelled, id)
			} else {
				open = append(open, id)
			}
		}
	}
	if _, err := a.firstTx.Exec(ctx, `
		WITH forgotten AS (DELETE FROM seatgrid.cancellations WHERE run_id = ANY ($1))
		INSERT INTO seatgrid.cancellations SELECT unnest($2::bigint[]) ON CONFLICT DO NOTHING`, open, cancelled); err != nil {
		return nil, err
	}
	return readCancellations(ctx, a.firstTx)
}

// writeRuns brings every source in line with the timetable, short of committing.
func (a *attempt) writeRuns(ctx context.Context) error {
	moving := a.planChanges()
	cancelled, err := a.recordCancellations(ctx)
	if err != nil {
		return a.importer.first.Wrap(err)
	}
	kept, err := a.keepChanges(ctx)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var done int64
	report := func(runs int) {
		mu.Lock()
		defer mu.Unlock()
		done += int64(runs)
		if a.progress != nil {
			a.progress(done, int64(a.summary.Opened+a.summary.Reshaped+a.summary.Removed))
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range a.sources {
		group.Go(func() error {
			tt := shapedTimetable{a.tt.Timetable, maps.Clone(a.tt.shapes)} // each goroutine fills its own cache
			c.writeErr = c.write(ctx, tt, cancelled, moving, report)
			if c.writeErr == nil {
				c.writeErr = c.writer.restoreChanges(ctx, c.open, kept)
			}
			if c.writeErr != nil {
				return c.db.Wrap(c.writeErr)
			}
			return c.db.Wrap(c.writer.setEdition(ctx, rail.Edition{Version: a.summary.Version, LastDay: a.summary.Window.Last}))
		})
	}
	return group.Wait()
}

func (c *sourceChange) write(ctx context.Context, tt shapedTimetable, cancelled, moving runSet, report func(runs int)) error {
	if err := c.writer.addShapes(ctx, tt); err != nil {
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
	if err := inSteps(c.remove, func(ids []rail.RunID) error { return c.writer.removeRuns(ctx, ids) }); err != nil {
		return err
	}
	if err := c.writer.relabelRuns(ctx, tt, c.relabel); err != nil {
		return err
	}
	if err := inSteps(c.reshape, func(ids []rail.RunID) error { return c.writer.reshapeRuns(ctx, tt, ids) }); err != nil {
		return err
	}
	return inSteps(c.open, func(ids []rail.RunID) error { return c.writer.openRuns(ctx, tt, ids, cancelled, moving) })
}
