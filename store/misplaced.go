package store

import (
	"context"
	"fmt"
)

const misplacedTickets = `
	SELECT t.id FROM seatgrid.tickets t
	LEFT JOIN seatgrid.runs r USING (trip_id, service_date)
	LEFT JOIN seatgrid.coaches c USING (consist_id, coach, class)
	WHERE (t.run_id = r.id AND t.to_stop <= r.stops AND t.seat BETWEEN 1 AND c.seats
	       AND t.seat_index = c.first_seat::integer + t.seat - 1) IS NOT TRUE`

// Misplaced counts the tickets whose run_id or seat_index disagrees with their other columns, as a
// table rewrite or a disabled trigger can cause. With mend it also puts them right, all or none.
func (s *Source) Misplaced(ctx context.Context, mend bool) (int64, error) {
	var count int64
	err := s.Pool.QueryRow(ctx, `SELECT count(*) FROM (`+misplacedTickets+`) misplaced`).Scan(&count)
	if err != nil || !mend || count == 0 {
		return count, s.wrap(err)
	}
	// The trigger overwrites any change to seat_index with the right value, provided that it is there.
	if err := s.Mend(ctx); err != nil {
		return count, err
	}
	if _, err := s.Pool.Exec(ctx, `UPDATE seatgrid.tickets SET seat_index = ~seat_index WHERE id IN (`+misplacedTickets+`)`); err != nil {
		return count, fmt.Errorf("%s has %d misplaced tickets, and one of them must be corrected by hand first: %w", s.Name, count, err)
	}
	return count, nil
}
