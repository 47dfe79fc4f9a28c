package mirror

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
)

// A followed database has one follower at a time, by the same two means as a source has one listener:
//
//   - The lock. The follower holds an advisory lock in the first source, in a session that Postgres ends after
//     leaseSilence without a statement. This decides when another node may take over.
//   - The epoch. A new follower stores a new number in every source, and each write checks it in its own
//     transaction. The number is random, so it does not repeat when a source is restored from a backup.

const (
	leaseSilence = 2 * time.Second
	renewEvery   = leaseSilence / 5
	// followerLocks is the first half of every lease's lock key. It spells "seaf".
	followerLocks = 0x73656166
	// takeOverTimeout allows for a long write of the former follower, which has to be rolled back.
	takeOverTimeout = 20 * time.Second
)

// ErrUnknown means that a source does not list the database as followed.
var ErrUnknown = errors.New("the database is not listed as followed")

// Candidate is a node that competes for a database's lease. It is for one goroutine at a time.
type Candidate struct {
	mirror Mirror
	lock   *pgx.Conn
	// id tells the database's lock and sessions from those of other databases.
	id int32
}

// Compete connects to the first source. Close the candidate when it is done, which also ends its lease.
func (m Mirror) Compete(ctx context.Context) (*Candidate, error) {
	first := m.Cluster.First()
	lock, err := first.Connect(ctx, "seatgrid follower lease", map[string]string{"idle_session_timeout": leaseSilence.String()})
	if err != nil {
		return nil, first.Wrap(err)
	}
	return &Candidate{mirror: m, lock: lock, id: int32(xxhash.Sum64String(m.Database) >> 33)}, nil
}

// Close disconnects.
func (c *Candidate) Close() { source.Hangup(c.lock.PgConn()) }

// Vacant reports whether the database has no follower.
func (c *Candidate) Vacant(ctx context.Context) (bool, error) {
	return c.ask(ctx, `SELECT pg_try_advisory_xact_lock($1, $2)`, followerLocks, c.id)
}

// TryLease returns nil if another node has the lease. The caller must run [Lease.Renew], and then call [Lease.TakeOver].
func (c *Candidate) TryLease(ctx context.Context) (*Lease, error) {
	won, err := c.ask(ctx, `SELECT pg_try_advisory_lock($1, $2)`, followerLocks, c.id)
	if err != nil || !won {
		return nil, err
	}
	return &Lease{Mirror: c.mirror, candidate: c, epoch: rand.Int64()}, nil
}

func (c *Candidate) ask(ctx context.Context, sql string, arguments ...any) (yes bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*leaseSilence)
	defer cancel()
	err = c.lock.QueryRow(ctx, sql, arguments...).Scan(&yes)
	return yes, c.mirror.Cluster.First().Wrap(err)
}

// Lease is the right to write a database's rows. Write, Copy and Carrying are for one goroutine at a time.
type Lease struct {
	Mirror

	candidate *Candidate
	epoch     int64
	// writers has a connection to each source, once TakeOver has succeeded.
	writers []*pgx.Conn
}

// Renew keeps the lock until ctx ends or the lock is lost. It always returns an error.
func (l *Lease) Renew(ctx context.Context) error {
	for pace.Sleep(ctx, renewEvery) {
		if _, err := l.candidate.ask(ctx, `SELECT true`); err != nil {
			return fmt.Errorf("renew the lease: %w", err)
		}
	}
	return context.Cause(ctx)
}

// writerSettings does not wait for standbys, because the slot is read again if a failover loses a write.
// Every statement finds its rows by key, whatever the statistics of a table that was empty a moment ago say.
var writerSettings = map[string]string{
	"synchronous_commit": "local", "enable_seqscan": "off", "jit": "off", "plan_cache_mode": "force_generic_plan",
}

// TakeOver fences out the former follower in every source, and records node as the new one.
func (l *Lease) TakeOver(ctx context.Context, node string) error {
	ctx, cancel := context.WithTimeout(ctx, takeOverTimeout)
	defer cancel()
	l.Close()
	name := fmt.Sprintf("seatgrid follower %x", l.candidate.id)
	for _, db := range l.Cluster.Sources {
		writer, err := db.Connect(ctx, name, writerSettings)
		if err != nil {
			return db.Wrap(err)
		}
		l.writers = append(l.writers, writer)
		if err := l.claim(ctx, writer, node); err != nil {
			return db.Wrap(err)
		}
	}
	return nil
}

func (l *Lease) claim(ctx context.Context, writer *pgx.Conn, node string) error {
	// A frozen follower may hold row locks.
	_, err := writer.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()
		  AND datname = current_database() AND usename = current_user`)
	if err != nil {
		return err
	}
	tag, err := writer.Exec(ctx, `
		WITH claimed AS (UPDATE seatgrid.followed_databases SET epoch = $2 WHERE name = $1 RETURNING name)
		INSERT INTO seatgrid.followers (database, node) SELECT name, $3 FROM claimed
		ON CONFLICT (database) DO UPDATE SET node = excluded.node, phase = DEFAULT`, l.Database, l.epoch, node)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrUnknown
	}
	return err
}

// Close disconnects from the sources. The lock stays until the Candidate is closed.
func (l *Lease) Close() {
	for _, writer := range l.writers {
		source.Hangup(writer.PgConn())
	}
	l.writers = nil
}
