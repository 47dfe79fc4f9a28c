package importer

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// runChanges holds, by run, the delays, skipped stops and closed seats that operators gave it. They are
// the column seatgrid.runs.changes, which Postgres fits to whatever stops and seats the run has.
type runChanges map[rail.RunID]json.RawMessage

func queryRunChanges(ctx context.Context, q source.Querier, sql string, args ...any) (runChanges, error) {
	rows, _ := q.Query(ctx, sql, args...)
	changes := runChanges{}
	var (
		id   rail.RunID
		text string
	)
	_, err := pgx.ForEachRow(rows, []any{&id, &text}, func() error {
		changes[id] = json.RawMessage(text)
		return nil
	})
	return changes, err
}

func readKeptChanges(ctx context.Context, first source.Querier) (runChanges, error) {
	return queryRunChanges(ctx, first, `SELECT run_id, changes::text FROM seatgrid.kept_changes`)
}

// keepChanges remembers the changes of the runs about to be removed, so that one which comes back, or opens
// in another source, still has them. It returns all that are remembered so.
func (a *attempt) keepChanges(ctx context.Context) (runChanges, error) {
	for _, c := range a.sources {
		changes, err := queryRunChanges(ctx, c.writer.tx, `SELECT id, changes::text FROM seatgrid.runs WHERE id = ANY ($1) AND changes IS NOT NULL`, c.remove)
		if err != nil {
			return nil, c.db.Wrap(err)
		}
		var batch pgx.Batch
		batch.Queue(`DELETE FROM seatgrid.kept_changes WHERE run_id = ANY ($1)`, c.remove)
		batch.Queue(`INSERT INTO seatgrid.kept_changes SELECT key::bigint, value FROM jsonb_each($1)`, changes)
		if err := a.firstTx.SendBatch(ctx, &batch).Close(); err != nil {
			return nil, a.importer.first.Wrap(err)
		}
	}
	kept, err := readKeptChanges(ctx, a.firstTx)
	return kept, a.importer.first.Wrap(err)
}

// restoreChanges gives runs that have just been opened the changes that were kept for them.
func (w *runWriter) restoreChanges(ctx context.Context, opened []rail.RunID, kept runChanges) error {
	restored := runChanges{}
	for _, id := range opened {
		if changes, ok := kept[id]; ok {
			restored[id] = changes
		}
	}
	if len(restored) == 0 {
		return nil
	}
	_, err := w.tx.Exec(ctx, `UPDATE seatgrid.runs SET changes = value FROM jsonb_each($1) WHERE id = key::bigint`, restored)
	return err
}
