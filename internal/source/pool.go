package source

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// growAgainAfter is how long a pool opens no connection after the server had none to give.
	growAgainAfter = time.Second
	// maxConnectionWait bounds the wait of a caller that has no deadline.
	maxConnectionWait = 30 * time.Second
)

// whileFull spaces out a caller's attempts to find a free connection.
var whileFull = pace.Backoff{First: time.Millisecond, Longest: 20 * time.Millisecond}

// Pool is a pool of connections that makes do with those it has while the server allows no more.
// A plain pgxpool.Pool would fail each caller that finds no idle connection, though one is soon free.
type Pool struct {
	*pgxpool.Pool
	// lastRefusal is nil until the server first refuses a connection for lack of room.
	lastRefusal atomic.Pointer[refusal]
}

// refusal is a server's answer that it has too many connections.
type refusal struct {
	error
	at time.Time
}

func (r *refusal) Unwrap() error { return r.error }

// newPool returns a pool that connects on first use.
func newPool(ctx context.Context, config *pgxpool.Config) (_ *Pool, err error) {
	p := &Pool{}
	config = config.Copy()
	config.BeforeConnect = func(context.Context, *pgx.ConnConfig) error { return p.RefusalWithin(growAgainAfter) }
	p.Pool, err = pgxpool.NewWithConfig(ctx, config)
	return p, err
}

// RefusalWithin returns the server's error if it has lately had no connection to give, or else nil.
func (p *Pool) RefusalWithin(period time.Duration) error {
	if last := p.lastRefusal.Load(); last != nil && time.Since(last.at) < period {
		return last
	}
	return nil
}

// noteRefusal reports whether a call failed for lack of a connection. Such a call has sent nothing.
func (p *Pool) noteRefusal(err error) bool {
	if err == nil || SQLState(err) != pgerrcode.TooManyConnections {
		return false
	}
	if _, known := errors.AsType[*refusal](err); !known {
		p.lastRefusal.Store(&refusal{err, time.Now()})
	}
	return true
}

// withConnection repeats a call of the inner pool until it gets a connection.
func withConnection[T any](ctx context.Context, p *Pool, call func() (T, error)) (T, error) {
	result, err := call()
	if !p.noteRefusal(err) {
		return result, err
	}
	waiting, cancel := context.WithTimeout(ctx, maxConnectionWait)
	defer cancel()
	err = pace.Retry(waiting, whileFull, func() error {
		result, err = call()
		if p.noteRefusal(err) {
			return err
		}
		return pace.Permanent(err)
	})
	return result, err
}

// Acquire is like that of pgxpool.Pool.
func (p *Pool) Acquire(ctx context.Context) (*pgxpool.Conn, error) {
	return withConnection(ctx, p, func() (*pgxpool.Conn, error) { return p.Pool.Acquire(ctx) })
}

// Begin is like that of pgxpool.Pool.
func (p *Pool) Begin(ctx context.Context) (pgx.Tx, error) { return p.BeginTx(ctx, pgx.TxOptions{}) }

// BeginTx is like that of pgxpool.Pool.
func (p *Pool) BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error) {
	return withConnection(ctx, p, func() (pgx.Tx, error) { return p.Pool.BeginTx(ctx, options) })
}

// Exec is like that of pgxpool.Pool.
func (p *Pool) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return withConnection(ctx, p, func() (pgconn.CommandTag, error) { return p.Pool.Exec(ctx, sql, args...) })
}

// Query is like that of pgxpool.Pool.
func (p *Pool) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return withConnection(ctx, p, func() (pgx.Rows, error) { return p.Pool.Query(ctx, sql, args...) })
}

// CopyFrom is like that of pgxpool.Pool.
func (p *Pool) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	return withConnection(ctx, p, func() (int64, error) { return p.Pool.CopyFrom(ctx, table, columns, rows) })
}

// QueryRow is like that of pgxpool.Pool, but sends the query only when the row is scanned.
func (p *Pool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanner(func(into ...any) error {
		_, err := withConnection(ctx, p, func() (struct{}, error) { return struct{}{}, p.Pool.QueryRow(ctx, sql, args...).Scan(into...) })
		return err
	})
}

type scanner func(into ...any) error

func (s scanner) Scan(into ...any) error { return s(into...) }

// SendBatch is like that of pgxpool.Pool.
func (p *Pool) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	conn, err := p.Acquire(ctx)
	if err != nil {
		// The inner pool makes results that carry an error. It most likely meets the same one.
		return p.Pool.SendBatch(ctx, batch)
	}
	return releasingResults{conn.SendBatch(ctx, batch), conn}
}

// releasingResults gives its connection back to the pool when it is closed.
type releasingResults struct {
	pgx.BatchResults
	conn *pgxpool.Conn
}

func (r releasingResults) Close() error {
	defer r.conn.Release()
	return r.BatchResults.Close()
}
