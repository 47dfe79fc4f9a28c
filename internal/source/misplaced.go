package source

import (
	"context"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// ticketPlaces joins each ticket to the run and coach that its own columns name.
const ticketPlaces = `seatgrid.tickets t
	LEFT JOIN seatgrid.runs r USING (trip_id, service_date)
	LEFT JOIN seatgrid.coaches c USING (consist_id, coach, class)`

const (
	// properIndex is the seat_index that the ticket's class, coach and seat give, or null if its run lacks them.
	properIndex = `(CASE WHEN t.seat IS NULL THEN seatgrid.unnumbered_index(r.consist_id, t.class, t.coach)
		WHEN c.numbered AND t.seat BETWEEN 1 AND c.seats THEN c.first_seat::integer + t.seat - 1 END)`
	// hasPlace is true if the ticket's run has its seat and stops.
	hasPlace = `(1 <= t.from_stop AND t.from_stop < t.to_stop AND t.to_stop <= r.stops AND ` + properIndex + ` IS NOT NULL)`
	// isInPlace is true if the two columns that the trigger derives are right. The seat_index of a ticket
	// that takes no seat is derived again if it becomes live.
	isInPlace = `(t.run_id = r.id AND (t.seat_index = ` + properIndex + ` OR NOT seatgrid.is_live(t.status)))`

	misplacedTickets = `SELECT t.id FROM ` + ticketPlaces + ` WHERE ` + hasPlace + ` AND ` + isInPlace + ` IS NOT TRUE ORDER BY t.id`
)

// Misplaced counts the tickets whose run_id or seat_index disagrees with the place that their other
// columns name, as a table rewrite or a disabled trigger can cause. With mend it puts them right, and
// counts only those: a ticket whose proper seat is taken stays as it is, and Unplaced names it.
func (s *DB) Misplaced(ctx context.Context, mend bool) (int64, error) {
	return s.misplaced(ctx, s.Pool, mend)
}

func (s *DB) misplaced(ctx context.Context, q Querier, mend bool) (int64, error) {
	rows, _ := q.Query(ctx, misplacedTickets)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[rail.TicketID])
	if err != nil || !mend || len(ids) == 0 {
		return int64(len(ids)), s.Wrap(err)
	}
	// Mend may lock the whole table, so it is called only if the trigger needs it.
	var hasTrigger bool
	if err := s.Pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'seatgrid.tickets'::regclass AND tgname = 'place_ticket' AND tgenabled = 'A')`,
	).Scan(&hasTrigger); err != nil {
		return 0, s.Wrap(err)
	}
	if !hasTrigger {
		if err := s.Mend(ctx); err != nil {
			return 0, err
		}
	}
	return s.placeAgain(ctx, ids)
}

// placeAgain has the trigger place tickets. It tries them together, because they may have swapped
// seats, and halves a set that Postgres refuses until it has found the tickets at fault.
func (s *DB) placeAgain(ctx context.Context, ids []rail.TicketID) (placed int64, err error) {
	// The trigger recomputes the place only if a column changes, so seat_index is first made wrong.
	tag, err := s.Pool.Exec(ctx, `UPDATE seatgrid.tickets SET seat_index = ~coalesce(seat_index, 0) WHERE id = ANY ($1)`, ids)
	if !pgerrcode.IsIntegrityConstraintViolation(SQLState(err)) {
		return tag.RowsAffected(), s.Wrap(err)
	}
	if len(ids) == 1 {
		return 0, nil
	}
	first, err := s.placeAgain(ctx, ids[:len(ids)/2])
	if err != nil {
		return first, err
	}
	second, err := s.placeAgain(ctx, ids[len(ids)/2:])
	return first + second, err
}

// CheckPlaces repairs misplaced tickets for the listener, whose snapshot trusts run_id and seat_index.
// If it repaired any it returns an error, so that the snapshot is taken again.
func (s *DB) CheckPlaces(ctx context.Context) error {
	conn, err := s.Connect(ctx, ListenerName, nil)
	if err != nil {
		return err
	}
	defer Hangup(conn.PgConn())
	placed, err := s.misplaced(ctx, conn, true)
	if err != nil || placed == 0 {
		return err
	}
	return fmt.Errorf("%d tickets on %s had a run_id or seat_index that their other columns contradict, and have been put right", placed, s.Name)
}
