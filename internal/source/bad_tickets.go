package source

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// BadTicket is a ticket row that the constraints would normally have refused. It holds no personal data.
type BadTicket struct {
	ID     rail.TicketID
	Run    rail.RunID
	TripID string
	// Overlaps is a live ticket that has the same seat on one of its legs, or nil.
	Overlaps *rail.TicketID
	// Cause says what is wrong with a ticket that overlaps none.
	Cause string
}

func (t BadTicket) String() string {
	if t.Overlaps != nil {
		return fmt.Sprintf("tickets %d and %d have the same seat on one leg; refund or move one", *t.Overlaps, t.ID)
	}
	return fmt.Sprintf("ticket %d %s", t.ID, t.Cause)
}

// BadTickets is a list of bad tickets that was cut off at a limit.
type BadTickets struct {
	First []BadTicket
	// Count includes the tickets beyond the limit.
	Count int
}

// Overlaps lists the live tickets of the given runs that share a seat and a leg with another ticket.
// Each is paired with one ticket that boards no later, so a seat that was sold n times gives n-1 rows.
func (s *DB) Overlaps(ctx context.Context, runs []rail.RunID, limit int) (BadTickets, error) {
	return s.badTickets(ctx, `
		SELECT id, run_id, trip_id, furthest[2], '', count(*) OVER () FROM (
			SELECT id, run_id, trip_id, from_stop, max(ARRAY[to_stop, id]) OVER earlier AS furthest
			FROM seatgrid.tickets WHERE run_id = ANY ($2) AND seatgrid.is_live(status) AND seat IS NOT NULL AND from_stop < to_stop
			WINDOW earlier AS (PARTITION BY run_id, seat_index ORDER BY from_stop, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
		) t WHERE from_stop < furthest[1] ORDER BY run_id, id LIMIT $1`, limit, runs)
}

// unplacedTickets leaves out tickets that have ended or are displaced, because they take no seat.
const unplacedTickets = `
	SELECT id, coalesce(run_id, 0), trip_id, NULL::bigint, cause, count(*) OVER () FROM (
		SELECT t.id, t.run_id, coalesce(trip_id, '') AS trip_id, CASE
			WHEN (seatgrid.is_live(t.status)) IS NOT TRUE THEN 'has an unknown status, and takes no seat; correct it'
			WHEN r.id IS NULL THEN 'is for a run that this database lacks'
			WHEN ` + hasPlace + ` IS NOT TRUE THEN 'names a seat or stop that its run lacks; correct or refund it'
			WHEN ` + isInPlace + ` IS NOT TRUE THEN 'has a run_id or seat_index that its other columns contradict'
		END AS cause
		FROM ` + ticketPlaces + ` WHERE (t.status IN ('cancelled', 'expired', 'refunded', 'changed', 'displaced')) IS NOT TRUE
	) t WHERE cause IS NOT NULL`

// Unplaced lists the tickets whose status, run, seat or stops make no sense. It reads the whole table.
func (s *DB) Unplaced(ctx context.Context, limit int) (BadTickets, error) {
	return s.badTickets(ctx, unplacedTickets+` ORDER BY run_id, id LIMIT $1`, limit)
}

// UnplacedIn is Unplaced for some runs.
func (s *DB) UnplacedIn(ctx context.Context, runs []rail.RunID, limit int) (BadTickets, error) {
	return s.badTickets(ctx, unplacedTickets+` AND run_id = ANY ($2) ORDER BY run_id, id LIMIT $1`, limit, runs)
}

func (s *DB) badTickets(ctx context.Context, sql string, arguments ...any) (bad BadTickets, err error) {
	rows, _ := s.Pool.Query(ctx, sql, arguments...)
	bad.First, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (t BadTicket, err error) {
		err = row.Scan(&t.ID, &t.Run, &t.TripID, &t.Overlaps, &t.Cause, &bad.Count)
		return t, err
	})
	return bad, s.Wrap(err)
}
