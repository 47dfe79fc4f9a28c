package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/internal/source"
)

// QueryTimeout bounds a statement that reads no tickets. It is how a server that has gone silent is noticed.
const QueryTimeout = 5 * time.Second

// Server identifies a database on one run of one server. It changes with a restart, a restore and a failover,
// after any of which the database may have lost commits that were already read.
type Server string

const serverSQL = `
	SELECT format('%s %s', extract(epoch FROM pg_postmaster_start_time()), oid), pg_is_in_recovery()
	FROM pg_database WHERE datname = current_database()`

var errOtherServer = errors.New("the server has restarted, or another one now answers at its address")

// sessionSettings replaces those of the database and the role, which may be anything.
var sessionSettings = map[string]string{
	"statement_timeout": "0", "idle_in_transaction_session_timeout": "1min",
	// A reader that waits for one table while it holds another could deadlock with a migration. This is under
	// Postgres's default deadlock_timeout, so it is the reader that gives way.
	"lock_timeout": "500ms",
	// One connection then takes one core.
	"max_parallel_workers_per_gather": "0", "jit": "off",
}

// Database says how to reach a followed database.
type Database struct {
	mapping.Database
	// Slot is the name of the cluster's replication slot there.
	Slot string
	// Application is the application_name of the sessions.
	Application string
}

func (d Database) config(settings map[string]string) (*pgx.ConnConfig, error) {
	config, err := d.Config()
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["application_name"] = d.Application
	maps.Copy(config.RuntimeParams, sessionSettings)
	maps.Copy(config.RuntimeParams, settings)
	return config, nil
}

// Conn is a read-only connection, for one goroutine at a time.
type Conn struct {
	*pgx.Conn
	Database Database
	Server   Server
	wal      walSettings
}

// Connect opens a connection to a primary server.
func (d Database) Connect(ctx context.Context) (*Conn, error) {
	config, err := d.config(nil)
	if err != nil {
		return nil, err
	}
	pg, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	c := &Conn{Conn: pg, Database: d}
	if err := c.identify(ctx); err != nil {
		c.Hangup()
		return nil, err
	}
	return c, nil
}

func (c *Conn) identify(ctx context.Context) error {
	var standby bool
	if err := c.scanRow(ctx, serverSQL, nil, &c.Server, &standby); err != nil {
		return err
	}
	if standby {
		return errors.New("the server is a standby; name the primary in the mapping, or list both with target_session_attrs=primary")
	}
	return c.scanRow(ctx, walSettingsSQL, nil, &c.wal.pageBytes, &c.wal.segmentBytes, &c.wal.writerDelayMillis)
}

// Another opens one more connection to the same server.
func (c *Conn) Another(ctx context.Context) (*Conn, error) {
	other, err := c.Database.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if other.Server != c.Server {
		other.Hangup()
		return nil, errOtherServer
	}
	return other, nil
}

// Hangup closes the connection.
func (c *Conn) Hangup() { source.Hangup(c.PgConn()) }

// EndOtherSessions ends the role's other sessions that have this application_name. A frozen follower may hold
// the slot, a snapshot or a table's lock.
func (c *Conn) EndOtherSessions(ctx context.Context) error {
	return c.scanRow(ctx, `
		SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
		WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()
		  AND datname = current_database() AND usename = current_user`, nil, nil)
}

// scanRow runs a quick statement that returns one row.
func (c *Conn) scanRow(ctx context.Context, sql string, arguments []any, into ...any) error {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	return explainSilence(c.QueryRow(ctx, sql, arguments...).Scan(into...))
}

func explainSilence(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the database does not answer: %w", err)
	}
	return err
}
