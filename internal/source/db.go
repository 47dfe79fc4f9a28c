package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// DB is one ticket database.
type DB struct {
	Number rail.Source
	// Name is host:port/database, for messages. It holds no password.
	Name string
	// Pool checks each new connection, so it never reaches another database that answers at this address.
	Pool *Pool
	// Clock is the Cluster's.
	Clock *clock.Clock
}

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Wrap names the source in an error. It returns nil for nil.
func (s *DB) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}

// Edition returns the timetable version and last day that the source's runs now follow.
func (s *DB) Edition(ctx context.Context) (e rail.Edition, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT version, last_day - 'epoch'::date FROM seatgrid.edition`).Scan(&e.Version, &e.LastDay)
	return e, s.Wrap(err)
}

// SQLState returns the code of an error that came from Postgres, and "" for any other. Package
// pgerrcode names the codes.
func SQLState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
