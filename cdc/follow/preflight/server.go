package preflight

import (
	"context"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/internal/source"
)

const oldestVersion = 14

// server is what a server says about itself and the role.
type server struct {
	Version      int
	Standby      bool
	WALLevel     string
	UnlimitedWAL bool
	Slots        int
	SlotsInUse   int // by others
	OnRDS        bool
	Role         string
}

func (c *checker) checkServer(ctx context.Context) error {
	rows, _ := c.conn.Query(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, pg_is_in_recovery(), current_setting('wal_level'),
		       coalesce(current_setting('max_slot_wal_keep_size', true), '-1') = '-1', current_setting('max_replication_slots')::int,
		       (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> $1),
		       EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication'), quote_ident(current_user)`, c.slot)
	s, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[server])
	if err != nil {
		return err
	}
	c.role = s.Role
	if s.Version < oldestVersion {
		c.fault("the server runs Postgres %d, and following needs %d or later", s.Version, oldestVersion)
	}
	if s.Standby {
		c.fault("the server is a standby; name the primary, or list both with target_session_attrs=primary")
	}
	c.checkSettings(s)
	c.checkReplication(ctx, s)
	return nil
}

func (c *checker) checkSettings(s server) {
	// RDS refuses ALTER SYSTEM.
	const onRDS = "-- In the RDS parameter group, set %s"
	if s.WALLevel != "logical" {
		c.fault("wal_level is %s, and following needs logical", s.WALLevel)
		if s.OnRDS {
			c.require(onRDS, "rds.logical_replication to 1, and reboot.")
		} else {
			c.require("ALTER SYSTEM SET wal_level = logical; -- then restart Postgres")
		}
	}
	if s.SlotsInUse >= s.Slots {
		c.fault("all %d replication slots are in use; raise max_replication_slots, and restart Postgres", s.Slots)
	}
	if !s.UnlimitedWAL {
		return
	}
	const risk = "max_slot_wal_keep_size is unlimited, so while seatgrid is down its slot keeps WAL until the server's disk is full"
	if c.AllowUnlimitedWAL {
		c.warn(risk)
		return
	}
	c.fault(risk + "; set a limit, or accept that with --allow-unlimited-wal")
	if s.OnRDS {
		c.require(onRDS, "max_slot_wal_keep_size to what the disk can spare.")
	} else {
		c.require("ALTER SYSTEM SET max_slot_wal_keep_size = '10GB'; -- or what the disk can spare")
		c.require("SELECT pg_reload_conf();")
	}
}

// checkReplication opens a replication connection, which tests the role's right, pg_hba.conf, max_wal_senders
// and any proxy on the way.
func (c *checker) checkReplication(ctx context.Context, s server) {
	config := c.conn.Config().Config
	config.RuntimeParams["replication"] = "database"
	conn, err := pgconn.ConnectConfig(ctx, &config)
	switch {
	case err == nil:
		source.Hangup(conn)
	case source.SQLState(err) != pgerrcode.InsufficientPrivilege:
		c.fault("cannot open a replication connection: %v", err)
	case s.OnRDS:
		c.fault("role %s lacks rds_replication", c.role)
		c.require("GRANT rds_replication TO %s;", c.role)
	default:
		c.fault("role %s lacks the right REPLICATION", c.role)
		c.require("ALTER ROLE %s REPLICATION;", c.role)
	}
}
