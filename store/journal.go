package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/timetable"
)

// ReadJournal returns the batches that end after a position, in order: at least one if there is
// any, and about maxBytes in all.
func (s *Source) ReadJournal(ctx context.Context, after Position, maxBytes int) ([][]byte, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT data FROM (
			SELECT *, sum(octet_length(data)) OVER (ORDER BY micros, lsn, part) - octet_length(data) AS before
			FROM (SELECT * FROM seatgrid.journal WHERE (micros, lsn, part) > ($1, $2, $3) ORDER BY micros, lsn, part LIMIT 512) next
		) sized WHERE before < $4 ORDER BY micros, lsn, part`, after.Time, after.LSN, after.Part, maxBytes)
	return pgx.CollectRows(rows, pgx.RowTo[[]byte])
}

// JournalHead returns the end of the journal, or the zero position if it is empty.
func (s *Source) JournalHead(ctx context.Context) (p Position, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT micros, lsn, part FROM seatgrid.journal ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT 1`).
		Scan(&p.Time, &p.LSN, &p.Part)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return p, err
}

// Span is a stretch of the journal that has no gap and begins at a checkpoint.
type Span struct{ From, To Position }

// JournalSpans returns what can be replayed, oldest first.
func (s *Source) JournalSpans(ctx context.Context) ([]Span, error) {
	rows, _ := s.Pool.Query(ctx, `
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

// TrimJournal deletes the batches that end before a position.
func (s *Source) TrimJournal(ctx context.Context, before Position) error {
	for {
		tag, err := s.Pool.Exec(ctx, `
			DELETE FROM seatgrid.journal WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM seatgrid.journal WHERE micros < $1 ORDER BY micros LIMIT 1000))`, before.Time)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
	}
}

// VersionFor returns the last timetable version, up to a given one, whose window had a day in it.
// If there is none, it returns the given one.
func (c *Cluster) VersionFor(ctx context.Context, day timetable.Date, upTo timetable.Version) (v timetable.Version, err error) {
	err = c.First().Pool.QueryRow(ctx, `
		SELECT coalesce(max(version), $2) FROM seatgrid.timetables WHERE version <= $2 AND $1 BETWEEN first_day AND last_day`,
		day.UTC(), upTo).Scan(&v)
	return v, c.First().wrap(err)
}

// Edition returns the timetable version and last day that the source's runs now follow.
func (s *Source) Edition(ctx context.Context) (e timetable.Edition, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT version, last_day - 'epoch'::date FROM seatgrid.edition`).Scan(&e.Version, &e.LastDay)
	return e, s.wrap(err)
}
