package importer

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// The first source alone stores the timetable's versions. If it fails over to a standby that missed an
// import, the other sources are left following a version that nothing describes.

// LostVersion returns a source that follows a later version than the first source has, and that
// version. The source is nil if there is none.
func (im Importer) LostVersion(ctx context.Context) (*source.DB, rail.Version, error) {
	var (
		ahead  *source.DB
		newest rail.Version
	)
	// The first source is read last. An import commits there first, so one that is under way is never taken for a loss.
	for _, db := range im.cluster.Sources[1:] {
		edition, _, err := readProgress(ctx, db)
		if err != nil {
			return nil, 0, err
		}
		if edition.Version > newest {
			ahead, newest = db, edition.Version
		}
	}
	if ahead == nil {
		return nil, 0, nil
	}
	var stored rail.Version
	err := im.first.Pool.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM seatgrid.timetables`).Scan(&stored)
	if err != nil || stored >= newest {
		return nil, 0, im.first.Wrap(err)
	}
	return ahead, newest, nil
}

// Reinstate imports a catalog again that the first source has lost, if another source still follows it.
// Otherwise it does nothing.
func (im Importer) Reinstate(ctx context.Context, lost *Catalog) error {
	return im.first.WithLock(ctx, importLock, func() error {
		ahead, version, err := im.LostVersion(ctx)
		if err != nil || ahead == nil || version != lost.Version {
			return err
		}
		_, err = im.writeVersion(ctx, lost.Timetable, lost.Window, nil)
		return err
	})
}
