package mirror

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// gateMark is a step that a gate or pickup has recorded.
type gateMark struct {
	Key
	step     string
	document []byte
	at       time.Time
}

const marksSQL = `
	SELECT k.part, k.key, step, document, marked_at FROM unnest($2::text[], $3::text[]) k (part, key), LATERAL (
		SELECT * FROM seatgrid.followed_marks m WHERE (m.database, m.part, m.key) = ($1, k.part, k.key) OFFSET 0) m
	ORDER BY number`

// A copied mark is not due, because the source that has the original delivers it.
const copyMarkSQL = `
	INSERT INTO seatgrid.followed_marks (database, part, key, step, document, marked_at, due_at)
	VALUES ($1, $2, $3, $4, $5, $6, NULL) ON CONFLICT DO NOTHING`

// carryMarks copies a ticket's gate marks to the source that is about to get the ticket, if another source has them.
// That source then restores the ticket's mark as it inserts the row.
func (l *Lease) carryMarks(ctx context.Context, rows []Row) error {
	if len(l.writers) == 1 || len(rows) == 0 {
		return nil
	}
	found := make([][]gateMark, len(l.writers))
	err := l.inEachSource(ctx, func(ctx context.Context, s rail.Source, writer *pgx.Conn) (err error) {
		var elsewhere keyColumns
		for i := range rows {
			if rows[i].Kind == Placed && rows[i].Source != s {
				elsewhere.add(rows[i].Key)
			}
		}
		if len(elsewhere.keys) == 0 {
			return nil
		}
		marks, _ := writer.Query(ctx, marksSQL, l.Database, elsewhere.parts, elsewhere.keys)
		found[s], err = pgx.CollectRows(marks, func(row pgx.CollectableRow) (m gateMark, err error) {
			err = row.Scan(&m.Part, &m.Ticket, &m.step, &m.document, &m.at)
			return m, err
		})
		return err
	})
	marks := slices.Concat(found...)
	if err != nil || len(marks) == 0 {
		return err
	}
	destinations := make(map[Key]rail.Source, len(rows))
	for i := range rows {
		destinations[rows[i].Key] = rows[i].Source
	}
	return l.inEachSource(ctx, func(ctx context.Context, s rail.Source, writer *pgx.Conn) error {
		var batch pgx.Batch
		l.queueFence(&batch)
		for _, m := range marks {
			if destinations[m.Key] == s {
				batch.Queue(copyMarkSQL, l.Database, m.Part, m.Ticket, m.step, m.document, m.at)
			}
		}
		return writer.SendBatch(ctx, &batch).Close()
	})
}
