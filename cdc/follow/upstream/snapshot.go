package upstream

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/pace"
)

// Snapshot says which transactions a reader sees, and where the WAL stood just after that was decided.
// Transaction ids are in their 64-bit form, which never wraps around.
type Snapshot struct {
	// Every transaction before xmin has finished, and none from xmax on. Between them, those in running have not.
	xmin, xmax int64
	running    []int64
	// next is above the id of every transaction that has a commit before Flushed.
	next int64
	// Flushed is the end of the WAL on disk, which is as far as the stream can get.
	Flushed uint64
	// inserted is the end of the WAL in memory. Every commit that the snapshot sees is before it, even
	// one made with synchronous_commit off.
	inserted uint64
}

// snapshotSQL depends on the order of its columns: the snapshot is older than the positions, and they are older than
// the next id. age() is the one function that gives that id without assigning it, which would be a write.
const snapshotSQL = `
	SELECT txid_snapshot_xmin(s), txid_snapshot_xmax(s), ARRAY(SELECT txid_snapshot_xip(s) ORDER BY 1),
	       (pg_current_wal_insert_lsn() - '0/0')::bigint, (pg_current_wal_flush_lsn() - '0/0')::bigint,
	       txid_snapshot_xmax(s) + age((txid_snapshot_xmax(s) % 4294967296)::text::xid)
	FROM txid_current_snapshot() s`

func (s *Snapshot) columns() []any {
	return []any{&s.xmin, &s.xmax, &s.running, &s.inserted, &s.Flushed, &s.next}
}

// sees reports whether a transaction in the stream is visible. It is not while it waits for a synchronous standby.
func (s *Snapshot) sees(xid uint32) bool {
	full := s.xmax + int64(int32(xid-uint32(s.xmax)))
	if full < s.xmin {
		return true
	}
	_, running := slices.BinarySearch(s.running, full)
	return full < s.xmax && !running
}

// finished counts the ids that have committed or rolled back.
func (s *Snapshot) finished() int64 { return s.xmax - int64(len(s.running)) }

// Settles reports whether s sees every commit before an earlier snapshot's Flushed. None of those
// can then be waiting for a synchronous standby.
func (s *Snapshot) Settles(earlier *Snapshot) bool { return s.xmin >= earlier.next }

// walSettings is how a server lays out and flushes its WAL.
type walSettings struct {
	pageBytes, segmentBytes uint64
	writerDelayMillis       int64
}

const walSettingsSQL = `
	SELECT current_setting('wal_block_size')::bigint, pg_size_bytes(current_setting('wal_segment_size')), setting::bigint
	FROM pg_settings WHERE name = 'wal_writer_delay'`

// recordEnd turns the place of the next record into the end of the last one. They differ by the header of a new page.
func (w walSettings) recordEnd(insert uint64) uint64 {
	const pageHeader, segmentHeader = 24, 40
	switch {
	case insert%w.segmentBytes == segmentHeader:
		return insert - segmentHeader
	case insert%w.pageBytes == pageHeader:
		return insert - pageHeader
	}
	return insert
}

// flushDelay is the longest that Postgres leaves an asynchronous commit unflushed, by its manual.
func (w walSettings) flushDelay() time.Duration {
	return 3 * time.Duration(w.writerDelayMillis) * time.Millisecond
}

// Begin opens a transaction whose queries all see the returned snapshot. It locks no table yet. Call End after it.
func (c *Conn) Begin(ctx context.Context) (*Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	s := &Snapshot{}
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ`)
	batch.Queue(snapshotSQL).QueryRow(func(row pgx.Row) error { return row.Scan(s.columns()...) })
	err := c.SendBatch(ctx, &batch).Close()
	s.inserted = c.wal.recordEnd(s.inserted)
	return s, explainSilence(err)
}

// End ends the transaction, and frees its locks.
func (c *Conn) End(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	_, err := c.Exec(ctx, `COMMIT`)
	return explainSilence(err)
}

// Settle returns a point of the WAL such that any later query sees every commit before it. So a load that starts
// now, and a stream that starts from there, leave no gap. It waits for the transactions that are open.
func (c *Conn) Settle(ctx context.Context) (lsn uint64, err error) {
	var first, latest Snapshot
	if err := c.scanRow(ctx, snapshotSQL, nil, first.columns()...); err != nil {
		return 0, err
	}
	for latest = first; !latest.Settles(&first); {
		if !pace.Sleep(ctx, 20*time.Millisecond) {
			return 0, context.Cause(ctx)
		}
		if err := c.scanRow(ctx, snapshotSQL, nil, latest.columns()...); err != nil {
			return 0, err
		}
	}
	return first.Flushed, nil
}
