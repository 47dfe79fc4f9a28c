package orderdb

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// IsFollowed reports whether the source has a ticket with an id from a railway's own database.
func (s Store) IsFollowed(ctx context.Context, id rail.TicketID) (followed bool, err error) {
	if !id.MayBeFollowed() {
		return false, nil
	}
	err = s.db.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM seatgrid.followed_tickets WHERE id = $1)`, id).Scan(&followed)
	return followed, s.db.Wrap(err)
}

// validTicketsOfRun selects the live and displaced tickets of the run r, whoever sold them. A followed ticket stays
// held in the report for as long as the railway says so.
const validTicketsOfRun = `
	SELECT class, from_stop, to_stop, status, fare_hundredths FROM seatgrid.tickets WHERE run_id = r.id AND seatgrid.is_valid(status)
	UNION ALL
	SELECT c.class, from_stop, to_stop, status, fare_hundredths FROM seatgrid.followed_tickets t
	JOIN seatgrid.coaches c ON c.consist_id = r.consist_id AND t.seat_index - c.first_seat BETWEEN 0 AND c.seats - 1
	WHERE run_id = r.id AND seatgrid.is_live(status)`
