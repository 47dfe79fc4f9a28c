package reseat

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// ticketRow is a ticket, with what only the writing of its row needs.
type ticketRow struct {
	ticket
	index rail.Seat
	// resumes is the status that a displaced ticket had.
	resumes rail.Status
}

func lockRun(ctx context.Context, tx pgx.Tx, run rail.RunID, consist *timetable.Consist) (train, error) {
	tr := train{consist: consist, closed: map[rail.Seat]bool{}}
	var closed []rail.Seat
	err := tx.QueryRow(ctx, `SELECT stops, closed_seats FROM seatgrid.runs WHERE id = $1 FOR UPDATE`, run).Scan(&tr.stops, &closed)
	for _, seat := range closed {
		tr.closed[seat] = true
	}
	return tr, err
}

// lockTickets returns the run's live and displaced tickets in order of id. It passes over one whose
// stops make no sense, which `seatgrid status` reports.
func lockTickets(ctx context.Context, tx pgx.Tx, run rail.RunID, stops rail.Stop) ([]ticketRow, error) {
	if _, err := tx.Exec(ctx, `SELECT FROM seatgrid.orders WHERE run_id = $1 AND status = 'held' ORDER BY id FOR UPDATE`, run); err != nil {
		return nil, err
	}
	parties, err := readParties(ctx, tx, run)
	if err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		SELECT id, class, coalesce(coach, $3), coalesce(seat, $4), from_stop, to_stop, seat_index, status,
		       coalesce((SELECT resumes FROM seatgrid.displacements WHERE ticket_id = t.id), 'paid')
		FROM seatgrid.tickets t
		WHERE run_id = $1 AND seatgrid.is_valid(status) AND 1 <= from_stop AND from_stop < to_stop AND to_stop <= $2
		ORDER BY id FOR UPDATE`, run, stops, plan.NoCoach, plan.NoSeat)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (t ticketRow, err error) {
		var status, resumes string
		err = row.Scan(&t.ID, &t.Class, &t.Coach, &t.Number, &t.From, &t.To, &t.index, &status, &resumes)
		t.Status, _ = rail.ParseStatus(status)
		t.resumes, _ = rail.ParseStatus(resumes)
		t.Party = t.ID
		if party, ordered := parties[t.ID]; ordered {
			t.Party = party
		}
		return t, err
	})
}

// readParties returns the party of each ticket that an order has bought.
func readParties(ctx context.Context, tx pgx.Tx, run rail.RunID) (map[rail.TicketID]rail.TicketID, error) {
	parties := map[rail.TicketID]rail.TicketID{}
	var id, party rail.TicketID
	rows, _ := tx.Query(ctx, `SELECT unnest(tickets), tickets[1] FROM seatgrid.orders WHERE run_id = $1`, run)
	_, err := pgx.ForEachRow(rows, []any{&id, &party}, func() error {
		parties[id] = party
		return nil
	})
	return parties, err
}

// writeChanges turns on seatgrid.reseating, under which the trigger that places tickets accepts the rows as
// they are: a ticket without a seat names one that the run may lack.
func writeChanges(ctx context.Context, tx pgx.Tx, run rail.RunID, changes []change) error {
	var batch pgx.Batch
	batch.Queue(`SELECT set_config('seatgrid.reseating', 'on', true)`)
	batch.Queue(`
		WITH changes AS (
			SELECT * FROM json_to_recordset($2)
			AS (id bigint, class text, coach smallint, seat smallint, seat_index smallint, status text, resumes text)
		), remembered AS (
			INSERT INTO seatgrid.displacements (ticket_id, run_id, resumes) SELECT id, $1, resumes FROM changes WHERE resumes <> ''
			ON CONFLICT (ticket_id) DO UPDATE SET run_id = excluded.run_id, resumes = excluded.resumes
		), forgotten AS (
			DELETE FROM seatgrid.displacements WHERE ticket_id = ANY (ARRAY(SELECT id FROM changes WHERE resumes = ''))
		)
		UPDATE seatgrid.tickets t
		SET class = c.class, coach = nullif(c.coach, $3), seat = nullif(c.seat, $4), seat_index = c.seat_index, status = c.status
		FROM changes c WHERE t.id = c.id AND t.run_id = $1`, run, changes, plan.NoCoach, plan.NoSeat)
	batch.Queue(`SELECT set_config('seatgrid.reseating', 'off', true)`)
	return tx.SendBatch(ctx, &batch).Close()
}

// cancelOrders ends the held orders of some tickets. An order of several legs is decided by its head,
// which may be in another source, so that one ends when its payment is refused or its hold expires.
func cancelOrders(ctx context.Context, tx pgx.Tx, run rail.RunID, tickets []rail.TicketID) error {
	if len(tickets) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		SELECT seatgrid.move_order(id, 'cancelled', 'ticket_gone', NULL, (SELECT enabled FROM seatgrid.webhooks), '0')
		FROM seatgrid.orders WHERE run_id = $1 AND status = 'held' AND NOT is_part AND tickets && $2`, run, tickets)
	return err
}
