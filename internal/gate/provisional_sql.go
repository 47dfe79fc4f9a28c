package gate

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/gate/marks"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// writeMark takes the step of a provisional mark, if the ticket allows it, and records the outcome. It is safe to repeat.
func (s ticketStore) writeMark(ctx context.Context, mark marks.Mark) error {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	row, err := s.advance(ctx, stepOf(mark.To), mark.Seen, mark.Request)
	if err != nil {
		return err
	}
	_, err = s.db.ExecReplicated(ctx, `
		INSERT INTO seatgrid.provisional_passages (ticket_id, step, request, passed_at, followed, conflict)
		VALUES ($1, $2, $3, $4, $5, nullif($6, '')) ON CONFLICT DO NOTHING`,
		mark.Ticket, mark.To.String(), mark.Request, mark.At, row.railwayKey != nil, row.conflictWith(mark))
	return s.db.Wrap(err)
}

// conflictWith says why the row did not take a mark, or returns "" if it did.
func (row *ticketRow) conflictWith(mark marks.Mark) string {
	t, seen := row.ticket, mark.Seen
	switch {
	case row.advanced || row.repeated:
		return ""
	case !row.found:
		return "removed"
	case !t.Status.Live() || t.Status == rail.Displaced:
		return t.Status.String()
	case t.Document != seen.Document || t.Run != seen.Run || t.From != seen.From || t.To != seen.To:
		return rail.Changed.String()
	case t.Status >= mark.To:
		return string(AlreadyUsed)
	case row.runCancelled:
		return string(TrainCancelled)
	case t.Status == rail.Held:
		return string(Unpaid)
	}
	return string(NotEntered)
}

// Conflict is a provisional passage that the ticket turned out not to allow.
type Conflict struct {
	Ticket rail.TicketID
	// Cause is what was wrong, such as "refunded".
	Cause string
	// Total counts the source's conflicts of the last day, listed or not.
	Total int
}

// Conflicts returns the latest of the conflicts that a source has recorded in the last day.
func (s *Service) Conflicts(ctx context.Context, source rail.Source, most int) ([]Conflict, error) {
	db := s.stores[source].db
	rows, _ := db.Pool.Query(ctx, `
		SELECT ticket_id, cause, count(*) OVER () FROM seatgrid.provisional_conflicts
		WHERE recorded_at > now() - interval '1 day' ORDER BY passed_at DESC LIMIT $1`, most)
	conflicts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Conflict])
	return conflicts, db.Wrap(err)
}
