package followed

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Mark is a step that a gate or pickup has recorded on a followed ticket.
type Mark struct {
	Key
	Step rail.Status
	// Attempts counts the times that it has been taken for delivery, including this one.
	Attempts int
	// number tells this mark from a later one of the same ticket and step.
	number int64
}

// MarkQueue is one source's marks that have yet to be written back. Any node may work on it.
type MarkQueue struct {
	db *source.DB
}

// MarkQueues returns the queue of each source.
func (s Store) MarkQueues() (queues []MarkQueue) {
	for _, db := range s.cluster.Sources {
		queues = append(queues, MarkQueue{db: db})
	}
	return queues
}

// Take returns at most so many marks of a database that are due, and keeps them from other callers for
// the length of the lease. A mark is not due while an earlier one of its ticket is still queued.
func (q MarkQueue) Take(ctx context.Context, database string, most int, lease time.Duration) ([]Mark, error) {
	rows, _ := q.db.Pool.Query(ctx, `
		UPDATE seatgrid.followed_marks SET due_at = now() + $3, attempts = attempts + 1
		WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM seatgrid.followed_marks m
			WHERE database = $1 AND due_at <= now() AND NOT EXISTS (
				SELECT FROM seatgrid.followed_marks earlier
				WHERE (earlier.database, earlier.part, earlier.key) = (m.database, m.part, m.key)
				  AND earlier.number < m.number AND earlier.due_at IS NOT NULL)
			ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))
		RETURNING database, part, key, step, attempts, number`, database, most, lease)
	marks, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (m Mark, err error) {
		var step string
		err = row.Scan(&m.Database, &m.Part, &m.Ticket, &step, &m.Attempts, &m.number)
		m.Step, _ = rail.ParseStatus(step) // the table allows only steps
		return m, err
	})
	return marks, q.db.Wrap(err)
}

// Delivery is what became of a mark that was taken.
type Delivery struct {
	Mark
	// Failure is empty if the mark leaves the queue. Otherwise it is tried again after Pause.
	// It is stored and shown, so it must hold no personal data.
	Failure string
	Pause   time.Duration
}

// Record stores the outcome of deliveries.
func (q MarkQueue) Record(ctx context.Context, deliveries []Delivery) error {
	var batch pgx.Batch
	for _, d := range deliveries {
		batch.Queue(`
			UPDATE seatgrid.followed_marks SET last_error = $5, due_at = CASE WHEN $5 <> '' THEN now() + $6 END
			WHERE (database, part, key, number) = ($1, $2, $3, $4) AND due_at IS NOT NULL`,
			d.Database, d.Part, d.Ticket, d.number, d.Failure, d.Pause)
	}
	return q.db.Wrap(q.db.Pool.SendBatch(ctx, &batch).Close())
}

// Backlog is the marks of one database that have yet to be written back.
type Backlog struct {
	Marks int
	// Oldest is how long ago the first of them was made.
	Oldest time.Duration
	// Failure is why one of them could not be delivered, or "".
	Failure string
}

// Backlogs returns the backlog of each followed database, by its name.
func (s Store) Backlogs(ctx context.Context) (map[string]Backlog, error) {
	backlogs := map[string]Backlog{}
	for _, db := range s.cluster.Sources {
		var (
			name string
			part Backlog
		)
		rows, _ := db.Pool.Query(ctx, `
			SELECT name, count(m.database), coalesce(now() - min(marked_at), '0'), coalesce(max(last_error), '')
			FROM seatgrid.followed_databases LEFT JOIN seatgrid.followed_marks m ON m.database = name COLLATE "C" AND due_at IS NOT NULL
			GROUP BY name`)
		if _, err := pgx.ForEachRow(rows, []any{&name, &part.Marks, &part.Oldest, &part.Failure}, func() error {
			sum := backlogs[name]
			backlogs[name] = Backlog{sum.Marks + part.Marks, max(sum.Oldest, part.Oldest), max(sum.Failure, part.Failure)}
			return nil
		}); err != nil {
			return backlogs, db.Wrap(err)
		}
	}
	return backlogs, nil
}
