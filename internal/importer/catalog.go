package importer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// ErrNoTimetable means that nothing has been imported yet.
var ErrNoTimetable = errors.New("no timetable yet; run `seatgrid import FEED`")

// Window is the dates on sale. Within one version only Last moves, and only forward.
type Window struct {
	First, Last rail.Date
	Days        int // how many days, from today, Roll keeps open
}

// Catalog is a version of the timetable with its window.
type Catalog struct {
	Version   rail.Version
	Window    Window
	Timetable *timetable.Timetable

	// importedAt tells apart two imports that got the same version, as happens after a restore from backup.
	importedAt time.Time
}

// Catalog returns the current catalog. It is cheap to poll: it returns have itself if nothing
// changed, and shares have's timetable if only the window moved. have may be nil.
func (im Importer) Catalog(ctx context.Context, have *Catalog) (*Catalog, error) {
	return im.readCatalog(ctx, im.first.Pool, newest, have)
}

// CatalogAt returns a past or present version, with its window as far as it ever rolled.
func (im Importer) CatalogAt(ctx context.Context, v rail.Version) (*Catalog, error) {
	catalog, err := im.readCatalog(ctx, im.first.Pool, v, nil)
	if err == nil && catalog.Version != v {
		return nil, fmt.Errorf("%s has no timetable version %d", im.first.Name, v)
	}
	return catalog, err
}

// Timetable is CatalogAt without the window.
func (im Importer) Timetable(ctx context.Context, v rail.Version) (*timetable.Timetable, error) {
	catalog, err := im.CatalogAt(ctx, v)
	if err != nil {
		return nil, err
	}
	return catalog.Timetable, nil
}

// newest is above every version.
const newest rail.Version = 1<<31 - 1

// readCatalog returns the last version that is at most upTo.
func (im Importer) readCatalog(ctx context.Context, q source.Querier, upTo rail.Version, have *Catalog) (*Catalog, error) {
	var next Catalog
	err := q.QueryRow(ctx, `
		SELECT version, first_day - 'epoch'::date, last_day - 'epoch'::date, days, imported_at
		FROM seatgrid.timetables WHERE version <= $1 ORDER BY version DESC LIMIT 1`, upTo).
		Scan(&next.Version, &next.Window.First, &next.Window.Last, &next.Window.Days, &next.importedAt)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNoTimetable
	}
	if err != nil {
		return nil, im.first.Wrap(err)
	}
	if have != nil && have.Version == next.Version && have.importedAt.Equal(next.importedAt) {
		if have.Window == next.Window {
			return have, nil
		}
		next.Timetable = have.Timetable
		return &next, nil
	}
	if err := im.checkSources(ctx, q); err != nil {
		return nil, err
	}
	var content []byte
	if err := q.QueryRow(ctx, `SELECT content FROM seatgrid.timetables WHERE version = $1`, next.Version).Scan(&content); err != nil {
		return nil, im.first.Wrap(err)
	}
	if next.Timetable, err = timetable.Unmarshal(content); err != nil {
		return nil, fmt.Errorf("timetable version %d: %w", next.Version, err)
	}
	return &next, nil
}

// checkSources fails if a source has been added to the cluster since this process opened it.
func (im Importer) checkSources(ctx context.Context, q source.Querier) error {
	var count int
	if err := q.QueryRow(ctx, `SELECT cardinality(sources) FROM seatgrid.cluster`).Scan(&count); err != nil {
		return im.first.Wrap(err)
	}
	if count != len(im.cluster.Sources) {
		return fmt.Errorf("the cluster has %d ticket databases, and this process was given %d; start it again with every --db", count, len(im.cluster.Sources))
	}
	return nil
}

// VersionFor returns the last timetable version, up to a given one, whose window had a day in it.
// If there is none, it returns the given one.
func (im Importer) VersionFor(ctx context.Context, day rail.Date, upTo rail.Version) (v rail.Version, err error) {
	err = im.first.Pool.QueryRow(ctx, `
		SELECT coalesce(max(version), $2) FROM seatgrid.timetables WHERE version <= $2 AND $1 BETWEEN first_day AND last_day`,
		day.UTC(), upTo).Scan(&v)
	return v, im.first.Wrap(err)
}
