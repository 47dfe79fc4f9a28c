package source

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// BadTicket is a row that Postgres would normally have refused. It names no passenger.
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

// BadTickets is the first of some bad tickets, and how many there are in all.
type BadTickets struct {
	First []BadTicket
	Count int
}

// Overlaps lists the live tickets of some runs that share a seat and leg with a ticket that boards no
// later. It sorts the tickets once, so a seat that was sold n times gives n-1 rows.
func (s *DB) Overlaps(ctx context.Context, runs []rail.RunID, most int) (BadTickets, error) {
	return s.badTickets(ctx, `
		SELECT id, run_id, trip_id, furthest[2], '', count(*) OVER () FROM (
			SELECT id, run_id, trip_id, from_stop, max(ARRAY[to_stop, id]) OVER earlier AS furthest
			FROM seatgrid.tickets WHERE run_id = ANY ($2) AND `+IsLiveSQL+` AND from_stop < to_stop
			WINDOW earlier AS (PARTITION BY run_id, seat_index ORDER BY from_stop, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
		) t WHERE from_stop < furthest[1] ORDER BY run_id, id LIMIT $1`, most, runs)
}

// unplacedTickets passes over tickets that have ended, because they take no seat.
const unplacedTickets = `
	SELECT id, coalesce(run_id, 0), trip_id, NULL::bigint, cause, count(*) OVER () FROM (
		SELECT t.id, t.run_id, coalesce(trip_id, '') AS trip_id, CASE
			WHEN (t.` + IsLiveSQL + `) IS NOT TRUE THEN 'has an unknown status, and takes no seat; correct it'
			WHEN r.id IS NULL THEN 'is for a run that this database lacks'
			WHEN ` + hasPlace + ` IS NOT TRUE THEN 'names a seat or stop that its run lacks; correct or refund it'
			WHEN ` + isInPlace + ` IS NOT TRUE THEN 'has a run_id or seat_index that its other columns contradict'
		END AS cause
		FROM ` + ticketPlaces + ` WHERE (t.status IN ('cancelled', 'expired', 'refunded', 'changed')) IS NOT TRUE
	) t WHERE cause IS NOT NULL`

// Unplaced lists the tickets whose status, run, seat or stops make no sense. It reads the whole table.
func (s *DB) Unplaced(ctx context.Context, most int) (BadTickets, error) {
	return s.badTickets(ctx, unplacedTickets+` ORDER BY run_id, id LIMIT $1`, most)
}

// UnplacedIn is Unplaced for some runs.
func (s *DB) UnplacedIn(ctx context.Context, runs []rail.RunID, most int) (BadTickets, error) {
	return s.badTickets(ctx, unplacedTickets+` AND run_id = ANY ($2) ORDER BY run_id, id LIMIT $1`, most, runs)
}

func (s *DB) badTickets(ctx context.Context, sql string, arguments ...any) (bad BadTickets, err error) {
	rows, _ := s.Pool.Query(ctx, sql, arguments...)
	bad.First, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (t BadTicket, err error) {
		err = row.Scan(&t.ID, &t.Run, &t.TripID, &t.Overlaps, &t.Cause, &bad.Count)
		return t, err
	})
	return bad, s.Wrap(err)
}

const IsLiveSQL = `status IN ('held', 'paid', 'collected', 'entered', 'exited')`
