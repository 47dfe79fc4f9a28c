package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Failover is the reason of an order whose rows a failover or restore left at odds with each other.
// Unlike other reasons, a paid order can have it.
const Failover Reason = "failover"

// RepairOrder gives a head a status and the reason Failover, if it still has the status in head.
// A change that becomes paid ends its old ticket.
func (s *Source) RepairOrder(ctx context.Context, head *Order, to OrderStatus, terms Terms) (repaired bool, err error) {
	err = s.queryRowReplicated(ctx, `SELECT seatgrid.repair_order($1, $2, $3, $4)`, head.ID, head.Status, to, terms.Notify).Scan(&repaired)
	return repaired, s.wrap(err)
}

const insertCancelledOrder = `seatgrid.insert_cancelled_order($1, $2, $3, $4, $5, $6, $7, $8)`

// RestoreHead writes a lost head anew, with a status and the reason Failover, unless it exists.
func (s *Source) RestoreHead(ctx context.Context, head *Order, terms Terms) (restored bool, err error) {
	err = s.queryRowReplicated(ctx, `SELECT CASE WHEN `+insertCancelledOrder+` THEN seatgrid.repair_order($1, 'cancelled', $9, $10) ELSE false END`,
		head.ID, 0, head.Fingerprint, false, &head.Request, []byte(head.Documents), head.Passengers, head.CreatedAt, head.Status, terms.Notify).
		Scan(&restored)
	return restored, s.wrap(err)
}

// InsertCancelledPart writes a part that will never get seats, unless it exists.
func (s *Source) InsertCancelledPart(ctx context.Context, part *Entry, createdAt time.Time) error {
	_, err := s.execReplicated(ctx, `SELECT `+insertCancelledOrder,
		part.ID, part.Legs[0].Run, part.Fingerprint, true, &part.Request, []byte(part.Documents), part.Passengers, createdAt)
	return s.wrap(err)
}

// OverdueParts returns the parts that are still held though they are older than age.
func (s *Source) OverdueParts(ctx context.Context, age time.Duration) ([]OrderID, error) {
	return s.orderIDs(ctx, `SELECT id FROM seatgrid.orders WHERE is_part AND status = 'held' AND created_at < now() - $1::interval`, age)
}

// OrderCheck says how far a source's orders are known to agree with those of the other sources.
type OrderCheck struct {
	Server ServerStart
	// Due says that the server is not the one that was last checked, so it may have lost commits.
	Due bool
	// CheckedAt is a time up to which the source has lost nothing.
	CheckedAt time.Time
}

// OrderCheck reads the source's record.
func (s *Source) OrderCheck(ctx context.Context) (check OrderCheck, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT `+serverStart+`, server_start <> `+serverStart+`, checked_at FROM seatgrid.order_check`).
		Scan(&check.Server, &check.Due, &check.CheckedAt)
	return check, s.wrap(err)
}

// MarkOrdersChecked records that the source's orders agree with the others', if it is still on that server.
func (s *Source) MarkOrdersChecked(ctx context.Context, server ServerStart) error {
	_, err := s.Pool.Exec(ctx, `
		UPDATE seatgrid.order_check SET server_start = $1, checked_at = now() WHERE `+serverStart+` = $1 RETURNING `+commitLocally, server)
	return s.wrap(err)
}

// LinkedOrder is a head or a part.
type LinkedOrder struct {
	ID     OrderID
	Number OrderNumber
	Request
}

// NumberAt returns a number below that of every order appended after a time.
func NumberAt(t time.Time) OrderNumber { return OrderNumber(t.UnixMicro()) }

// LinkedOrders returns, in order, up to most of the heads and parts that follow a number.
func (s *Source) LinkedOrders(ctx context.Context, after OrderNumber, most int) ([]LinkedOrder, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT id, number, request FROM seatgrid.orders WHERE number > $1 AND (is_part OR run_id = 0) ORDER BY number LIMIT $2`, after, most)
	orders, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (order LinkedOrder, err error) {
		err = row.Scan(&order.ID, &order.Number, &order.Request)
		return order, err
	})
	return orders, s.wrap(err)
}
