package state

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// fetchBatchesSQL bounds memory: a batch is about half a megabyte, or one large transaction.
const fetchBatchesSQL = `FETCH 32 FROM batches`

// Retiming moves the end of the journal to earlier times. It must keep the order of positions.
type Retiming struct {
	// After is the last Time that stays as it is.
	After int64
	// Position returns the new place of a position.
	Position func(rail.Position) rail.Position
	// Batch returns a stored batch with its positions in their new places.
	Batch func(data []byte) ([]byte, error)
}

// Retime rewrites the journal and the checkpoints' positions in one transaction.
func (l *Lease) Retime(ctx context.Context, r Retiming, checkpoints []Checkpoint) error {
	err := pgx.BeginFunc(ctx, l.writer, func(tx pgx.Tx) error {
		if err := fenced(tx.Exec(ctx, `SELECT FROM seatgrid.listener WHERE epoch = $1 FOR SHARE`, l.Epoch)); err != nil {
			return err
		}
		for _, c := range checkpoints {
			_, err := tx.Exec(ctx, `UPDATE seatgrid.checkpoints SET micros = $2 WHERE id = $1`, c.ID, r.Position(c.Position).Time)
			if err != nil {
				return err
			}
		}
		return r.rewriteBatches(ctx, tx)
	})
	if err != nil {
		return fmt.Errorf("correct the journal's times: %w", err)
	}
	return nil
}

// rewriteBatches reads through a cursor, which does not see the rows that it has moved.
func (r Retiming) rewriteBatches(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		DECLARE batches CURSOR FOR
		SELECT micros, lsn, part, data FROM seatgrid.journal WHERE micros > $1 ORDER BY micros, lsn, part`, pgx.QueryExecModeSimpleProtocol, r.After)
	if err != nil {
		return err
	}
	for {
		var (
			updates pgx.Batch
			end     rail.Position
			data    []byte
		)
		rows, _ := tx.Query(ctx, fetchBatchesSQL, pgx.QueryExecModeDescribeExec)
		_, err := pgx.ForEachRow(rows, []any{&end.Time, &end.LSN, &end.Part, &data}, func() error {
			rewritten, err := r.Batch(data)
			updates.Queue(`UPDATE seatgrid.journal SET micros = $4, data = $5 WHERE (micros, lsn, part) = ($1, $2, $3)`,
				end.Time, end.LSN, end.Part, r.Position(end).Time, rewritten)
			return err
		})
		if err != nil || updates.Len() == 0 {
			return err
		}
		if err := tx.SendBatch(ctx, &updates).Close(); err != nil {
			return err
		}
	}
}
