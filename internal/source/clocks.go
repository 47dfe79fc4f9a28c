package source

import (
	"context"
	"time"
)

// Now returns the source's clock in Unix microseconds.
func (s *DB) Now(ctx context.Context) (micros int64, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint`).Scan(&micros)
	return micros, err
}

// ReadClocks returns what this machine's clock and the source's show at one moment. The whole round trip
// is added to the source's reading, so that a slow reply does not make its clock seem behind.
func (s *DB) ReadClocks(ctx context.Context) (machine, postgres time.Time, err error) {
	conn, err := s.Pool.Acquire(ctx)
	if err != nil {
		return machine, postgres, s.Wrap(err)
	}
	defer conn.Release()
	asked := time.Now()
	if err := conn.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&postgres); err != nil {
		return machine, postgres, s.Wrap(err)
	}
	machine = time.Now()
	return machine, postgres.Add(machine.Sub(asked)), nil
}
