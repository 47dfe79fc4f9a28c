package source

import (
	"context"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ListenerName is the application_name of a listener's sessions. A new listener ends every backend of
// this name, because a frozen one may hold the slot or a row lock.
const ListenerName = "seatgrid listener"

// session configures a connection that has none of the database's own timeouts. Those suit short ticket
// sales, and would end a snapshot or a stream.
func (s *DB) session(name string, settings map[string]string) *pgx.ConnConfig {
	config := s.Pool.Config().ConnConfig
	for _, limit := range []string{"statement_timeout", "lock_timeout", "idle_session_timeout", "idle_in_transaction_session_timeout"} {
		config.RuntimeParams[limit] = "0"
	}
	config.RuntimeParams["application_name"] = name
	maps.Copy(config.RuntimeParams, settings)
	config.AfterConnect = setUpSession(liftTransactionTimeout)
	return config
}

// liftTransactionTimeout cannot be a start-up parameter, because Postgres before 17 would refuse it.
const liftTransactionTimeout = `SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('transaction_timeout', true) <> '0'`

func setUpSession(sql string) pgconn.AfterConnectFunc {
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		return conn.Exec(ctx, sql).Close()
	}
}

// Connect opens a connection outside the pool, with the given application_name and settings, and with no
// timeouts unless settings has some. Close it with Hangup.
func (s *DB) Connect(ctx context.Context, name string, settings map[string]string) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, s.session(name, settings))
}

// Hangup closes a connection without waiting on a link that may be frozen.
func Hangup(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	conn.Close(ctx)
}
