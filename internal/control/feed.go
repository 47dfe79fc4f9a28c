package control

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// FeedUpdate replaces what a realtime feed has said of one run. A zero Feed takes it back.
type FeedUpdate struct {
	Run    rail.RunID
	Source rail.Source
	Feed   rail.FeedReport
}

// feedRow is a FeedUpdate in the form of the columns of seatgrid.runs. Those left out become null.
type feedRow struct {
	ID        rail.RunID     `json:"id"`
	Delays    []rail.Seconds `json:"delays,omitempty"`
	Skipped   []int          `json:"skipped,omitempty"`
	Cancelled bool           `json:"cancelled,omitempty"`
	Expires   time.Time      `json:"expires,omitzero"`
}

// WriteFeed stores updates in one transaction for each source. It passes over runs that Postgres lacks,
// or has with another number of stops. It returns, by source, a position that includes the updates, which
// is zero for a source that had none.
func WriteFeed(ctx context.Context, cluster *source.Cluster, updates []FeedUpdate) ([]rail.Position, error) {
	rows := make([][]feedRow, len(cluster.Sources))
	for _, update := range updates {
		row := feedRow{ID: update.Run}
		if feed := &update.Feed; !feed.IsZero() {
			row.Delays = rail.FlattenDelays(feed.Delays)
			row.Skipped = rail.StopNumbers(feed.Skipped)
			row.Cancelled = feed.Cancelled
			row.Expires = feed.Expires.Time()
		}
		rows[update.Source] = append(rows[update.Source], row)
	}
	positions := make([]rail.Position, len(cluster.Sources))
	var group errgroup.Group // a source that is down does not stop the others
	for i, db := range cluster.Sources {
		if len(rows[i]) == 0 {
			continue
		}
		group.Go(func() (err error) {
			if err := writeFeedRows(ctx, db, rows[i]); err != nil {
				return db.Wrap(err)
			}
			positions[i], err = db.CommitMark(ctx, db.Pool)
			return db.Wrap(err)
		})
	}
	return positions, group.Wait()
}

// writeFeedRows locks the runs in the order in which an import does, and leaves alone those that agree already.
func writeFeedRows(ctx context.Context, db *source.DB, rows []feedRow) error {
	return pgx.BeginTxFunc(ctx, db.Pool, pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL jit = off; ` + passGuard}, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			WITH changed AS (
				SELECT u.* FROM json_to_recordset($1) AS u (id bigint, delays integer[], skipped smallint[], cancelled boolean, expires timestamptz)
				JOIN seatgrid.runs r USING (id)
				WHERE (u.delays IS NULL OR cardinality(u.delays) = 2 * r.stops)
				  AND (r.feed_delays, r.feed_skipped, r.feed_cancelled, r.feed_expires) IS DISTINCT FROM (u.delays, u.skipped, u.cancelled, u.expires)
				ORDER BY id FOR NO KEY UPDATE OF r
			)
			UPDATE seatgrid.runs r SET feed_delays = delays, feed_skipped = skipped, feed_cancelled = cancelled, feed_expires = expires
			FROM changed WHERE r.id = changed.id`, rows)
		return err
	})
}

// passGuard lets a transaction past the trigger that refuses changes to runs by hand.
const passGuard = `SET LOCAL seatgrid.importing = 'on'`
