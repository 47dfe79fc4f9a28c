package state

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// CheckpointID names a checkpoint within its source.
type CheckpointID int64

// Checkpoint is the source's runs and live tickets at one position, stored by partition.
type Checkpoint struct {
	ID       CheckpointID
	Position rail.Position
	// Horizon is the railway time before which finished rides may be missing.
	Horizon rail.Instant
	// Base marks the start of the journal, or its fresh start after a gap.
	Base bool
	// Diverged marks a checkpoint that differs from what replaying the journal up to it gives, because the
	// stream missed a change. A replay that passes it has to load it.
	Diverged bool
}

// Checkpoints returns the finished checkpoints, oldest first.
func (j Journal) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	rows, _ := j.db.Pool.Query(ctx, `
		SELECT id, micros, lsn, horizon, base, diverged FROM seatgrid.checkpoints WHERE micros IS NOT NULL ORDER BY micros, lsn, id`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c Checkpoint, err error) {
		err = row.Scan(&c.ID, &c.Position.Time, &c.Position.LSN, &c.Horizon, &c.Base, &c.Diverged)
		return c, err
	})
}

// FinishCheckpoint makes a checkpoint whose chunks are all written visible.
func (j Journal) FinishCheckpoint(ctx context.Context, c Checkpoint) error {
	return pgx.BeginFunc(ctx, j.db.Pool, func(tx pgx.Tx) error { return finishCheckpoint(ctx, tx, c) })
}

func finishCheckpoint(ctx context.Context, tx pgx.Tx, c Checkpoint) error {
	tag, err := tx.Exec(ctx, `UPDATE seatgrid.checkpoints SET micros = $2, lsn = $3, base = $4, diverged = $5 WHERE id = $1 RETURNING seatgrid.commit_locally()`,
		c.ID, c.Position.Time, c.Position.LSN, c.Base, c.Diverged)
	if err == nil && tag.RowsAffected() == 0 {
		return fmt.Errorf("checkpoint %d has been deleted", c.ID)
	}
	return err
}

// DeleteCheckpoints deletes the given ones, and any that were abandoned half written.
func (j Journal) DeleteCheckpoints(ctx context.Context, ids ...CheckpointID) error {
	_, err := j.db.Pool.Exec(ctx, `
		DELETE FROM seatgrid.checkpoints WHERE id = ANY ($1) OR micros IS NULL AND started_at < now() - interval '2 hours'
		RETURNING seatgrid.commit_locally()`, ids)
	return err
}

// CheckpointWriter stores the chunks of a new checkpoint.
type CheckpointWriter struct {
	ID     CheckpointID
	source *source.DB
	conn   *pgx.Conn
	chunks int32
}

// StartCheckpoint begins a checkpoint. Each chunk is its own transaction, because the change
// stream would have to spool one large one; the commit that finishes it flushes them all.
func (j Journal) StartCheckpoint(ctx context.Context, horizon rail.Instant) (*CheckpointWriter, error) {
	conn, err := j.db.Connect(ctx, "seatgrid checkpoint", map[string]string{"synchronous_commit": "off"})
	if err != nil {
		return nil, err
	}
	w := &CheckpointWriter{source: j.db, conn: conn}
	err = conn.QueryRow(ctx, `INSERT INTO seatgrid.checkpoints (horizon) VALUES ($1) RETURNING id`, horizon).Scan(&w.ID)
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Write stores a partition's next chunk.
func (w *CheckpointWriter) Write(ctx context.Context, partition uint8, data []byte) error {
	w.chunks++
	_, err := w.conn.Exec(ctx, `INSERT INTO seatgrid.checkpoint_chunks VALUES ($1, $2, $3, $4)`, w.ID, int16(partition), w.chunks, data)
	return err
}

// Flush makes the chunks durable. It fails if a crash may have lost some, as that ends the session.
func (w *CheckpointWriter) Flush(ctx context.Context) error {
	_, err := w.source.CommitMark(ctx, w.conn)
	return err
}

// Close ends the writer's connection.
func (w *CheckpointWriter) Close() { source.Hangup(w.conn.PgConn()) }

// ReadChunks passes a partition's chunks to f in order. The bytes are valid only during the call.
func (j Journal) ReadChunks(ctx context.Context, id CheckpointID, partition uint8, f func([]byte) error) error {
	rows, _ := j.db.Pool.Query(ctx, `SELECT data FROM seatgrid.checkpoint_chunks WHERE checkpoint = $1 AND partition = $2 ORDER BY sequence`,
		pgx.QueryResultFormats{pgx.BinaryFormatCode}, id, int16(partition))
	defer rows.Close()
	found := false
	for rows.Next() {
		found = true
		if err := f(rows.RawValues()[0]); err != nil {
			return err
		}
	}
	if rows.Err() == nil && !found {
		return fmt.Errorf("checkpoint %d has been deleted", id)
	}
	return rows.Err()
}
