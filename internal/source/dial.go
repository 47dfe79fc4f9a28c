package source

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	connectTimeout = 5 * time.Second
	maxConns       = 16
)

// dialer is a parsed --db.
type dialer struct {
	name   string
	config *pgxpool.Config
}

func parseURL(url string) (*dialer, bool) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || strings.TrimSpace(url) == "" {
		return nil, false // the parser's error can quote the password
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
	conn.OnNotice = noteCancelledWait
	requireTLSInPublic(&conn.Config)
	// The database's own defaults may be anything.
	conn.RuntimeParams["DateStyle"] = "ISO"
	conn.RuntimeParams["client_encoding"] = "UTF8"
	conn.RuntimeParams["default_transaction_isolation"] = "read committed"
	return &dialer{net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))) + "/" + conn.Database, config}, true
}

// dialAll connects to every database at once. One that is down has no connection and says why;
// one that refuses the user, or does not exist, is an error.
func dialAll(ctx context.Context, urls []string) ([]*database, error) {
	if len(urls) == 0 {
		return nil, errors.New("no database given; add --db postgres://user:password@host:5432/database")
	}
	if len(urls) > rail.MaxSources {
		return nil, fmt.Errorf("%d databases given, and a cluster has at most %d", len(urls), rail.MaxSources)
	}
	databases := make([]*database, len(urls))
	for i, url := range urls {
		d, ok := parseURL(url)
		if !ok {
			return nil, fmt.Errorf("--db number %d is not a usable Postgres URL; write postgres://user:password@host:5432/database, "+
				"with signs in the password percent-encoded, and check its options and the files they name", i+1)
		}
		databases[i] = &database{dialer: d}
	}
	var group errgroup.Group
	for _, db := range databases {
		group.Go(func() error {
			conn, err := pgx.ConnectConfig(ctx, db.config.ConnConfig)
			if err == nil {
				db.conn = conn
				return nil
			}
			db.down = fmt.Errorf("cannot connect to %s; check --db and that Postgres is running: %w", db.name, err)
			if state := SQLState(err); strings.HasPrefix(state, "28") || strings.HasPrefix(state, "3D") {
				return db.down
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		hangUp(ctx, databases)
		return nil, err
	}
	return databases, nil
}

func hangUp(ctx context.Context, databases []*database) {
	for _, db := range databases {
		if db.conn != nil {
			_ = db.conn.Close(ctx)
		}
	}
}
