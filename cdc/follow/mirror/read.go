package mirror

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// carryingSQL looks each hash up by itself. An index scan for `&&` would take time in the square of their number.
// A hash covers the database's name, so only a collision finds another database's row, and that costs one needless read.
const carryingSQL = `
	SELECT part, key FROM unnest($1::bigint[]) hash, LATERAL (
		SELECT part, key FROM seatgrid.followed_tickets WHERE carried @> ARRAY[hash] OFFSET 0) t
	UNION ALL
	SELECT part, key FROM unnest($1::bigint[]) hash, LATERAL (
		SELECT part, key FROM seatgrid.followed_problems WHERE carried @> ARRAY[hash] OFFSET 0) p
	WHERE EXISTS (SELECT FROM seatgrid.followed_problems)`

// Carrying returns the rows that carry any of some watched keys. A row may be named more than once.
// It must not run beside a write.
func (l *Lease) Carrying(ctx context.Context, carried []Carried) ([]Key, error) {
	if len(carried) == 0 {
		return nil, nil
	}
	found := make([][]Key, len(l.writers))
	err := l.inEachSource(ctx, func(ctx context.Context, s rail.Source, writer *pgx.Conn) (err error) {
		rows, _ := writer.Query(ctx, carryingSQL, carried)
		found[s], err = pgx.CollectRows(rows, scanKey)
		return err
	})
	return slices.Concat(found...), err
}

func scanKey(row pgx.CollectableRow) (key Key, err error) {
	err = row.Scan(&key.Part, &key.Ticket)
	return key, err
}

// Problems returns the keys of the rows that could not be placed.
func (m Mirror) Problems(ctx context.Context) ([]Key, error) {
	return m.keys(ctx, `SELECT part, key FROM seatgrid.followed_problems WHERE database = $1`, m.Database)
}

// Unplaced returns the keys of the tickets whose run has changed since they were placed.
func (m Mirror) Unplaced(ctx context.Context) ([]Key, error) {
	return m.keys(ctx, `SELECT part, key FROM seatgrid.followed_problems WHERE database = $1 AND retry`, m.Database)
}

// OutsideParts returns the keys of the rows that belong to none of some parts.
func (m Mirror) OutsideParts(ctx context.Context, parts []string) ([]Key, error) {
	return m.keys(ctx, `
		SELECT part, key FROM seatgrid.followed_tickets WHERE database = $1 AND part <> ALL ($2) UNION ALL
		SELECT part, key FROM seatgrid.followed_problems WHERE database = $1 AND part <> ALL ($2)`, m.Database, parts)
}

func (m Mirror) keys(ctx context.Context, sql string, arguments ...any) (keys []Key, err error) {
	err = m.query(ctx, sql, arguments, func(_ rail.Source, row pgx.Rows) error {
		key, err := scanKey(row)
		keys = append(keys, key)
		return err
	})
	return keys, err
}

// query runs a statement in each source in turn. It may read a whole table, so it is given no time limit.
func (m Mirror) query(ctx context.Context, sql string, arguments []any, each func(rail.Source, pgx.Rows) error) error {
	for _, db := range m.Cluster.Sources {
		var batch pgx.Batch
		batch.Queue(`SELECT set_config('statement_timeout', '0', true), set_config('plan_cache_mode', 'force_custom_plan', true)`)
		batch.Queue(sql, arguments...).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if err := each(db.Number, rows); err != nil {
					return err
				}
			}
			return rows.Err()
		})
		if err := db.Pool.SendBatch(ctx, &batch).Close(); err != nil {
			return db.Wrap(err)
		}
	}
	return nil
}

// digestsSQL reads both tables in one statement, so that it sees a row that moves between them once.
const digestsSQL = `
	SELECT key, carried, run_id, seat_index, from_stop, to_stop, status, document, fare_hundredths, NULL, NULL
	FROM seatgrid.followed_tickets WHERE database = $1 AND part = $2 AND ($3::text[] IS NULL OR key = ANY ($3))
	UNION ALL
	SELECT key, carried, 0, 0::smallint, 0::smallint, 0::smallint, '', NULL, NULL, cause, runs
	FROM seatgrid.followed_problems WHERE database = $1 AND part = $2 AND ($3::text[] IS NULL OR key = ANY ($3))`

// Digests reads some tickets of a part, or all of them if tickets is nil. It calls each for every source that keeps
// a row, and the row's Digest is the sum over those calls.
func (m Mirror) Digests(ctx context.Context, part string, tickets []string, each func(ticket string, share Digest)) error {
	var stored storedRow
	columns := stored.columns()
	return m.query(ctx, digestsSQL, []any{m.Database, part, tickets}, func(s rail.Source, rows pgx.Rows) error {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		row := stored.row(s)
		each(stored.key, row.digestIn(s))
		return nil
	})
}

// storedRow is a row of digestsSQL.
type storedRow struct {
	key, status    string
	carried, runs  []int64
	run            int64
	seat, from, to int16
	document       []byte
	fare           pgtype.Int8
	cause          pgtype.Text
}

func (r *storedRow) columns() []any {
	return []any{&r.key, &r.carried, &r.run, &r.seat, &r.from, &r.to, &r.status, &r.document, &r.fare, &r.cause, &r.runs}
}

func (r *storedRow) row(s rail.Source) Row {
	if r.cause.Valid {
		row := Row{Kind: Problem, Carried: r.carried, Cause: r.cause.String}
		for _, run := range r.runs {
			row.Affects = append(row.Affects, SourceRun{Source: s, Run: rail.RunID(run)})
		}
		return row
	}
	status, _ := rail.ParseStatus(r.status) // an unknown one only makes the digest differ
	row := Row{Kind: Placed, Carried: r.carried, Fare: rail.Money(r.fare.Int64), HasFare: r.fare.Valid}
	row.Place = rail.Ticket{Run: rail.RunID(r.run), Seat: rail.Seat(r.seat), From: rail.Stop(r.from), To: rail.Stop(r.to), Status: status}
	copy(row.Place.Document[:], r.document)
	return row
}

// Stored is how far the sources have come.
type Stored struct {
	// Checkpoint is the one that holds for every source.
	Checkpoint
	// Marks has, for each source, the position that the rows are complete up to. It is zero during the first load.
	Marks []rail.Position
	// Tried is as in Progress, for the source that is furthest behind.
	Tried rail.Edition
	// RescansAsked and RescansDone are equal unless a repair is waiting.
	RescansAsked, RescansDone int64
	// RowsRead is as in Report.
	RowsRead int64
}

// Stored reads what the last follower left.
func (m Mirror) Stored(ctx context.Context) (Stored, error) {
	var all Stored
	for _, db := range m.Cluster.Sources {
		one, mark, err := m.storedIn(ctx, db)
		if err != nil {
			return Stored{}, err
		}
		if db.Number == 0 {
			all = one
		}
		if one.Lineage != all.Lineage {
			all.Lineage = ""
		}
		all.LSN = min(all.LSN, one.LSN)
		all.Scanned = min(all.Scanned, one.Scanned)
		all.Tried = rail.Edition{Version: min(all.Tried.Version, one.Tried.Version), LastDay: min(all.Tried.LastDay, one.Tried.LastDay)}
		all.Marks = append(all.Marks, mark)
	}
	return all, nil
}

func (m Mirror) storedIn(ctx context.Context, db *source.DB) (s Stored, mark rail.Position, err error) {
	err = db.Pool.QueryRow(ctx, `
		SELECT coalesce(lineage, ''), coalesce(lsn, 0), coalesce(scanned_version, 0), coalesce(rescans_asked, 0), coalesce(rescans_done, 0),
		       coalesce(rows_read, 0), version, last_day - 'epoch'::date, complete_micros, complete_lsn
		FROM seatgrid.followed_databases LEFT JOIN seatgrid.followers ON name = database WHERE name = $1`, m.Database,
	).Scan(&s.Lineage, &s.LSN, &s.Scanned, &s.RescansAsked, &s.RescansDone, &s.RowsRead, &s.Tried.Version, &s.Tried.LastDay, &mark.Time, &mark.LSN)
	return s, mark, db.Wrap(err)
}

// Loaded reports whether any source has ever had all of the database's rows, and so may be answering from them.
func (s Stored) Loaded() bool {
	return slices.ContainsFunc(s.Marks, func(mark rail.Position) bool { return mark.Time != 0 })
}
