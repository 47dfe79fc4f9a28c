package gate

import (
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// A ticket from a railway's own database has two statuses: the railway's, and our mark. Gates and
// pickups write only the mark, so no later change of the railway's row undoes a step.

// followedColumns is what only a followed ticket's row has. It is zero for any other.
type followedColumns struct {
	key      followed.Key
	mark     string
	document []byte
}

// ownRowSQL and followedRowSQL select the ticket $1 from the two tables, with the same columns.
func ownRowSQL(step step) string {
	return `SELECT xmin AS version, id, run_id, seat_index, from_stop, to_stop, status, id_type, id_number, name, fare_hundredths,
		       ` + transitions[step].requestColumn + ` AS request, '' AS database, '' AS part, '' AS key, '' AS mark, NULL::bytea AS document
		FROM seatgrid.tickets WHERE id = $1`
}

func followedRowSQL(step step) string {
	return `SELECT xmin AS version, id, run_id, seat_index, from_stop, to_stop, status, '' AS id_type, '' AS id_number, '' AS name, fare_hundredths,
		       (SELECT request FROM seatgrid.followed_marks m
		        WHERE (m.database, m.part, m.key, m.step) = (f.database, f.part, f.key, '` + transitions[step].to.String() + `')) AS request,
		       database, part, key, coalesce(mark, '') AS mark, document
		FROM seatgrid.followed_tickets f WHERE id = $1`
}

// applyTo completes a ticket that was read from a followed row.
func (f *followedColumns) applyTo(t *rail.Ticket) {
	mark, _ := rail.ParseStatus(f.mark)
	t.Status = t.Status.Marked(mark)
	copy(t.Document[:], f.document)
}

// markFollowedSQL records the step $3 of the request $4 on a followed ticket, and queues it for write_back.
var markFollowedSQL = `
	WITH marked AS (UPDATE seatgrid.followed_tickets t SET mark = $3` + ifFree("followed_tickets") + ` RETURNING database, part, key, mark, document)
	INSERT INTO seatgrid.followed_marks (database, part, key, step, document, request) SELECT *, nullif($4, '') FROM marked
	ON CONFLICT (database, part, key, step) DO UPDATE SET document = excluded.document, request = excluded.request,
		number = DEFAULT, marked_at = DEFAULT, due_at = DEFAULT, attempts = DEFAULT, last_error = DEFAULT`
