package importer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Roll keeps the window open for its number of days from now, and finishes an import that died
// between its commits. With nothing to do it costs a query per source, and one more. have may be nil or stale.
func (im Importer) Roll(ctx context.Context, have *Catalog, now time.Time) error {
	have, work, err := im.rollWork(ctx, have, now)
	if work == nil {
		return err
	}
	lockIfFree := importLock
	lockIfFree.Wait = time.Millisecond
	err = im.cluster.First().WithLock(ctx, lockIfFree, func() error {
		// What looked undone may have been another process at work.
		if _, work, err = im.rollWork(ctx, have, now); work == nil {
			return err
		}
		return work()
	})
	if errors.Is(err, source.ErrLockBusy) {
		return nil
	}
	return err
}

// rollWork returns the current catalog, and what Roll has to do, if anything.
func (im Importer) rollWork(ctx context.Context, have *Catalog, now time.Time) (*Catalog, func() error, error) {
	current, err := im.Catalog(ctx, have)
	if errors.Is(err, ErrNoTimetable) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	window := current.Window
	ahead := windowFrom(rail.DateOf(now.In(current.Timetable.Zone)), window.Days)
	// A restart is a new version, so that no version's window has days without runs.
	republish := ahead.First > window.Last+1
	if republish {
		window = ahead
	}
	window.Last = max(window.Last, ahead.Last)
	extend := window != current.Window
	for _, source := range im.cluster.Sources {
		var edition rail.Edition
		var moving bool
		if err := source.Pool.QueryRow(ctx, `
			SELECT version, last_day - 'epoch'::date, EXISTS (SELECT FROM seatgrid.runs WHERE moving) FROM seatgrid.edition`).
			Scan(&edition.Version, &edition.LastDay, &moving); err != nil {
			return nil, nil, source.Wrap(err)
		}
		republish = republish || moving || edition.Version != current.Version
		extend = extend || edition.LastDay < window.Last
	}
	switch {
	case republish:
		return current, func() error {
			_, err := im.publish(ctx, current.Timetable, window, nil)
			return err
		}, nil
	case extend:
		return current, func() error { return im.extend(ctx, current, window.Last) }, nil
	}
	return current, nil, nil
}

// extend opens days in every source before the window shows them.
func (im Importer) extend(ctx context.Context, current *Catalog, last rail.Date) error {
	cancelled, err := readCancellations(ctx, im.cluster.First().Pool)
	if err != nil {
		return im.cluster.First().Wrap(err)
	}
	for _, source := range im.cluster.Sources {
		w, err := runsIn(source).writeRuns(ctx)
		if err != nil {
			return err
		}
		err = w.extend(ctx, current, last, cancelled)
		w.close(ctx)
		if err != nil {
			return source.Wrap(err)
		}
	}
	_, err = im.cluster.First().Pool.Exec(ctx, `UPDATE seatgrid.timetables SET last_day = $2 WHERE version = $1 AND last_day < $2`, current.Version, last.UTC())
	return im.cluster.First().Wrap(err)
}

func (w *runWriter) extend(ctx context.Context, current *Catalog, last rail.Date, cancelled runSet) error {
	if w.edition.Version != current.Version {
		return errors.New("an import overtook the opening of new days")
	}
	if w.edition.LastDay >= last {
		return nil
	}
	var ids []rail.RunID
	for id, trip := range current.Timetable.Runs(w.edition.LastDay+1, last) {
		if trip.Source == w.Number {
			ids = append(ids, id)
		}
	}
	// Night trains, and runs that a longer window sold tickets for, are there already.
	present, err := queryRunSet(ctx, w.tx, `SELECT id FROM seatgrid.runs WHERE id = ANY ($1)`, ids)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id rail.RunID) bool { return present[id] })
	if err := w.openRuns(ctx, newShaper(current.Timetable), ids, cancelled, nil); err != nil {
		return err
	}
	if err := w.setEdition(ctx, rail.Edition{Version: current.Version, LastDay: last}); err != nil {
		return err
	}
	return w.tx.Commit(ctx)
}
