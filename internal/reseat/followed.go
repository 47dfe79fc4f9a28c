package reseat

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// FollowedTicket is a ticket that a railway's own database has sold. Only that railway can move it.
type FollowedTicket struct {
	ID            rail.TicketID
	Database, Key string
	Seat          rail.Seat
}

// FollowedWithoutSeat lists the followed tickets of a locked run whose seats are closed, or missing from the
// consist next. It changes nothing. The run's row must still name the consist was.
func FollowedWithoutSeat(ctx context.Context, tx pgx.Tx, run rail.RunID, was, next *timetable.Consist) ([]FollowedTicket, error) {
	before, err := lockRun(ctx, tx, run, was)
	if err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		SELECT id, database, key, seat_index FROM seatgrid.followed_tickets
		WHERE run_id = $1 AND seatgrid.is_live(status) AND status <> 'exited' ORDER BY id`, run)
	tickets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[FollowedTicket])
	return slices.DeleteFunc(tickets, func(t FollowedTicket) bool {
		return !before.closed[t.Seat] && hasPlace(next, was, t.Seat)
	}), err
}

// hasPlace reports whether a consist has the seat, or the unnumbered class, that an index means in another.
func hasPlace(consist, other *timetable.Consist, index rail.Seat) bool {
	place := other.Locate(index)
	class, found := consist.Class(other.Classes[place.Class].Name)
	if !found || consist.Classes[class].Unnumbered {
		return found
	}
	_, found = consist.Seat(class, place.Coach, place.Number)
	return found
}
