package source

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	connectTimeout = 5 * time.Second
	maxConns       = 16
)

// database is one --db, as it was found when it was dialled.
type database struct {
	name   string // as DB.Name
	config *pgxpool.Config
	// Exactly one of conn and down is set by dialAll. down says why there is no connection.
	conn *pgx.Conn
	down error
	// identity stays zero if the database is down or has never been migrated.
	identity identity
}

// parseURL returns false for an unusable URL. It gives no reason, because that could quote the password.
func parseURL(url string) (*database, bool) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || strings.TrimSpace(url) == "" {
		return nil, false
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = maxConns
	}
	conn := config.ConnConfig
	if strings.Contains(conn.Host+conn.Database, "@") { // a bare @ or / in the password has put the rest of it here
		return nil, false
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "seatgrid"
	}
	// A role's timeout suits ticket sales, and would end a verify or a migration. Our calls have their own deadlines.
	if conn.RuntimeParams["statement_timeout"] == "" {
		conn.RuntimeParams["statement_timeout"] = "0"
	}
	conn.OnNotice = noteCancelledWait
	requireTLSInPublic(&conn.Config)
	// The database's own defaults may be anything.
	conn.RuntimeParams["DateStyle"] = "ISO"
	conn.RuntimeParams["client_encoding"] = "UTF8"
	conn.RuntimeParams["default_transaction_isolation"] = "read committed"
	name := net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))) + "/" + conn.Database
	return &database{name: name, config: config}, true
}

// dialAll connects to every database at once. A database that is down is returned without a connection,
// because it may come back. One that refuses the user, or does not exist, is an error.
func dialAll(ctx context.Context, urls []string) ([]*database, error) {
	if len(urls) == 0 {
		return nil, errors.New("no database given; add --db postgres://user:password@host:5432/database")
	}
	if len(urls) > rail.MaxSources {
		return nil, fmt.Errorf("%d databases given, and a cluster has at most %d", len(urls), rail.MaxSources)
	}
	databases := make([]*database, len(urls))
	for i, url := range urls {
		db, ok := parseURL(url)
		if !ok {
			return nil, fmt.Errorf("--db number %d is not a usable Postgres URL; write postgres://user:password@host:5432/database, "+
				"with signs in the password percent-encoded, and check its options and the files they name", i+1)
		}
		databases[i] = db
	}
	var group errgroup.Group
	for _, db := range databases {
		group.Go(func() error {
			conn, err := pgx.ConnectConfig(ctx, db.config.ConnConfig)
			if err == nil {
				db.conn = conn
				return nil
			}
			if strings.Contains(err.Error(), "unsupported startup parameter") { // PgBouncer's words
				return fmt.Errorf("%s is a connection pooler, and seatgrid needs replication connections, session settings and locks; "+
					"point --db at Postgres itself: %w", db.name, err)
			}
			db.down = fmt.Errorf("cannot connect to %s; check --db and that Postgres is running: %w", db.name, err)
			code := SQLState(err)
			if pgerrcode.IsInvalidAuthorizationSpecification(code) || pgerrcode.IsInvalidCatalogName(code) {
				return db.down
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		closeAll(ctx, databases)
		return nil, err
	}
	return databases, nil
}

func closeAll(ctx context.Context, databases []*database) {
	for _, db := range databases {
		if db.conn != nil {
			_ = db.conn.Close(ctx)
		}
	}
}
