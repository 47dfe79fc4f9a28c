package upstream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// readTimeout bounds the keyed queries of one batch. A query that has no index to use may need much of it.
	readTimeout = time.Minute
	// maxRowsPerSecond paces a load, which is counted in steps of paceRows.
	maxRowsPerSecond = 500_000
	paceRows         = 5_000
	// watchEvery is how long a read may keep one of the railway's own statements waiting.
	watchEvery = 100 * time.Millisecond
)

var errGaveWay = errors.New("a read was stopped, because one of the railway's statements waited for its table; it will be tried again")

// Lookup is a query that reads the rows of some keys.
type Lookup struct {
	SQL string
	// Keys has one array for each parameter.
	Keys [][]string
	// Row takes each row's values in text format. They are valid only during the call.
	Row func(values [][]byte)
}

// PreferIndexes suits the connection to Lookup. Each query is then planned once, and its plan stays good
// when a table that was nearly empty grows.
func (c *Conn) PreferIndexes(ctx context.Context) error {
	return c.scanRow(ctx, `SELECT set_config('enable_seqscan', 'off', false), set_config('plan_cache_mode', 'force_generic_plan', false)`, nil, nil, nil)
}

// Lookup runs queries in one round trip.
func (c *Conn) Lookup(ctx context.Context, lookups []Lookup) error {
	if len(lookups) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	pipeline, err := c.sendLookups(ctx, lookups)
	if err != nil {
		return err
	}
	for _, lookup := range lookups {
		if err := readLookup(pipeline, lookup); err != nil {
			_ = pipeline.Close() // it repeats the error
			return explainSilence(err)
		}
	}
	return explainSilence(pipeline.Close())
}

// sendLookups goes below pgx's own batches, which cannot ask for every column in text format.
func (c *Conn) sendLookups(ctx context.Context, lookups []Lookup) (*pgconn.MultiResultReader, error) {
	var batch pgconn.Batch
	for _, lookup := range lookups {
		statement, err := c.Prepare(ctx, lookup.SQL, lookup.SQL) // only the first time calls the server
		if err != nil {
			return nil, explainSilence(err)
		}
		parameters := make([][]byte, len(lookup.Keys))
		for i, keys := range lookup.Keys {
			parameters[i], err = c.TypeMap().Encode(pgtype.TextArrayOID, pgx.BinaryFormatCode, keys, nil)
			if err != nil {
				return nil, err
			}
		}
		batch.ExecPrepared(statement.Name, parameters, []int16{pgx.BinaryFormatCode}, nil)
	}
	return c.PgConn().ExecBatch(ctx, &batch), nil
}

func readLookup(results *pgconn.MultiResultReader, lookup Lookup) error {
	if !results.NextResult() {
		return cmp.Or(results.Close(), errors.New("a query gave no result"))
	}
	result := results.ResultReader()
	for result.NextRow() {
		lookup.Row(result.Values())
	}
	_, err := result.Close()
	return err
}

// Estimate returns the planner's guess at how many rows a query has.
func (c *Conn) Estimate(ctx context.Context, sql string) (int64, error) {
	var plans []struct {
		Plan struct {
			Rows float64 `json:"Plan Rows"`
		}
	}
	if err := c.scanRow(ctx, `EXPLAIN (FORMAT JSON) `+sql, []any{pgx.QueryExecModeExec}, &plans); err != nil {
		return 0, err
	}
	return int64(plans[0].Plan.Rows), nil
}

// Scanner reads whole queries, one at a time and at a bounded rate.
type Scanner struct {
	// reader runs the queries. watcher is free meanwhile, to see whether they hold anybody up.
	reader, watcher *Conn
	limiter         *rate.Limiter
}

// Scanner opens a connection for long queries. c must not be used while one of them runs.
func (c *Conn) Scanner(ctx context.Context) (*Scanner, error) {
	reader, err := c.Another(ctx)
	if err != nil {
		return nil, err
	}
	return &Scanner{reader: reader, watcher: c, limiter: rate.NewLimiter(maxRowsPerSecond, paceRows)}, nil
}

// Close closes the scanner's own connection.
func (s *Scanner) Close() { s.reader.Hangup() }

// Scan passes each row's values to row, in text format. They are valid only during the call.
//
// A read blocks no sale by itself. But an ALTER TABLE would wait for it, and every sale would wait behind
// that. So the read fails as soon as anything waits for it. After any failure the Scanner is of no more use.
func (s *Scanner) Scan(ctx context.Context, sql string, row func(values [][]byte) error) error {
	read := func(ctx context.Context) error { return s.read(ctx, sql, row) }
	return watched(ctx, read, func() error { return s.giveWay(ctx) })
}

// watched runs a long statement, and calls check regularly meanwhile. An error from check cancels the statement.
func watched(ctx context.Context, statement func(context.Context) error, check func() error) error {
	group, running := errgroup.WithContext(ctx)
	checking, stopChecking := context.WithCancel(running)
	defer stopChecking()
	group.Go(func() error {
		defer stopChecking()
		return statement(running)
	})
	var checkErr error
	group.Go(func() error {
		for checkErr == nil && pace.Sleep(checking, watchEvery) {
			checkErr = check()
		}
		return checkErr
	})
	firstErr := group.Wait()
	// A check that ends the statement's session makes the statement fail too, and that may be heard first.
	return cmp.Or(checkErr, firstErr)
}

func (s *Scanner) read(ctx context.Context, sql string, row func(values [][]byte) error) error {
	result := s.reader.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil)
	for count := 1; result.NextRow(); count++ {
		err := row(result.Values())
		if err == nil && count%paceRows == 0 {
			err = s.limiter.WaitN(ctx, paceRows)
		}
		if err != nil {
			s.reader.PgConn().Conn().Close() // closing the result would read all the other rows first
			_, _ = result.Close()
			return err
		}
	}
	_, err := result.Close()
	return err
}

// giveWay ends the reader's session if it blocks another.
func (s *Scanner) giveWay(ctx context.Context) error {
	const endIfBlocking = `
		SELECT CASE WHEN EXISTS (SELECT FROM pg_locks WHERE NOT granted AND locktype = 'relation' AND $1 = ANY (pg_blocking_pids(pid)))
		            THEN pg_terminate_backend($1) ELSE false END`
	var ended bool
	err := s.watcher.scanRow(ctx, endIfBlocking, []any{int32(s.reader.PgConn().PID())}, &ended)
	if ended {
		return errGaveWay
	}
	return err
}
