package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/timetable"
)

// ErrNoTimetable means that nothing has been imported yet.
var ErrNoTimetable = errors.New("no timetable yet; run `seatgrid import FEED`")

// Window is the dates on sale. Within one version only Last moves, and only forward.
type Window struct {
	First, Last timetable.Date
	Days        int // how many days, from today, Roll keeps open
}

// Catalog is a version of the timetable with its window.
type Catalog struct {
	Version   timetable.Version
	Window    Window
	Timetable *timetable.Timetable

	imported time.Time // tells two uses of one version apart, after a restore from backup
}

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Catalog returns the current catalog. It is cheap to poll: it returns have itself if nothing
// changed, and shares have's timetable if only the window moved. have may be nil.
func (c *Cluster) Catalog(ctx context.Context, have *Catalog) (*Catalog, error) {
	return c.readCatalog(ctx, c.First().Pool, newest, have)
}

// CatalogAt returns a past or present version, with its window as far as it ever rolled.
func (c *Cluster) CatalogAt(ctx context.Context, v timetable.Version) (*Catalog, error) {
	catalog, err := c.readCatalog(ctx, c.First().Pool, v, nil)
	if err == nil && catalog.Version != v {
		return nil, fmt.Errorf("%s has no timetable version %d", c.First().Name, v)
	}
	return catalog, err
}

// Timetable is CatalogAt without the window.
func (c *Cluster) Timetable(ctx context.Context, v timetable.Version) (*timetable.Timetable, error) {
	catalog, err := c.CatalogAt(ctx, v)
	if err != nil {
		return nil, err
	}
	return catalog.Timetable, nil
}

const newest timetable.Version = 1<<31 - 1

// readCatalog returns the last version that is at most upTo.
func (c *Cluster) readCatalog(ctx context.Context, q querier, upTo timetable.Version, have *Catalog) (*Catalog, error) {
	var next Catalog
	err := q.QueryRow(ctx, `
		SELECT version, first_day - 'epoch'::date, last_day - 'epoch'::date, days, imported_at
		FROM seatgrid.timetables WHERE version <= $1 ORDER BY version DESC LIMIT 1`, upTo).
		Scan(&next.Version, &next.Window.First, &next.Window.Last, &next.Window.Days, &next.imported)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNoTimetable
	} else if err != nil {
		return nil, c.First().wrap(err)
	}
	if have != nil && have.Version == next.Version && have.imported.Equal(next.imported) {
		if have.Window == next.Window {
			return have, nil
		}
		next.Timetable = have.Timetable
		return &next, nil
	}
	if err := c.checkSources(ctx, q); err != nil {
		return nil, err
	}
	var content []byte
	if err := q.QueryRow(ctx, `SELECT content FROM seatgrid.timetables WHERE version = $1`, next.Version).Scan(&content); err != nil {
		return nil, c.First().wrap(err)
	}
	if next.Timetable, err = timetable.Unmarshal(content); err != nil {
		return nil, fmt.Errorf("timetable version %d: %w", next.Version, err)
	}
	return &next, nil
}

// checkSources notices a source that was added after Open.
func (c *Cluster) checkSources(ctx context.Context, q querier) error {
	var count int
	if err := q.QueryRow(ctx, `SELECT cardinality(sources) FROM seatgrid.cluster`).Scan(&count); err != nil {
		return c.First().wrap(err)
	}
	if count != len(c.Sources) {
		return fmt.Errorf("the cluster has %d ticket databases, and this process was given %d; start it again with every --db", count, len(c.Sources))
	}
	return nil
}
