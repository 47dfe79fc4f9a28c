package mirror

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const copyTicketsSQL = `
	COPY seatgrid.followed_tickets (database, part, key, carried, run_id, seat_index, from_stop, to_stop, status, document, fare_hundredths)
	FROM STDIN (FORMAT binary)`

// Copy is a faster Write, for rows that no source has yet.
func (l *Lease) Copy(ctx context.Context, version rail.Version, rows []Row) error {
	return l.inEachSource(ctx, func(ctx context.Context, s rail.Source, writer *pgx.Conn) error {
		tickets := newCopyData(len(rows))
		var problems problemColumns
		for i := range rows {
			switch row := &rows[i]; {
			case row.placedIn(s):
				tickets.addTicket(l.Database, row)
			case row.problemIn(s):
				problems.add(row, s)
			}
		}
		return pgx.BeginFunc(ctx, writer, func(tx pgx.Tx) error {
			var batch pgx.Batch
			l.queueFence(&batch)
			// One lock keeps every run as it is. Locking thousands of rows would cost as much as the copy.
			batch.Queue(`LOCK seatgrid.runs IN SHARE MODE`)
			batch.Queue(`SELECT seatgrid.lock_followed_runs('{}', $1)`, version)
			problems.queue(&batch, l.Database)
			if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
				return err
			}
			_, err := writer.PgConn().CopyFrom(ctx, bytes.NewReader(tickets.finish()), copyTicketsSQL)
			return err
		})
	})
}

// copyData is the input of a binary COPY. pgx's CopyFrom would allocate for every value.
// The format is at https://www.postgresql.org/docs/current/sql-copy.html.
type copyData struct{ bytes []byte }

func newCopyData(rows int) *copyData {
	const usualRowBytes = 160
	data := &copyData{bytes: append(make([]byte, 0, rows*usualRowBytes), "PGCOPY\n\xff\r\n\x00"...)}
	data.words(0, 0) // no flags, and no extension of the header
	return data
}

func (d *copyData) finish() []byte { return append(d.bytes, 0xff, 0xff) }

func (d *copyData) addTicket(database string, row *Row) {
	const columns = 11
	d.bytes = binary.BigEndian.AppendUint16(d.bytes, columns)
	d.text(database)
	d.text(row.Part)
	d.text(row.Ticket)
	d.bigints(row.Carried)
	d.bigint(int64(row.Place.Run))
	d.smallint(uint16(row.Place.Seat))
	d.smallint(uint16(row.Place.From))
	d.smallint(uint16(row.Place.To))
	d.text(row.Place.Status.String())
	if document := row.document(); document != nil {
		d.text(string(document))
	} else {
		d.null()
	}
	if row.HasFare {
		d.bigint(int64(row.Fare))
	} else {
		d.null()
	}
}

func (d *copyData) words(words ...int) {
	for _, word := range words {
		d.bytes = binary.BigEndian.AppendUint32(d.bytes, uint32(word))
	}
}

func (d *copyData) null() { d.words(-1) }

func (d *copyData) text(text string) {
	d.words(len(text))
	d.bytes = append(d.bytes, text...)
}

func (d *copyData) smallint(number uint16) {
	d.words(2)
	d.bytes = binary.BigEndian.AppendUint16(d.bytes, number)
}

func (d *copyData) bigint(number int64) {
	d.words(8)
	d.bytes = binary.BigEndian.AppendUint64(d.bytes, uint64(number))
}

// bigints writes null in place of an empty array.
func (d *copyData) bigints(numbers []int64) {
	if len(numbers) == 0 {
		d.null()
		return
	}
	const (
		headerBytes, elementBytes        = 20, 12
		dimensions, hasNulls, lowerBound = 1, 0, 1
	)
	d.words(headerBytes+len(numbers)*elementBytes, dimensions, hasNulls, pgtype.Int8OID, len(numbers), lowerBound)
	for _, number := range numbers {
		d.bigint(number)
	}
}
