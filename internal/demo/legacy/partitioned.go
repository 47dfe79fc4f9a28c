package legacy

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

var phaseCodes = map[rail.Status]string{rail.Held: "R", rail.Paid: "I", rail.Entered: "U", rail.Refunded: "X", rail.Expired: "L"}

// partitionedTables has no table of orders: each ticket's row repeats its ride. So a ticket that
// moves to another day gets another primary key, and may move to another partition.
type partitionedTables struct{}

func (partitionedTables) schema() string {
	return "CREATE SCHEMA sales;\n" + Partitioned.file("schema.sql")
}

func (partitionedTables) shards() int { return 1 }

func (partitionedTables) canName(ride) bool { return true }

func (partitionedTables) key(t *ticket) string { return fmt.Sprintf("T-%08X", t.id) }

// ticketColumns holds rows of sales.ticket, column by column.
type ticketColumns struct {
	serial, service, product, phase []string
	holderKind, holder, holderName  []string
	day                             []time.Time
	booking                         []int64
	boardAt, leaveAt                []int16
	wagon, seat                     []*int
	voided                          []bool
}

const ticketRows = `
	SELECT serial, day, booking, service, board_at, leave_at, product, wagon, seat, phase,
	       kind, sales.conceal(holder), sales.conceal(name), CASE WHEN voided THEN now() END
	FROM unnest($1::text[], $2::date[], $3::bigint[], $4::text[], $5::smallint[], $6::smallint[], $7::text[],
	            $8::smallint[], $9::smallint[], $10::text[], $11::text[], $12::text[], $13::text[], $14::boolean[])
	     AS given (serial, day, booking, service, board_at, leave_at, product, wagon, seat, phase, kind, holder, name, voided)`

// arguments returns the arguments of ticketRows.
func (p partitionedTables) arguments(tickets ...*ticket) []any {
	var c ticketColumns
	for _, t := range tickets {
		o := t.order
		class, place, numbered := t.place()
		var wagon, seat *int
		if numbered {
			wagon, seat = &place.Coach, &place.Number
		}
		document, name := simulate.Passenger(t.passenger)
		c.serial = append(c.serial, p.key(t))
		c.day = append(c.day, o.Run.Date().UTC())
		c.booking = append(c.booking, o.id)
		c.service = append(c.service, o.trip.ID)
		c.boardAt = append(c.boardAt, int16(o.From)-1)
		c.leaveAt = append(c.leaveAt, int16(o.To)-1)
		c.product = append(c.product, class)
		c.wagon = append(c.wagon, wagon)
		c.seat = append(c.seat, seat)
		c.phase = append(c.phase, phaseCodes[t.status])
		c.holderKind = append(c.holderKind, document.Type)
		c.holder = append(c.holder, document.Number)
		c.holderName = append(c.holderName, name)
		c.voided = append(c.voided, t.hidden || o.closed)
	}
	return []any{
		c.serial, c.day, c.booking, c.service, c.boardAt, c.leaveAt, c.product,
		c.wagon, c.seat, c.phase, c.holderKind, c.holder, c.holderName, c.voided,
	}
}

func (p partitionedTables) insert(batch *pgx.Batch, orders []*order) {
	batch.Queue(`INSERT INTO sales.ticket `+ticketRows, p.arguments(ticketsOf(orders)...)...)
}

func (p partitionedTables) updateOrder(batch *pgx.Batch, o *order) {
	for _, t := range o.tickets {
		p.updateTicket(batch, t)
	}
}

func (p partitionedTables) updateTicket(batch *pgx.Batch, t *ticket) {
	batch.Queue(`
		UPDATE sales.ticket SET (serial, travel_day, booking, service, board_at, leave_at, product, wagon, seat_no, phase,
			holder_kind, holder, holder_name, voided_at) = (`+ticketRows+`)
		WHERE serial = ($1::text[])[1]`, p.arguments(t)...)
}

func (p partitionedTables) deleteTicket(batch *pgx.Batch, t *ticket) {
	batch.Queue(`DELETE FROM sales.ticket WHERE serial = $1`, p.key(t))
}

func (partitionedTables) claims(ctx context.Context, db *pgxpool.Pool, runs map[rail.RunID]*timetable.Trip) ([]Claim, error) {
	var ids []rail.RunID
	var services []string
	var days []time.Time
	for run, trip := range runs {
		ids = append(ids, run)
		services = append(services, trip.ID)
		days = append(days, run.Date().UTC())
	}
	var claims []Claim
	var c Claim
	rows, _ := db.Query(ctx, `
		SELECT run, board_at + 1, leave_at + 1, product, concat(wagon, ' ', seat_no)
		FROM unnest($1::bigint[], $2::text[], $3::date[]) AS asked (run, service, travel_day)
		JOIN sales.ticket USING (service, travel_day)
		WHERE voided_at IS NULL AND phase IN ('R', 'I', 'U')`, ids, services, days)
	_, err := pgx.ForEachRow(rows, []any{&c.Run, &c.From, &c.To, &c.class, &c.seat}, func() error {
		claims = append(claims, c)
		return nil
	})
	return claims, err
}
