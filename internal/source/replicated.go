package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Postgres makes a commit wait for its synchronous standbys, but that alone does not keep a caller
// from being told of a commit that no standby has:
//
//  1. A payment commits on the primary, and waits for a standby that is down.
//  2. The request times out, which cancels the wait. The commit stands and becomes visible.
//  3. The retry finds the order paid. It writes nothing, so it waits for nothing.
//
// So a statement whose result reaches a caller runs in a transaction that always waits. WAL is
// replicated in order, so that wait covers everything that the statement wrote or saw.

// ErrNotReplicated means that a transaction's wait for a synchronous standby was cancelled. It has
// committed on the primary, and a failover may lose it.
var ErrNotReplicated = errors.New("the wait for a synchronous standby was cancelled")

// waitAtCommit makes its transaction write WAL, because a commit that wrote none waits for no standby. It
// also turns warnings on, because a warning is the only way in which Postgres reports a cancelled wait.
const waitAtCommit = `pg_logical_emit_message(true, 'seatgrid standby', ''), set_config('client_min_messages', 'warning', true)`

// waitIfSynchronous does nothing where commits need no standby.
const waitIfSynchronous = `SELECT ` + waitAtCommit + `
	WHERE current_setting('synchronous_standby_names') <> '' AND current_setting('synchronous_commit') NOT IN ('local', 'off')`

// cancelledWaitKey is set in a connection's CustomData when a wait on it is cancelled.
const cancelledWaitKey = "seatgrid cancelled wait"

// noteCancelledWait is every connection's notice handler. It recognises the warning by the C function that
// raised it, because the warning has no SQLSTATE of its own and its text is translated.
func noteCancelledWait(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" && notice.SeverityUnlocalized == "WARNING" {
		conn.CustomData()[cancelledWaitKey] = true
	}
}

// replicated runs one statement, and succeeds only once all that it wrote or saw is on as many
// standbys as the server's settings demand. read takes the statement's result; what it has read
// must not be used if there is an error. It all takes one round trip and one transaction.
//
// These statements change the status of tickets and never sell a seat, which SuspendSeatRule relies on.
func (s *DB) replicated(ctx context.Context, sql string, arguments []any, read func(pgx.BatchResults) error) error {
	err := s.tryReplicated(ctx, sql, arguments, read)
	if err != nil && s.SuspendSeatRule(ctx, err) {
		return s.tryReplicated(ctx, sql, arguments, read)
	}
	return err
}

func (s *DB) tryReplicated(ctx context.Context, sql string, arguments []any, read func(pgx.BatchResults) error) error {
	conn, err := s.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	notes := conn.Conn().PgConn().CustomData()
	delete(notes, cancelledWaitKey)

	var batch pgx.Batch
	batch.Queue(sql, arguments...)
	batch.Queue(waitIfSynchronous)
	results := conn.SendBatch(ctx, &batch)
	readErr := read(results)
	if err := results.Close(); err != nil {
		return err
	}
	if notes[cancelledWaitKey] != nil {
		return ErrNotReplicated
	}
	return readErr
}

// ExecReplicated is like Pool.Exec, but succeeds only once everything that the statement wrote or saw is on
// the synchronous standbys. Otherwise it may return ErrNotReplicated. The statement must not sell a seat.
func (s *DB) ExecReplicated(ctx context.Context, sql string, arguments ...any) (tag pgconn.CommandTag, err error) {
	err = s.replicated(ctx, sql, arguments, func(results pgx.BatchResults) (err error) {
		tag, err = results.Exec()
		return err
	})
	return tag, err
}

// QueryRowReplicated is like Pool.QueryRow, with the guarantee of ExecReplicated. The query runs in Scan.
func (s *DB) QueryRowReplicated(ctx context.Context, sql string, arguments ...any) pgx.Row {
	return scanFunc(func(into ...any) error {
		return s.replicated(ctx, sql, arguments, func(results pgx.BatchResults) error { return results.QueryRow().Scan(into...) })
	})
}

type scanFunc func(into ...any) error

func (f scanFunc) Scan(into ...any) error { return f(into...) }

// CollectReplicated returns a query's rows, with the guarantee of ExecReplicated.
func CollectReplicated[T any](ctx context.Context, s *DB, rowTo pgx.RowToFunc[T], sql string, arguments ...any) ([]T, error) {
	var collected []T
	err := s.replicated(ctx, sql, arguments, func(results pgx.BatchResults) (err error) {
		rows, _ := results.Query()
		collected, err = pgx.CollectRows(rows, rowTo)
		return err
	})
	if err != nil {
		return nil, err
	}
	return collected, nil
}

// ServerStart is the value of seatgrid.server_start(): when a Postgres server was started. It tells a server
// from another that later answers at the same address, and from itself before a restart.
type ServerStart string

// ServerStartOf identifies the server at the other end of a connection, which may be a replication one.
func ServerStartOf(ctx context.Context, conn *pgconn.PgConn) (ServerStart, error) {
	results, err := conn.Exec(ctx, `SELECT seatgrid.server_start()`).ReadAll()
	if err != nil {
		return "", err
	}
	return ServerStart(results[0].Rows[0][0]), nil
}

// AwaitStandbys returns once a server's synchronous standbys, if it has any, have flushed every
// commit so far. It waits even if this role's own commits would not, because those of others may.
func (s *DB) AwaitStandbys(ctx context.Context, server ServerStart) error {
	tag, err := s.ExecReplicated(ctx, `SELECT `+waitAtCommit+`, set_config('synchronous_commit', 'on', true) WHERE seatgrid.server_start() = $1`, server)
	if err == nil && tag.RowsAffected() == 0 {
		return fmt.Errorf("another server now answers as %s", s.Name)
	}
	return err
}
