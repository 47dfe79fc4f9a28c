package source

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

// requireTLSInPublic stops a connection to a public address from falling back to the clear, as it
// would with no sslmode, or with prefer or allow. Only sslmode=disable, which never tries TLS, is
// taken as the user's choice.
func requireTLSInPublic(config *pgconn.Config) {
	triesTLS := config.TLSConfig != nil || slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.TLSConfig != nil })
	if triesTLS {
		config.AfterNetConnect = refuseClearInPublic
	}
}

// refuseClearInPublic fails for an unencrypted connection to a public address. It runs before the user's
// name or password is sent. It returns the connection even with an error, because pgconn closes it.
func refuseClearInPublic(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
	if _, encrypted := conn.(*tls.Conn); encrypted {
		return conn, nil
	}
	if err := cleartext.CheckAddr(conn.RemoteAddr()); err != nil {
		return conn, fmt.Errorf("%w; turn on TLS in Postgres and add sslmode=verify-full to --db, or add sslmode=disable to accept that", err)
	}
	return conn, nil
}
