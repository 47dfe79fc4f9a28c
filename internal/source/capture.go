package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Publication is the name of ours, in every source.
const Publication = "seatgrid"

// SetupError is a fault in a source's set-up that only an operator can mend.
type SetupError struct{ Problem, Fix string }

func (e *SetupError) Error() string { return e.Problem + "; " + e.Fix }

// slotName is unique on a server that holds several sources.
const slotName = `(SELECT 'seatgrid_' || oid FROM pg_database WHERE datname = current_database())`

// CheckServer names the first setting or right that logical replication lacks.
func (s *DB) CheckServer(ctx context.Context) error {
	var (
		walLevel, role             string
		replicates, standby, spare bool
		slots, senders             int
	)
	err := s.Pool.QueryRow(ctx, `
		SELECT current_setting('wal_level'), quote_ident(current_user), pg_is_in_recovery(),
		       (SELECT rolsuper OR rolreplication OR EXISTS (
		            SELECT FROM pg_roles m WHERE m.rolname = 'rds_replication' AND pg_has_role(m.oid, 'member'))
		        FROM pg_roles WHERE rolname = current_user),
		       current_setting('max_replication_slots')::int, current_setting('max_wal_senders')::int,
		       (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> `+slotName+`) < current_setting('max_replication_slots')::int`,
	).Scan(&walLevel, &role, &standby, &replicates, &slots, &senders, &spare)
	switch {
	case err != nil:
		return err
	case standby:
		return &SetupError{s.Name + " is a standby", "point --db at the primary"}
	case walLevel != "logical":
		return &SetupError{s.Name + " has wal_level=" + walLevel, "run ALTER SYSTEM SET wal_level = logical and restart Postgres"}
	case !replicates:
		return &SetupError{"role " + role + " lacks the replication right on " + s.Name, "run ALTER ROLE " + role + " REPLICATION"}
	case senders == 0:
		return &SetupError{s.Name + " has max_wal_senders=0", "raise it to 2 for each source or more, and restart Postgres"}
	case !spare:
		return &SetupError{
			fmt.Sprintf("%s has no free replication slot (max_replication_slots=%d)", s.Name, slots),
			"drop an unused one with pg_drop_replication_slot, or raise the setting and restart Postgres",
		}
	}
	return nil
}

// Capture is how a source's tables are published.
type Capture struct {
	// State is what heartbeats must keep showing.
	State string
	// Tables has each table that the stream may describe, by its OID: the name of the table of ours
	// that it is or is a partition of, or "" for one that somebody else added to the publication.
	Tables map[uint32]string
}

// captureProblems lists what would hide a change from the stream, and its fix where `seatgrid migrate` is none.
const captureProblems = `
	SELECT format('table seatgrid.%s is missing', name), 'restore it, then run ` + "`seatgrid migrate`" + `'
	FROM unnest('{tickets,runs,edition}'::name[]) name WHERE name NOT IN (SELECT root FROM seatgrid.captured)
	UNION ALL
	SELECT format('table %s inherits from seatgrid.%s', oid::regclass, root), 'drop it, or use declarative partitions'
	FROM seatgrid.captured WHERE NOT top AND NOT relispartition
	UNION ALL
	SELECT format('table %s is unlogged', oid::regclass), format('run ALTER TABLE %s SET LOGGED', oid::regclass)
	FROM seatgrid.captured WHERE relpersistence <> 'p'
	UNION ALL
	SELECT 'publication seatgrid is missing, leaves out some operations or takes in whole schemas', NULL WHERE NOT EXISTS (
		SELECT FROM pg_publication p
		WHERE pubname = 'seatgrid' AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot
		  AND NOT EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid))
	UNION ALL
	SELECT format('table %s is not in publication seatgrid, whole and unfiltered', t.oid::regclass), NULL FROM seatgrid.captured t
	WHERE top AND NOT EXISTS (
		SELECT FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
		WHERE p.pubname = 'seatgrid' AND r.prrelid = t.oid AND r.prqual IS NULL AND r.prattrs IS NULL)
	UNION ALL
	SELECT format('table %s lacks REPLICA IDENTITY FULL', oid::regclass), NULL FROM seatgrid.captured WHERE relreplident <> 'f'
	UNION ALL
	SELECT format('trigger place_ticket of table %s is missing, or not ENABLE ALWAYS', t.oid::regclass), NULL FROM seatgrid.captured t
	WHERE root = 'tickets' AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t.oid AND tgname = 'place_ticket' AND tgenabled = 'A')`

// CheckCapture names the first thing that would hide a change from the stream, if there is any.
func (s *DB) CheckCapture(ctx context.Context) (c Capture, err error) {
	if _, err := s.Pool.Exec(ctx, `SELECT seatgrid.publish_generated_columns()`); err != nil {
		return c, err
	}
	var problem, fix string
	err = s.Pool.QueryRow(ctx, `
		SELECT seatgrid.capture_state(), coalesce(problem, ''), coalesce(fix, ''), (
			SELECT json_object_agg(c.oid, coalesce(t.root, '')) FROM pg_class c LEFT JOIN seatgrid.captured t USING (oid)
			WHERE c.relkind IN ('r', 'p') AND EXISTS (
				SELECT FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
				WHERE p.pubname = 'seatgrid' AND (r.prrelid = c.oid OR r.prrelid IN (SELECT pg_partition_ancestors(c.oid)))))
		FROM (SELECT) one LEFT JOIN (`+captureProblems+` LIMIT 1) first (problem, fix) ON true`).Scan(&c.State, &problem, &fix, &c.Tables)
	if err == nil && problem != "" {
		err = &SetupError{problem + " on " + s.Name, cmp.Or(fix, "run `seatgrid migrate`") + ", and the grid reloads by itself"}
	}
	return c, err
}

// Slot is the state of a source's replication slot.
type Slot struct {
	Name   string
	Exists bool
	// Lost is set once Postgres has given up WAL that the slot needs.
	Lost bool
	// Restart is where the WAL that the slot retains begins.
	Restart, Confirmed uint64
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
	const objectInUse = "55006"
	for range 50 {
		var tag pgconn.CommandTag
		tag, err = s.Pool.Exec(ctx, `
			SELECT pg_terminate_backend(active_pid, 5000), pg_drop_replication_slot(slot_name)
			FROM pg_replication_slots WHERE slot_name = `+slotName)
		if SQLState(err) != objectInUse {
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

// SenderSilence is the longest that a busy walsender leaves a request for a reply unanswered, as it
// does while it passes over a huge transaction of other tables: half its wal_sender_timeout.
const SenderSilence = 10 * time.Second

func (s *DB) OpenReplication(ctx context.Context, name string, tune func(*pgconn.Config)) (*pgconn.PgConn, error) {
	config := s.session(name, map[string]string{"replication": "database"}).Config
	config.AfterConnect = setUpSession(liftTransactionTimeout + fmt.Sprintf(`;
		SELECT set_config(name, '%[1]d', false) FROM pg_settings
		WHERE name = 'wal_sender_timeout' AND setting::int NOT BETWEEN 1 AND %[1]d`, 2*SenderSilence.Milliseconds()))
	tune(&config)
	return pgconn.ConnectConfig(ctx, &config)
}

// Now returns the source's clock in Unix microseconds.
func (s *DB) Now(ctx context.Context) (micros int64, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint`).Scan(&micros)
	return micros, err
}
