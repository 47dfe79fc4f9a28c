package source

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Edition returns the timetable version and last day that the source's runs now follow.
func (s *DB) Edition(ctx context.Context) (e rail.Edition, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT version, last_day - 'epoch'::date FROM seatgrid.edition`).Scan(&e.Version, &e.LastDay)
	return e, s.Wrap(err)
}
