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
	err = im.first.WithLock(ctx, lockIfFree, func() error {
		// Another process may have done the work while we did not hold the lock.
		_, work, err := im.rollWork(ctx, have, now)
		if work == nil {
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
	}
	if err != nil {
		return nil, nil, err
	}
	window := current.Window
	ahead := windowFrom(rail.DateOf(now.In(current.Timetable.Zone)), window.Days)
	// If the whole window has passed, a new one starts as a new version. Extending the old one would put
	// the days in between, which never had runs, inside it.
	reimport := ahead.First > window.Last+1
	if reimport {
		window = ahead
	}
	window.Last = max(window.Last, ahead.Last)
	extend := window != current.Window
	var reached []*source.DB
	var down error
	for _, db := range im.cluster.Sources {
		edition, moving, err := readProgress(ctx, db)
		if err != nil {
			down = errors.Join(down, err)
			continue
		}
		reached = append(reached, db)
		reimport = reimport || moving || edition.Version != current.Version
		extend = extend || edition.LastDay < window.Last
	}
	switch {
	case reimport:
		return current, func() error {
			_, err := im.writeVersion(ctx, current.Timetable, window, nil)
			return err
		}, nil
	case extend:
		return current, func() error { return im.extend(ctx, current, reached, window.Last) }, nil
	}
	return current, nil, down
}

// progressTimeout is how long a source may keep Roll waiting before it counts as down.
const progressTimeout = 5 * time.Second

// readProgress returns a source's edition, and whether an import has left runs moving there.
func readProgress(ctx context.Context, db *source.DB) (edition rail.Edition, moving bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, progressTimeout)
	defer cancel()
	err = db.Pool.QueryRow(ctx, `
		SELECT version, last_day - 'epoch'::date, EXISTS (SELECT FROM seatgrid.runs WHERE moving) FROM seatgrid.edition`).
		Scan(&edition.Version, &edition.LastDay, &moving)
	return edition, moving, db.Wrap(err)
}

// extend opens the days up to last in the given sources. It writes their runs first and the window afterwards,
// so that no node offers a day which they cannot sell yet. A source that was down catches up in a later Roll.
func (im Importer) extend(ctx context.Context, current *Catalog, sources []*source.DB, last rail.Date) error {
	cancelled, err := readCancellations(ctx, im.first.Pool)
	if err != nil {
		return im.first.Wrap(err)
	}
	kept, err := readKeptChanges(ctx, im.first.Pool)
	if err != nil {
		return im.first.Wrap(err)
	}
	for _, db := range sources {
		w, err := beginRunWriter(ctx, db)
		if err != nil {
			return err
		}
		err = w.extend(ctx, current, last, cancelled, kept)
		w.close(ctx)
		if err != nil {
			return db.Wrap(err)
		}
	}
	_, err = im.first.Pool.Exec(ctx, `UPDATE seatgrid.timetables SET last_day = $2 WHERE version = $1 AND last_day < $2`, current.Version, last.UTC())
	return im.first.Wrap(err)
}

func (w *runWriter) extend(ctx context.Context, current *Catalog, last rail.Date, cancelled runSet, kept runChanges) error {
	if w.edition.Version != current.Version {
		return errors.New("an import overtook the opening of new days")
	}
	if w.edition.LastDay >= last {
		return nil
	}
	var ids []rail.RunID
	for id, trip := range current.Timetable.Runs(w.edition.LastDay+1, last) {
		if trip.Source == w.db.Number {
			ids = append(ids, id)
		}
	}
	// Some rows exist already: those of night trains that run into these days, and those that were sold
	// under an earlier, longer window.
	present, err := queryRunSet(ctx, w.tx, `SELECT id FROM seatgrid.runs WHERE id = ANY ($1)`, ids)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id rail.RunID) bool { return present[id] })
	if err := w.openRuns(ctx, withShapes(current.Timetable), ids, cancelled, nil); err != nil {
		return err
	}
	if err := w.restoreChanges(ctx, ids, kept); err != nil {
		return err
	}
	if err := w.setEdition(ctx, rail.Edition{Version: current.Version, LastDay: last}); err != nil {
		return err
	}
	return w.tx.Commit(ctx)
}
