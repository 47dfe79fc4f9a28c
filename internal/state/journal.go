package state

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Read returns the batches that end after a position, in order: at least one if there is
// any, and about maxBytes in all.
func (j Journal) Read(ctx context.Context, after rail.Position, maxBytes int) ([][]byte, error) {
	rows, _ := j.db.Pool.Query(ctx, `
		SELECT data FROM (
			SELECT *, sum(octet_length(data)) OVER (ORDER BY micros, lsn, part) - octet_length(data) AS before
			FROM (SELECT * FROM seatgrid.journal WHERE (micros, lsn, part) > ($1, $2, $3) ORDER BY micros, lsn, part LIMIT 512) next
		) sized WHERE before < $4 ORDER BY micros, lsn, part`, after.Time, after.LSN, after.Part, maxBytes)
	return pgx.CollectRows(rows, pgx.RowTo[[]byte])
}

// Head returns the end of the journal, or the zero position if it is empty.
func (j Journal) Head(ctx context.Context) (p rail.Position, err error) {
	err = j.db.Pool.QueryRow(ctx, `SELECT micros, lsn, part FROM seatgrid.journal ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT 1`).
		Scan(&p.Time, &p.LSN, &p.Part)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return p, err
}

// Span is a stretch of the journal that has no gap and begins at a checkpoint.
type Span struct{ From, To rail.Position }

// Spans returns what can be replayed, oldest first.
func (j Journal) Spans(ctx context.Context) ([]Span, error) {
	rows, _ := j.db.Pool.Query(ctx, `
		WITH starts AS (
			SELECT micros, lsn, lead(micros, 1, 9223372036854775807) OVER (ORDER BY micros) AS next
			FROM seatgrid.checkpoints
			WHERE micros IS NOT NULL AND (base OR id = (SELECT id FROM seatgrid.checkpoints ORDER BY micros, lsn, id LIMIT 1))
		)
		SELECT s.micros, s.lsn, coalesce(j.micros, s.micros), coalesce(j.lsn, s.lsn) FROM starts s
		LEFT JOIN LATERAL (
			SELECT micros, lsn FROM seatgrid.journal WHERE micros >= s.micros AND micros < s.next AND part = 0
			ORDER BY micros DESC, lsn DESC LIMIT 1) j ON true
		ORDER BY 1`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (span Span, err error) {
		err = row.Scan(&span.From.Time, &span.From.LSN, &span.To.Time, &span.To.LSN)
		return span, err
	})
}

// Trim deletes the batches that end before a position, in many short transactions.
func (j Journal) Trim(ctx context.Context, before rail.Position) error {
	for {
		tag, err := j.db.Pool.Exec(ctx, `
			DELETE FROM seatgrid.journal WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM seatgrid.journal WHERE micros < $1 ORDER BY micros LIMIT 1000))`, before.Time)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
	}
}
