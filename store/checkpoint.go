package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/timetable"
)

// CheckpointID names a checkpoint within its source.
type CheckpointID int64

// Checkpoint is the source's runs and live tickets at one position, stored by partition.
type Checkpoint struct {
	ID       CheckpointID
	Position Position
	// Horizon is the railway time before which finished rides may be missing.
	Horizon timetable.Instant
	// Base marks the start of the journal, or its fresh start after a gap.
	Base bool
	// Diverged marks a state that the journal before it does not lead to.
	Diverged bool
}

// Checkpoints returns the finished checkpoints, oldest first.
func (s *Source) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT id, micros, lsn, horizon, base, diverged FROM seatgrid.checkpoints WHERE micros IS NOT NULL ORDER BY micros, lsn, id`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c Checkpoint, err error) {
		err = row.Scan(&c.ID, &c.Position.Time, &c.Position.LSN, &c.Horizon, &c.Base, &c.Diverged)
		return c, err
	})
}

// FinishCheckpoint makes a checkpoint whose chunks are all written visible.
func (s *Source) FinishCheckpoint(ctx context.Context, c Checkpoint) error {
	return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return finishCheckpoint(ctx, tx, c) })
}

func finishCheckpoint(ctx context.Context, tx pgx.Tx, c Checkpoint) error {
	tag, err := tx.Exec(ctx, `UPDATE seatgrid.checkpoints SET micros = $2, lsn = $3, base = $4, diverged = $5 WHERE id = $1 RETURNING `+commitLocally,
		c.ID, c.Position.Time, c.Position.LSN, c.Base, c.Diverged)
	if err == nil && tag.RowsAffected() == 0 {
		return fmt.Errorf("checkpoint %d has been deleted", c.ID)
	}
	return err
}

// DeleteCheckpoints deletes the given ones, and any that were abandoned half written.
func (s *Source) DeleteCheckpoints(ctx context.Context, ids ...CheckpointID) error {
	_, err := s.Pool.Exec(ctx, `
		DELETE FROM seatgrid.checkpoints WHERE id = ANY ($1) OR micros IS NULL AND started_at < now() - interval '2 hours'
		RETURNING `+commitLocally, ids)
	return err
}

// CheckpointWriter stores the chunks of a new checkpoint.
type CheckpointWriter struct {
	ID     CheckpointID
	source *Source
	conn   *pgx.Conn
	chunks int32
}

// StartCheckpoint begins a checkpoint. Each chunk is its own transaction, because the change
// stream would have to spool one large one; the commit that finishes it flushes them all.
func (s *Source) StartCheckpoint(ctx context.Context, horizon timetable.Instant) (w *CheckpointWriter, err error) {
	w = &CheckpointWriter{source: s}
	if w.conn, err = s.connect(ctx, "seatgrid checkpoint", map[string]string{"synchronous_commit": "off"}); err != nil {
		return nil, err
	}
	if err = w.conn.QueryRow(ctx, `INSERT INTO seatgrid.checkpoints (horizon) VALUES ($1) RETURNING id`, horizon).Scan(&w.ID); err != nil {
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
	_, err := w.source.mark(ctx, w.conn)
	return err
}

// Close ends the writer's connection.
func (w *CheckpointWriter) Close() { Hangup(w.conn.PgConn()) }

// ReadChunks passes a partition's chunks to f in order. The bytes are valid only during the call.
func (s *Source) ReadChunks(ctx context.Context, id CheckpointID, partition uint8, f func([]byte) error) error {
	rows, _ := s.Pool.Query(ctx, `SELECT data FROM seatgrid.checkpoint_chunks WHERE checkpoint = $1 AND partition = $2 ORDER BY sequence`,
		pgx.QueryResultFormats{pgx.BinaryFormatCode}, id, int16(partition))
	defer rows.Close()
	found := false
	for ; rows.Next(); found = true {
		if err := f(rows.RawValues()[0]); err != nil {
			return err
		}
	}
	if rows.Err() == nil && !found {
		return fmt.Errorf("checkpoint %d has been deleted", id)
	}
	return rows.Err()
}

// ReadSnapshot runs queries in a snapshot that a replication connection has exported, and passes
// each row's binary values to the query's function.
func (s *Source) ReadSnapshot(ctx context.Context, snapshot string, queries []SnapshotQuery) error {
	conn, err := s.connect(ctx, "seatgrid checkpoint", map[string]string{
		"row_security": "off", "max_parallel_workers_per_gather": "0", "jit": "off",
	})
	if err != nil {
		return err
	}
	defer Hangup(conn.PgConn())
	if _, err = conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`); err != nil {
		return err
	}
	if _, err = conn.Exec(ctx, `SET TRANSACTION SNAPSHOT $1`, pgx.QueryExecModeSimpleProtocol, snapshot); err != nil {
		return err
	}
	// TRUNCATE and table rewrites ignore snapshots: one that ran since would show this an empty table.
	var rewritten bool
	if _, err = conn.Exec(ctx, `LOCK seatgrid.edition, seatgrid.runs, seatgrid.tickets IN ACCESS SHARE MODE`); err != nil {
		return err
	}
	err = conn.QueryRow(ctx, `
		SELECT bool_or(relfilenode <> 0 AND relfilenode IS DISTINCT FROM pg_relation_filenode(oid)) FROM seatgrid.captured`).Scan(&rewritten)
	if err != nil {
		return err
	}
	if rewritten {
		return errors.New("a table was rewritten as the snapshot began; try again")
	}
	for _, query := range queries {
		if err := query.run(ctx, conn.PgConn()); err != nil {
			return err
		}
	}
	return nil
}

// SnapshotQuery is one query of ReadSnapshot.
type SnapshotQuery struct {
	SQL string
	Row func(values [][]byte) error
}

func (q SnapshotQuery) run(ctx context.Context, conn *pgconn.PgConn) error {
	result := conn.ExecParams(ctx, q.SQL, nil, nil, nil, []int16{pgx.BinaryFormatCode})
	for result.NextRow() {
		if err := q.Row(result.Values()); err != nil {
			conn.Conn().Close() // closing the result would read all the other rows first
			_, _ = result.Close()
			return err
		}
	}
	_, err := result.Close()
	return err
}
