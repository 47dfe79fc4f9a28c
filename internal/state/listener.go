package state

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Each source has one listener at a time, which is the only writer of its journal. Two things ensure that:
//
//   - The lock. A listener holds an advisory lock in a session that Postgres ends after leaseSilence
//     without a statement. This decides when another node may take over.
//   - The epoch. Taking over raises the number in seatgrid.listener, and every write checks that number
//     in its own transaction. This fences out a former listener that does not know yet.
//
// For example:
//
//  1. Node A is the listener in epoch 7, and freezes just before it appends a batch.
//  2. Postgres ends A's idle session, which frees the lock.
//  3. Node B takes the lock, ends A's other sessions, and raises the epoch to 8.
//  4. A wakes up. Its connection is gone, and a write under epoch 7 would match no row and give ErrFenced.

const (
	// leasePoll is how often a waiting node tries the lock.
	leasePoll    = 250 * time.Millisecond
	listenerLock = 0x7365617467726964 // "seatgrid"
	// leaseSilence is how long a listener may be silent before Postgres takes its lock away.
	leaseSilence = 2 * time.Second
	writeTimeout = 30 * time.Second
)

// ErrFenced means that another listener has taken over.
var ErrFenced = errors.New("another listener has taken over")

// ListenerInfo is what a source records about its listener.
type ListenerInfo struct {
	Epoch   int64
	Address string
	// Fault says why the source cannot be followed, and how to mend it.
	Fault string
}

// Listener returns the source's latest listener.
func (j Journal) Listener(ctx context.Context) (l ListenerInfo, err error) {
	err = j.db.Pool.QueryRow(ctx, `SELECT epoch, address, fault FROM seatgrid.listener`).Scan(&l.Epoch, &l.Address, &l.Fault)
	return l, err
}

// Lease is the right to follow a source. Mark, which keeps it alive, may run beside the other
// methods; those are for one goroutine at a time.
type Lease struct {
	Epoch int64
	// Lineage identifies the Postgres timeline and capture state that the journal's head was read from. It
	// is "" if that is in doubt, and then the listener has to start from a new snapshot.
	Lineage string

	source *source.DB
	// lock holds the advisory lock, and sends the marks that keep its session from being idle.
	lock *pgx.Conn
	// writer makes all other writes, so that a slow one does not cost the lock.
	writer *pgx.Conn
}

// AwaitLease waits until no other listener follows the source, then fences the last one out.
func (j Journal) AwaitLease(ctx context.Context, address string) (_ *Lease, err error) {
	l := &Lease{source: j.db}
	defer func() {
		if err != nil {
			l.Release()
		}
	}()
	l.lock, err = j.db.Connect(ctx, "seatgrid lease", map[string]string{"idle_session_timeout": leaseSilence.String()})
	if err != nil {
		return nil, err
	}
	for {
		won, err := l.tryAcquire(ctx, address)
		if err != nil {
			return nil, err
		}
		if won {
			return l, nil
		}
		if !pace.Sleep(ctx, leasePoll) {
			return nil, ctx.Err()
		}
	}
}

// tryAcquire takes the lease if its lock is free.
func (l *Lease) tryAcquire(ctx context.Context, address string) (won bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*leaseSilence)
	defer cancel()
	err = l.lock.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, listenerLock).Scan(&won)
	if err != nil || !won {
		return false, err
	}
	return true, l.takeOver(ctx, address)
}

// takeOver runs on the lock's own session, so it cannot happen once the lock is lost.
func (l *Lease) takeOver(ctx context.Context, address string) error {
	_, err := l.lock.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = $1 AND datname = current_database() AND usename = current_user`, source.ListenerName)
	if err != nil {
		return err
	}
	err = l.lock.QueryRow(ctx, `
		UPDATE seatgrid.listener SET epoch = epoch + 1, address = $1
		RETURNING epoch, lineage, seatgrid.commit_locally()`, address).Scan(&l.Epoch, &l.Lineage, nil)
	if err != nil {
		return err
	}
	l.writer, err = l.source.Connect(ctx, source.ListenerName, map[string]string{"synchronous_commit": "local", "lock_timeout": "2s"})
	return err
}

// Release gives the lease up.
func (l *Lease) Release() {
	for _, conn := range []*pgx.Conn{l.writer, l.lock} {
		if conn != nil {
			source.Hangup(conn.PgConn())
		}
	}
}

// Mark commits a heartbeat into the stream.
func (l *Lease) Mark(ctx context.Context) (rail.Position, error) {
	return l.source.CommitMark(ctx, l.lock)
}

// Replication opens a replication connection that the next listener will end.
func (l *Lease) Replication(ctx context.Context, tune func(*pgconn.Config)) (*pgconn.PgConn, error) {
	return l.source.OpenReplication(ctx, source.ListenerName, tune)
}

// fenced turns the result of a statement that is conditional on the epoch into ErrFenced if it matched no row.
func fenced(tag pgconn.CommandTag, err error) error {
	if err == nil && tag.RowsAffected() == 0 {
		return ErrFenced
	}
	return err
}

// retryWhileLocked repeats a write for as long as a table lock holds it up. Such a try ends with the
// server's lock_timeout, whereas one on a dead connection ends with writeTimeout and is not repeated.
func retryWhileLocked(ctx context.Context, try func(context.Context) error) error {
	for {
		bounded, cancel := context.WithTimeout(ctx, writeTimeout)
		err := try(bounded)
		cancel()
		if source.SQLState(err) != pgerrcode.LockNotAvailable {
			return err
		}
	}
}

func (l *Lease) exec(ctx context.Context, sql string, arguments ...any) error {
	return retryWhileLocked(ctx, func(ctx context.Context) error { return fenced(l.writer.Exec(ctx, sql, arguments...)) })
}

// SetFault tells every node why the source cannot be followed. "" lifts it.
func (l *Lease) SetFault(ctx context.Context, cause string) error {
	return l.exec(ctx, `UPDATE seatgrid.listener SET fault = $2 WHERE epoch = $1`, l.Epoch, cause)
}

const (
	setLineageSQL = `UPDATE seatgrid.listener SET lineage = $2 WHERE epoch = $1`
	appendSQL     = `
		INSERT INTO seatgrid.journal (micros, lsn, part, data)
		SELECT $2, $3, $4, $5 FROM seatgrid.listener WHERE epoch = $1 FOR SHARE`
)

// ClearLineage makes every listener take a snapshot, until one has called Rebase.
func (l *Lease) ClearLineage(ctx context.Context) error {
	l.Lineage = ""
	return l.exec(ctx, setLineageSQL, l.Epoch, "")
}

// Append adds a batch to the journal, durably.
func (l *Lease) Append(ctx context.Context, end rail.Position, data []byte) error {
	return l.exec(ctx, appendSQL, l.Epoch, end.Time, end.LSN, end.Part, data)
}

// Rebase starts the journal afresh at a snapshot, with first as its opening batch.
func (l *Lease) Rebase(ctx context.Context, c Checkpoint, first []byte, lineage string) error {
	err := retryWhileLocked(ctx, func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, l.writer, func(tx pgx.Tx) error {
			if err := fenced(tx.Exec(ctx, setLineageSQL, l.Epoch, lineage)); err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, appendSQL, l.Epoch, c.Position.Time, c.Position.LSN, c.Position.Part, first); err != nil {
				return err
			}
			return finishCheckpoint(ctx, tx, c)
		})
	})
	if err != nil {
		return fmt.Errorf("record the snapshot: %w", err)
	}
	l.Lineage = lineage
	return nil
}

// DoubtLineage makes the next listener take a snapshot, unless it has already taken over.
func (j Journal) DoubtLineage(ctx context.Context, epoch int64, cause string) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return fenced(j.db.Pool.Exec(ctx, `UPDATE seatgrid.listener SET lineage = '', fault = $2 WHERE epoch = $1 RETURNING seatgrid.commit_locally()`, epoch, cause))
}

// AwaitStandbys calls [source.DB.AwaitStandbys] on the lease's source.
func (l *Lease) AwaitStandbys(ctx context.Context, server source.ServerStart) error {
	return l.source.AwaitStandbys(ctx, server)
}
