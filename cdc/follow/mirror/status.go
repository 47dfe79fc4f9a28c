package mirror

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/source"
)

// Phase says what a follower is doing.
type Phase string

const (
	// Starting lasts until the follower has connected and checked the database.
	Starting Phase = "starting"
	// Waiting means that a load cannot begin before the railway's open transactions have ended.
	Waiting Phase = "waiting"
	// Loading means that every row is being read, and that answers do not advance meanwhile.
	Loading Phase = "loading"
	// Following is the usual phase.
	Following Phase = "following"
	// Reloading means that every row is being read again, while changes are followed as before.
	Reloading Phase = "reloading"
)

// Report is what a follower says about itself.
type Report struct {
	Phase Phase
	// RowsRead and RowsExpected are the progress of a load. The second is the planner's estimate.
	RowsRead, RowsExpected int64
	RetainedWALBytes       uint64
	// Warning says why a reload fails.
	Warning string
}

// Report stores the follower's report. It may run beside the other methods.
func (l *Lease) Report(ctx context.Context, r Report) error {
	first := l.Cluster.First()
	_, err := first.Pool.Exec(ctx, `
		UPDATE seatgrid.followers SET phase = $3, rows_read = $4, rows_expected = $5, retained_wal_bytes = $6, warning = $7
		FROM seatgrid.followed_databases WHERE database = $1 AND name = $1 AND epoch = $2 RETURNING seatgrid.commit_locally()`,
		l.Database, l.epoch, r.Phase, r.RowsRead, r.RowsExpected, r.RetainedWALBytes, r.Warning)
	return first.Wrap(err)
}

// SetFault tells every node why the database's answers do not advance. The next Progress lifts it.
func (l *Lease) SetFault(ctx context.Context, cause string) error {
	return l.updateEverywhere(ctx, `UPDATE seatgrid.followed_databases SET fault = $2 WHERE name = $1`, l.Database, cause)
}

// Doubt makes every later follower load the database again, until one has written its Progress.
func (l *Lease) Doubt(ctx context.Context) error {
	return l.updateEverywhere(ctx, `UPDATE seatgrid.followers SET lineage = '' WHERE database = $1`, l.Database)
}

// updateEverywhere uses the pools, because a failure may have closed the lease's own connections.
func (l *Lease) updateEverywhere(ctx context.Context, sql string, arguments ...any) error {
	var failures []error
	for _, db := range l.Cluster.Sources {
		var batch pgx.Batch
		l.queueFence(&batch)
		batch.Queue(sql+` RETURNING seatgrid.commit_locally()`, arguments...)
		failures = append(failures, db.Wrap(db.Pool.SendBatch(ctx, &batch).Close()))
	}
	return errors.Join(failures...)
}

// AskRescan asks the follower to read every row again. It has done so once Stored.RescansDone reaches the result.
func (m Mirror) AskRescan(ctx context.Context) (number int64, err error) {
	first := m.Cluster.First()
	err = first.Pool.QueryRow(ctx, `
		UPDATE seatgrid.followers SET rescans_asked = rescans_asked + 1 WHERE database = $1 RETURNING rescans_asked`, m.Database).Scan(&number)
	return number, first.Wrap(err)
}

// Status is the state of one followed database.
type Status struct {
	Database string
	// Node is the latest follower.
	Node string
	Report
	Fault string
	// CompleteMicros is the Time of the first source's position that the rows are complete up to, or zero.
	CompleteMicros int64
	// Problems counts the rows that cannot be placed, and Waiting those whose day has not opened.
	Problems, Waiting int64
}

// NotOpenYet begins the cause of a row whose day has not opened.
const NotOpenYet = "its day is not open yet"

// Statuses describes the followed databases, in order of name. The rows of a source that is down are not counted.
func Statuses(ctx context.Context, cluster *source.Cluster) ([]Status, error) {
	first := cluster.First()
	rows, _ := first.Pool.Query(ctx, `
		SELECT name, coalesce(node, ''), coalesce(phase, $1), coalesce(rows_read, 0), coalesce(rows_expected, 0),
		       coalesce(retained_wal_bytes, 0), coalesce(warning, ''), fault, complete_micros
		FROM seatgrid.followed_databases LEFT JOIN seatgrid.followers ON database = name ORDER BY name`, Starting)
	statuses, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Status, err error) {
		err = row.Scan(&s.Database, &s.Node, &s.Phase, &s.RowsRead, &s.RowsExpected, &s.RetainedWALBytes, &s.Warning, &s.Fault, &s.CompleteMicros)
		return s, err
	})
	if err != nil {
		return nil, first.Wrap(err)
	}
	for _, db := range cluster.Sources {
		for i := range statuses {
			var all, waiting int64
			err := db.Pool.QueryRow(ctx, `
				SELECT count(*), count(*) FILTER (WHERE starts_with(cause, $2)) FROM seatgrid.followed_problems WHERE database = $1`,
				statuses[i].Database, NotOpenYet).Scan(&all, &waiting)
			if err != nil {
				break // the source's own status says that it is down
			}
			statuses[i].Problems += all - waiting
			statuses[i].Waiting += waiting
		}
	}
	return statuses, nil
}
