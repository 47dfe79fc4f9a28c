package importer

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// DryRun returns an importer whose imports change nothing. Their summaries say what they would have done.
func (im Importer) DryRun() Importer {
	im.dryRun = true
	return im
}

// preview takes the place of an attempt's writes in a dry run. current is nil before the first import.
func (a *attempt) preview(current *Catalog) {
	a.planChanges()
	a.summary.DryRun = true
	a.summary.Changes = listChanges(current, &Catalog{Window: a.summary.Window, Timetable: a.tt.Timetable})
}

// Restore imports the feed, the plan and the number of days of an earlier version, as the next version.
// Version 0 stands for the one before the current. It also returns the version that it went back to.
func (im Importer) Restore(ctx context.Context, version rail.Version) (summary *Summary, restored *Catalog, err error) {
	err = im.first.WithLock(ctx, importLock, func() error {
		if restored, err = im.earlierCatalog(ctx, version); err != nil {
			return err
		}
		tt, err := restored.Timetable.Replan(restored.Timetable.Plan(), len(im.cluster.Sources))
		if err != nil {
			return err
		}
		window, err := im.importWindow(ctx, Options{}, tt, restored.Window)
		if err != nil {
			return fmt.Errorf("version %d cannot be restored: %w", restored.Version, err)
		}
		summary, err = im.writeVersion(ctx, tt, window, nil)
		return err
	})
	return summary, restored, err
}

// earlierCatalog is CatalogAt, with version 0 for the one before the current.
func (im Importer) earlierCatalog(ctx context.Context, version rail.Version) (*Catalog, error) {
	if version != 0 {
		return im.CatalogAt(ctx, version)
	}
	var latest []rail.Version
	err := im.first.Pool.QueryRow(ctx, `SELECT ARRAY(SELECT version FROM seatgrid.timetables ORDER BY version DESC LIMIT 2)`).Scan(&latest)
	switch {
	case err != nil:
		return nil, im.first.Wrap(err)
	case len(latest) == 0:
		return nil, ErrNoTimetable
	case len(latest) == 1:
		return nil, fmt.Errorf("version %d is the only one, so there is none to go back to", latest[0])
	}
	return im.CatalogAt(ctx, latest[1])
}
