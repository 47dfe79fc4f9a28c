package importer

import (
	"context"
	"maps"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// RunsOutside returns the runs that have a row in a source, although their service day is not in a window.
func (im Importer) RunsOutside(ctx context.Context, window Window) (map[rail.RunID]bool, error) {
	outside := map[rail.RunID]bool{}
	for _, db := range im.cluster.Sources {
		runs, err := queryRunSet(ctx, db.Pool, `SELECT id FROM seatgrid.runs WHERE service_date NOT BETWEEN $1 AND $2`,
			window.First.UTC(), window.Last.UTC())
		if err != nil {
			return nil, db.Wrap(err)
		}
		maps.Copy(outside, runs)
	}
	return outside, nil
}
