package orderdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Passenger is a live or displaced ticket of a run, whoever sold it.
type Passenger struct {
	ID rail.TicketID
	// Party is the same for the tickets of one order.
	Party      rail.TicketID
	SeatIndex  rail.Seat
	From, To   rail.Stop
	Status     string
	Hundredths *int64
	// Stranded says why the passenger cannot travel, or is empty.
	Stranded Reason
	// Class, Name and DocumentEnd are empty for a followed ticket. DocumentEnd is the last four characters
	// of the document's number, or empty if that would be more than half of it.
	Class, Name, DocumentEnd string
	// Database and Key name a followed ticket in the railway's own database, and are empty for any other.
	Database, Key string
}

// Ticket returns the row as the grid knows it, without its document.
func (p *Passenger) Ticket(run rail.RunID) rail.Ticket {
	status, _ := rail.ParseStatus(p.Status)
	return rail.Ticket{ID: p.ID, Run: run, Seat: p.SeatIndex, From: p.From, To: p.To, Status: status}
}

// Manifest returns a run's passengers in order of seat and boarding, and the timetable version that their rows follow.
func (s Store) Manifest(ctx context.Context, run rail.RunID) (passengers []Passenger, version rail.Version, err error) {
	oneSnapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = pgx.BeginTxFunc(ctx, s.db.Pool, oneSnapshot, func(tx pgx.Tx) (err error) {
		if err := tx.QueryRow(ctx, `SELECT version FROM seatgrid.edition`).Scan(&version); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `
			SELECT t.id, coalesce(party, t.id), seat_index, from_stop, to_stop, t.status, fare_hundredths,
			       seatgrid.why_stranded(r.status, skipped_stops, t.status, from_stop, to_stop),
			       class, name, CASE WHEN length(id_number) >= 8 THEN right(id_number, 4) ELSE '' END, '', ''
			FROM seatgrid.tickets t JOIN seatgrid.runs r ON r.id = run_id
			LEFT JOIN (SELECT unnest(tickets) AS ticket, tickets[1] AS party FROM seatgrid.orders WHERE run_id = $1) ordered ON ticket = t.id
			WHERE run_id = $1 AND seatgrid.is_valid(t.status)
			UNION ALL
			SELECT t.id, t.id, seat_index, from_stop, to_stop, t.status, fare_hundredths,
			       CASE WHEN seat_index = ANY (closed_seats) THEN 'seat_closed'
			            ELSE seatgrid.why_stranded(r.status, skipped_stops, t.status, from_stop, to_stop) END,
			       '', '', '', database, key
			FROM seatgrid.followed_tickets t JOIN seatgrid.runs r ON r.id = run_id
			WHERE run_id = $1 AND seatgrid.is_live(t.status)
			ORDER BY seat_index, from_stop, id`, run)
		passengers, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Passenger])
		return err
	})
	return passengers, version, s.db.Wrap(err)
}

// RefundSome refunds those of the tickets that can be refunded, and returns them. Unless all is set, it
// passes over any that is no longer stranded.
func (s Store) RefundSome(ctx context.Context, ids []rail.TicketID, all bool) ([]rail.TicketID, error) {
	refunded, err := source.CollectReplicated(ctx, s.db, pgx.RowTo[rail.TicketID], `
		UPDATE seatgrid.tickets t SET status = 'refunded' FROM seatgrid.runs r
		WHERE t.id = ANY ($1) AND r.id = run_id AND seatgrid.is_returnable(t.status)
		  AND ($2 OR seatgrid.why_stranded(r.status, skipped_stops, t.status, from_stop, to_stop) <> '')
		RETURNING t.id`, ids, all)
	return refunded, s.db.Wrap(err)
}
