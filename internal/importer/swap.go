package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// The errors of a swap that the caller can do something about.
var (
	ErrNoConsist        = errors.New("the plan has no such consist")
	ErrNoRun            = errors.New("the run is not on sale")
	ErrImportUnfinished = errors.New("an import has not reached every database yet; try again in a moment")
)

// Swap gives one run another consist.
type Swap struct {
	Run rail.RunID
	// Consist is a name from the plan. An empty one goes back to what the plan gives the train.
	Consist string
	// Before is called once the run is locked, with the consists that it has and will have. It may be nil.
	Before func(ctx context.Context, tx pgx.Tx, was, next *timetable.Consist) error
	// After is called once the run's row has the new seats, and must reseat its tickets.
	After func(ctx context.Context, tx pgx.Tx, tt *timetable.Timetable) error
}

// SwapConsist stores the timetable with one run's new consist as the next version. The swap itself is
// recorded in the run's source, in the transaction that moves the tickets, and every later import applies it again.
func (im Importer) SwapConsist(ctx context.Context, swap Swap) error {
	return im.first.WithLock(ctx, importLock, func() error {
		a := &attempt{importer: im}
		defer a.rollBack(ctx)
		current, err := a.begin(ctx)
		if err != nil {
			return err
		}
		if err := a.writeSwap(ctx, current, swap); err != nil || im.dryRun {
			return err
		}
		if err := a.storeTimetable(ctx); err != nil {
			return err
		}
		if err := a.commit(ctx); err != nil {
			return err
		}
		return im.confirmVersion(ctx, a.summary.Version)
	})
}

// writeSwap takes the place of an import's steps 2 to 5, since it changes only one run.
func (a *attempt) writeSwap(ctx context.Context, current *Catalog, swap Swap) error {
	if current == nil {
		return ErrNoTimetable
	}
	trip, runs := current.Timetable.Run(swap.Run)
	if !runs {
		return ErrNoRun
	}
	consist, err := swap.findConsist(current.Timetable, trip)
	if err != nil {
		return err
	}
	tt, err := current.Timetable.SwapConsists(map[rail.RunID]*timetable.Consist{swap.Run: consist})
	if err != nil {
		return err
	}
	a.tt = withShapes(tt)
	a.summary.Window = current.Window

	for _, c := range a.sources {
		if c.writer.edition.Version != current.Version {
			return ErrImportUnfinished
		}
		// The run may have been swapped before, while it was in another source.
		if _, err := c.writer.tx.Exec(ctx, `DELETE FROM seatgrid.consist_swaps WHERE run_id = $1`, swap.Run); err != nil {
			return c.db.Wrap(err)
		}
		if err := c.writer.setEdition(ctx, rail.Edition{Version: a.summary.Version, LastDay: c.writer.edition.LastDay}); err != nil {
			return c.db.Wrap(err)
		}
	}
	return a.sources[trip.Source].writer.swapConsist(ctx, a.tt, swap, trip.Consist)
}

func (swap Swap) findConsist(tt *timetable.Timetable, trip *timetable.Trip) (*timetable.Consist, error) {
	consist, found := tt.Plan().Consist(swap.Consist)
	if swap.Consist == "" {
		consist, found = tt.PlannedConsist(trip, swap.Run.Date())
	}
	if !found {
		return nil, fmt.Errorf("%w; it has %s", ErrNoConsist, strings.Join(tt.Plan().ConsistNames(), ", "))
	}
	return consist, nil
}

func (w *runWriter) swapConsist(ctx context.Context, tt shapedTimetable, swap Swap, was *timetable.Consist) error {
	locked, err := w.tx.Exec(ctx, `SELECT FROM seatgrid.runs WHERE id = $1 FOR UPDATE`, swap.Run)
	if err != nil {
		return w.db.Wrap(err)
	}
	if locked.RowsAffected() == 0 {
		return ErrNoRun
	}
	trip, _ := tt.Run(swap.Run)
	if swap.Before != nil {
		if err := swap.Before(ctx, w.tx, was, trip.Consist); err != nil {
			return err
		}
	}
	if _, err := w.tx.Exec(ctx, `INSERT INTO seatgrid.consist_swaps (run_id, consist) SELECT $1, $2::text WHERE $2 <> ''`,
		swap.Run, swap.Consist); err != nil {
		return w.db.Wrap(err)
	}
	if err := w.addShapesOf(ctx, tt, []*timetable.Trip{trip}); err != nil {
		return w.db.Wrap(err)
	}
	if err := w.reshapeRuns(ctx, tt, []rail.RunID{swap.Run}); err != nil {
		return w.db.Wrap(err)
	}
	return swap.After(ctx, w.tx, tt.Timetable)
}

// applySwaps gives the swapped runs their consists in the new timetable. A run keeps the consist that it
// has if the new plan has none of that name.
func (a *attempt) applySwaps(ctx context.Context, current *Catalog, horizon rail.Date) error {
	if current == nil {
		return nil
	}
	consists := map[rail.RunID]*timetable.Consist{}
	for _, c := range a.sources {
		var (
			run  rail.RunID
			name string
		)
		rows, _ := c.writer.tx.Query(ctx, `SELECT run_id, consist FROM seatgrid.consist_swaps WHERE run_id & 65535 >= $1`, int64(horizon))
		if _, err := pgx.ForEachRow(rows, []any{&run, &name}, func() error {
			if consist, planned := a.tt.Plan().Consist(name); planned {
				consists[run] = consist
			} else if trip, runs := current.Timetable.Run(run); runs {
				consists[run] = trip.Consist
			}
			return nil
		}); err != nil {
			return c.db.Wrap(err)
		}
	}
	tt, err := a.tt.SwapConsists(consists)
	if err != nil {
		return err
	}
	a.tt = withShapes(tt)
	return nil
}
