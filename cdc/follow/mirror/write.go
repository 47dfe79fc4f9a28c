package mirror

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// writeTimeout ends a write to a source that has gone silent. It allows for waiting on an import.
	writeTimeout = 2 * time.Minute
	// timetableChanged is the SQLSTATE that seatgrid.lock_followed_runs raises.
	timetableChanged = "SG003"
)

// ErrTryAgain means that a write met an import, or gave way in a deadlock. Some sources may have taken it.
// The caller should place the rows under the newest timetable, and write them again.
var ErrTryAgain = errors.New("a source's runs follow another timetable than this node has")

// Checkpoint is what a new follower needs in order to go on without loading everything again.
type Checkpoint struct {
	// Lineage identifies the server, catalog and mapping that the rows were read from. It is "" if they are in doubt.
	Lineage string
	// LSN is a point of the railway's WAL up to which every commit is in the rows.
	LSN uint64
	// Scanned is the timetable under which every row was last read.
	Scanned rail.Version
}

// Progress says that the rows are complete.
type Progress struct {
	// Marks has a position of each source. The rows have every commit that had finished when those were made.
	Marks []rail.Position
	// Trains has the globs of the mapping that the rows were read with.
	Trains []string
	// Tried is the edition under which every problem has been tried.
	Tried rail.Edition
	// Rescans is how many of the rescans that were asked for are in the rows.
	Rescans int64
	Checkpoint
}

// Write stores rows that were placed under a version of the timetable, in one transaction for each source.
// No two rows may have the same key. progress may be nil.
func (l *Lease) Write(ctx context.Context, version rail.Version, rows []Row, progress *Progress) error {
	if err := l.carryMarks(ctx, rows); err != nil {
		return err
	}
	return l.inEachSource(ctx, func(ctx context.Context, s rail.Source, writer *pgx.Conn) error {
		var batch pgx.Batch // its statements share one transaction
		l.queueFence(&batch)
		if len(rows) > 0 {
			l.queueRows(&batch, s, version, rows)
		}
		if progress != nil {
			l.queueProgress(&batch, s, progress)
		}
		return writer.SendBatch(ctx, &batch).Close()
	})
}

// inEachSource writes to all sources at once. A failure in one does not cancel the others, because that
// would close their connections.
func (l *Lease) inEachSource(ctx context.Context, write func(context.Context, rail.Source, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var group errgroup.Group
	for _, db := range l.Cluster.Sources {
		group.Go(func() error {
			err := write(ctx, db.Number, l.writers[db.Number])
			if code := source.SQLState(err); code == timetableChanged || code == pgerrcode.DeadlockDetected {
				return ErrTryAgain
			}
			return db.Wrap(err)
		})
	}
	return group.Wait()
}

func (l *Lease) queueFence(batch *pgx.Batch) {
	batch.Queue(`SELECT seatgrid.check_follower($1, $2)`, l.Database, l.epoch)
}

// The subqueries make each key one look-up in an index, which no estimate of the planner can change.
const (
	deleteTicketsSQL = `
		DELETE FROM seatgrid.followed_tickets WHERE id = ANY (ARRAY(
			SELECT (SELECT id FROM seatgrid.followed_tickets t WHERE (t.database, t.part, t.key) = ($1, k.part, k.key))
			FROM unnest($2::text[], $3::text[]) k (part, key)))`
	deleteProblemsSQL = `
		DELETE FROM seatgrid.followed_problems WHERE ctid = ANY (ARRAY(
			SELECT (SELECT ctid FROM seatgrid.followed_problems p WHERE (p.database, p.part, p.key) = ($1, k.part, k.key))
			FROM unnest($2::text[], $3::text[]) k (part, key)))
		AND EXISTS (SELECT FROM seatgrid.followed_problems WHERE database = $1)`
)

// These leave a row alone if nothing in it has changed, so that it does not enter the change stream.
const (
	putTicketsSQL = `
		INSERT INTO seatgrid.followed_tickets AS t
			(database, part, key, carried, run_id, seat_index, from_stop, to_stop, status, document, fare_hundredths)
		SELECT $1, part, key, nullif(carried, '{}')::bigint[], run, seat, from_stop, to_stop, status, document, fare
		FROM unnest($2::text[], $3::text[], $4::text[], $5::bigint[], $6::smallint[], $7::smallint[], $8::smallint[],
		            $9::text[], $10::bytea[], $11::bigint[]) k (part, key, carried, run, seat, from_stop, to_stop, status, document, fare)
		ON CONFLICT (database, part, key) DO UPDATE SET
			carried = excluded.carried, run_id = excluded.run_id, seat_index = excluded.seat_index, from_stop = excluded.from_stop,
			to_stop = excluded.to_stop, status = excluded.status, document = excluded.document, fare_hundredths = excluded.fare_hundredths
		WHERE (t.carried, t.run_id, t.seat_index, t.from_stop, t.to_stop, t.status, t.document, t.fare_hundredths) IS DISTINCT FROM
		      (excluded.carried, excluded.run_id, excluded.seat_index, excluded.from_stop, excluded.to_stop, excluded.status,
		       excluded.document, excluded.fare_hundredths)`
	putProblemsSQL = `
		INSERT INTO seatgrid.followed_problems AS p (database, part, key, carried, cause, runs)
		SELECT $1, part, key, nullif(carried, '{}')::bigint[], cause, runs::bigint[]
		FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[]) k (part, key, carried, cause, runs)
		ON CONFLICT (database, part, key) DO UPDATE SET carried = excluded.carried, cause = excluded.cause, runs = excluded.runs, retry = false
		WHERE (p.carried, p.cause, p.runs, p.retry) IS DISTINCT FROM (excluded.carried, excluded.cause, excluded.runs, false)`
)

// keyColumns, ticketColumns and problemColumns hold rows as one array for each column.
type keyColumns struct{ parts, keys []string }

func (c *keyColumns) add(key Key) {
	c.parts = append(c.parts, key.Part)
	c.keys = append(c.keys, key.Ticket)
}

type ticketColumns struct {
	keyColumns
	carried, statuses []string
	runs              []int64
	seats, from, to   []int16
	documents         [][]byte
	fares             []pgtype.Int8
}

func (c *ticketColumns) add(row *Row) {
	c.keyColumns.add(row.Key)
	c.carried = append(c.carried, arrayText(row.Carried))
	c.runs = append(c.runs, int64(row.Place.Run))
	c.seats = append(c.seats, int16(row.Place.Seat))
	c.from = append(c.from, int16(row.Place.From))
	c.to = append(c.to, int16(row.Place.To))
	c.statuses = append(c.statuses, row.Place.Status.String())
	c.documents = append(c.documents, row.document())
	c.fares = append(c.fares, pgtype.Int8{Int64: int64(row.Fare), Valid: row.HasFare})
}

// document returns nil for a ticket that names nobody.
func (r *Row) document() []byte {
	if r.Place.Document == (rail.DocumentHash{}) {
		return nil
	}
	return r.Place.Document[:]
}

type problemColumns struct {
	keyColumns
	carried, causes, runs []string
}

func (c *problemColumns) add(row *Row, s rail.Source) {
	c.keyColumns.add(row.Key)
	c.carried = append(c.carried, arrayText(row.Carried))
	c.causes = append(c.causes, row.Cause)
	c.runs = append(c.runs, arrayText(row.affectedIn(s)))
}

// queue adds the statement that stores the problems, if there are any.
func (c *problemColumns) queue(batch *pgx.Batch, database string) {
	if len(c.keys) > 0 {
		batch.Queue(putProblemsSQL, database, c.parts, c.keys, c.carried, c.causes, c.runs)
	}
}

// arrayText spells a bigint[], because Postgres has no array of arrays that differ in length.
func arrayText(numbers []int64) string {
	text := append(make([]byte, 0, 64), '{')
	for i, number := range numbers {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, number, 10)
	}
	return string(append(text, '}'))
}

// queueRows puts each row where it belongs in one source, and removes it from where it does not.
func (l *Lease) queueRows(batch *pgx.Batch, s rail.Source, version rail.Version, rows []Row) {
	var (
		tickets                 ticketColumns
		problems                problemColumns
		notTickets, notProblems keyColumns
	)
	for i := range rows {
		row := &rows[i]
		if row.placedIn(s) {
			tickets.add(row)
		} else {
			notTickets.add(row.Key)
		}
		if row.problemIn(s) {
			problems.add(row, s)
		} else {
			notProblems.add(row.Key)
		}
	}
	runs := slices.Compact(slices.Sorted(slices.Values(tickets.runs)))
	batch.Queue(`SELECT seatgrid.lock_followed_runs($1, $2)`, runs, version)
	if len(notTickets.keys) > 0 {
		batch.Queue(deleteTicketsSQL, l.Database, notTickets.parts, notTickets.keys)
	}
	if len(notProblems.keys) > 0 {
		batch.Queue(deleteProblemsSQL, l.Database, notProblems.parts, notProblems.keys)
	}
	if len(tickets.keys) > 0 {
		batch.Queue(putTicketsSQL, l.Database, tickets.parts, tickets.keys, tickets.carried, tickets.runs,
			tickets.seats, tickets.from, tickets.to, tickets.statuses, tickets.documents, tickets.fares)
	}
	problems.queue(batch, l.Database)
}

func (l *Lease) queueProgress(batch *pgx.Batch, s rail.Source, p *Progress) {
	batch.Queue(`
		UPDATE seatgrid.followed_databases
		SET complete_micros = $2, complete_lsn = $3, loaded_trains = $4, version = $5, last_day = $6, fault = '' WHERE name = $1`,
		l.Database, p.Marks[s].Time, p.Marks[s].LSN, p.Trains, p.Tried.Version, p.Tried.LastDay.UTC())
	batch.Queue(`UPDATE seatgrid.followers SET lineage = $2, lsn = $3, scanned_version = $4, rescans_done = $5 WHERE database = $1`,
		l.Database, p.Lineage, p.LSN, p.Scanned, p.Rescans)
}
