package source

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// slotName is a subquery that gives the name of the source's replication slot. It includes the
// database's OID, because slot names are shared by all databases on a server.
const slotName = `(SELECT 'seatgrid_' || oid FROM pg_database WHERE datname = current_database())`

// Slot is the state of a source's replication slot.
type Slot struct {
	Name   string
	Exists bool
	// Lost is set once Postgres has given up WAL that the slot needs.
	Lost bool
	// Restart is where the WAL that the slot retains begins.
	Restart uint64
	// Confirmed is how far the listener has acknowledged the stream.
	Confirmed uint64
	// Written is the end of the server's WAL.
	Written uint64
}

// Slot returns the state of the source's slot.
func (s *DB) Slot(ctx context.Context) (slot Slot, err error) {
	err = s.Pool.QueryRow(ctx, `
		SELECT name, slot_name IS NOT NULL,
		       coalesce(wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL, false),
		       (coalesce(restart_lsn, pg_current_wal_lsn()) - '0/0')::bigint, (coalesce(confirmed_flush_lsn, '0/0') - '0/0')::bigint,
		       (pg_current_wal_lsn() - '0/0')::bigint
		FROM `+slotName+` ours (name) LEFT JOIN pg_replication_slots s ON slot_name = name`,
	).Scan(&slot.Name, &slot.Exists, &slot.Lost, &slot.Restart, &slot.Confirmed, &slot.Written)
	return slot, err
}

// DropSlot removes the source's slot, ending the stream that uses it. A running cluster then
// takes a new snapshot.
func (s *DB) DropSlot(ctx context.Context) (existed bool, err error) {
	// The listener may reconnect between the two calls, and then the slot is in use again.
	for range 50 {
		var tag pgconn.CommandTag
		tag, err = s.Pool.Exec(ctx, `
			SELECT pg_terminate_backend(active_pid, 5000), pg_drop_replication_slot(slot_name)
			FROM pg_replication_slots WHERE slot_name = `+slotName)
		if SQLState(err) != pgerrcode.ObjectInUse {
			return tag.RowsAffected() > 0, err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return true, err
}

// Blockers describes the open transactions that keep a backend waiting, and how to end them, or returns "".
func (s *DB) Blockers(ctx context.Context, pid uint32) (string, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT CASE WHEN pid = 0 THEN 'a prepared transaction (see pg_prepared_xacts); commit it or roll it back'
		ELSE format('the open transaction of backend %s (user %s, application "%s"); commit it, or end it with pg_terminate_backend',
		            pid, usename, application_name) END
		FROM unnest(pg_blocking_pids($1)) pid LEFT JOIN pg_stat_activity USING (pid)`, int32(pid))
	blockers, err := pgx.CollectRows(rows, pgx.RowTo[string])
	return strings.Join(blockers, "; and for "), err
}

// Replication opens a replication connection for a snapshot.
func (s *DB) Replication(ctx context.Context) (*pgconn.PgConn, error) {
	return s.OpenReplication(ctx, "seatgrid checkpoint", func(*pgconn.Config) {})
}

// SenderSilence is the longest that a healthy walsender takes to answer a request for a reply. It is that
// slow while it skips a huge transaction on other tables, when it looks for requests only after half its
// wal_sender_timeout. OpenReplication therefore caps that timeout at twice this.
const SenderSilence = 10 * time.Second

// OpenReplication opens a replication connection with the given application_name. tune may change its
// configuration first.
func (s *DB) OpenReplication(ctx context.Context, name string, tune func(*pgconn.Config)) (*pgconn.PgConn, error) {
	config := s.session(name, map[string]string{"replication": "database"}).Config
	config.AfterConnect = setUpSession(liftTransactionTimeout + fmt.Sprintf(`;
		SELECT set_config(name, '%[1]d', false) FROM pg_settings
		WHERE name = 'wal_sender_timeout' AND setting::int NOT BETWEEN 1 AND %[1]d`, 2*SenderSilence.Milliseconds()))
	tune(&config)
	return pgconn.ConnectConfig(ctx, &config)
}
