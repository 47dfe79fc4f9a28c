package source

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// lockPublishedTables locks the edition first, as an import does.
const lockPublishedTables = `DO $$ BEGIN
	EXECUTE format('LOCK %s IN ACCESS SHARE MODE',
		(SELECT string_agg(format('seatgrid.%I', name), ', ' ORDER BY name) FROM unnest(seatgrid.published_tables()) name));
END $$`

// ReadSnapshot runs queries in a snapshot that a replication connection has exported, and passes
// each row's binary values to the query's function.
func (s *DB) ReadSnapshot(ctx context.Context, snapshot string, queries []SnapshotQuery) error {
	conn, err := s.Connect(ctx, "seatgrid checkpoint", map[string]string{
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
	// TRUNCATE and table rewrites ignore snapshots: if one has run since the snapshot was exported,
	// the table would look empty here. The lock keeps out later ones.
	var rewritten bool
	if _, err = conn.Exec(ctx, lockPublishedTables); err != nil {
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
	// Row receives each row's values in binary format. They are valid only during the call.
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
