package source

import (
	"cmp"
	"context"
	"fmt"
)

// Publication is the name of the Postgres publication that seatgrid creates in every source.
const Publication = "seatgrid"

// SetupError is a fault in a source's set-up that only an operator can mend.
type SetupError struct{ Problem, Fix string }

func (e *SetupError) Error() string { return e.Problem + "; " + e.Fix }

// CheckServer returns a SetupError for the first setting or privilege that logical replication needs
// and the server lacks.
func (s *DB) CheckServer(ctx context.Context) error {
	var (
		walLevel, role                     string
		mayReplicate, standby, hasFreeSlot bool
		slots, senders                     int
	)
	err := s.Pool.QueryRow(ctx, `
		SELECT current_setting('wal_level'), quote_ident(current_user), pg_is_in_recovery(),
		       (SELECT rolsuper OR rolreplication OR EXISTS (
		            SELECT FROM pg_roles m WHERE m.rolname = 'rds_replication' AND pg_has_role(m.oid, 'member'))
		        FROM pg_roles WHERE rolname = current_user),
		       current_setting('max_replication_slots')::int, current_setting('max_wal_senders')::int,
		       (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> `+slotName+`) < current_setting('max_replication_slots')::int`,
	).Scan(&walLevel, &role, &standby, &mayReplicate, &slots, &senders, &hasFreeSlot)
	switch {
	case err != nil:
		return err
	case standby:
		return &SetupError{s.Name + " is a standby", "point --db at the primary"}
	case walLevel != "logical":
		return &SetupError{s.Name + " has wal_level=" + walLevel, "run ALTER SYSTEM SET wal_level = logical and restart Postgres"}
	case !mayReplicate:
		return &SetupError{"role " + role + " lacks the replication right on " + s.Name, "run ALTER ROLE " + role + " REPLICATION"}
	case senders == 0:
		return &SetupError{s.Name + " has max_wal_senders=0", "raise it to 2 for each source or more, and restart Postgres"}
	case !hasFreeSlot:
		return &SetupError{
			fmt.Sprintf("%s has no free replication slot (max_replication_slots=%d)", s.Name, slots),
			"drop an unused one with pg_drop_replication_slot, or raise the setting and restart Postgres",
		}
	}
	return nil
}

// Capture describes how the changes of a source reach its change stream.
type Capture struct {
	// State is a fingerprint of the publication and the tables' set-up. Every mark carries the current
	// one, so the listener notices a change that could have hidden rows from the stream.
	State string
	// Tables has every table in the publication, by OID. The value is the name of the seatgrid table that
	// it is, or is a partition of. It is "" for a table that somebody else added to the publication.
	Tables map[uint32]string
	// Following is set if the source holds tickets from a railway's own databases.
	Following bool
}

// captureProblems lists everything that would hide a change from the stream. The second column is the
// fix, or NULL if `seatgrid migrate` is the fix.
const captureProblems = `
	SELECT format('table seatgrid.%s is missing', name), 'restore it, then run ` + "`seatgrid migrate`" + `'
	FROM unnest(seatgrid.published_tables()) name WHERE name NOT IN (SELECT root FROM seatgrid.captured)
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

// CheckCapture returns the source's Capture, or a SetupError for the first thing that would hide a
// change from the stream.
func (s *DB) CheckCapture(ctx context.Context) (c Capture, err error) {
	if _, err := s.Pool.Exec(ctx, `SELECT seatgrid.publish_generated_columns()`); err != nil {
		return c, err
	}
	var problem, fix string
	err = s.Pool.QueryRow(ctx, `
		SELECT seatgrid.capture_state(), EXISTS (SELECT FROM seatgrid.followed_databases), coalesce(problem, ''), coalesce(fix, ''), (
			SELECT json_object_agg(c.oid, coalesce(t.root, '')) FROM pg_class c LEFT JOIN seatgrid.captured t USING (oid)
			WHERE c.relkind IN ('r', 'p') AND EXISTS (
				SELECT FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
				WHERE p.pubname = 'seatgrid' AND (r.prrelid = c.oid OR r.prrelid IN (SELECT pg_partition_ancestors(c.oid)))))
		FROM (SELECT) one LEFT JOIN (`+captureProblems+` LIMIT 1) first (problem, fix) ON true`).Scan(&c.State, &c.Following, &problem, &fix, &c.Tables)
	if err == nil && problem != "" {
		err = &SetupError{problem + " on " + s.Name, cmp.Or(fix, "run `seatgrid migrate`") + ", and the grid reloads by itself"}
	}
	return c, err
}
