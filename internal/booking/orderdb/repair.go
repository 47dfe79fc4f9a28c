package orderdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/source"
)

// Failover is the reason of an order whose rows a failover or restore left at odds with each other.
// Unlike other reasons, a paid order can have it.
const Failover Reason = "failover"

// RepairOrder gives a head a status and the reason Failover, if it still has the status in head.
// A change that becomes paid ends its old ticket.
func (s Store) RepairOrder(ctx context.Context, head *Order, to Status, terms Terms) (repaired bool, err error) {
	err = s.db.QueryRowReplicated(ctx, `SELECT seatgrid.repair_order($1, $2, $3, $4)`, head.ID, head.Status, to, terms.Notify).Scan(&repaired)
	return repaired, s.db.Wrap(err)
}

const insertCancelledOrder = `seatgrid.insert_cancelled_order($1, $2, $3, $4, $5, $6, $7, $8)`

// RestoreHead writes a lost head anew, with a status and the reason Failover, unless it exists.
func (s Store) RestoreHead(ctx context.Context, head *Order, terms Terms) (restored bool, err error) {
	err = s.db.QueryRowReplicated(ctx, `SELECT CASE WHEN `+insertCancelledOrder+` THEN seatgrid.repair_order($1, 'cancelled', $9, $10) ELSE false END`,
		head.ID, 0, head.Fingerprint, false, &head.Request, []byte(head.Documents), head.Passengers, head.CreatedAt, head.Status, terms.Notify).
		Scan(&restored)
	return restored, s.db.Wrap(err)
}

// InsertCancelledPart writes a part that will never get seats, unless it exists.
func (s Store) InsertCancelledPart(ctx context.Context, part *Entry, createdAt time.Time) error {
	_, err := s.db.ExecReplicated(ctx, `SELECT `+insertCancelledOrder,
		part.ID, part.Legs[0].Run, part.Fingerprint, true, &part.Request, []byte(part.Documents), part.Passengers, createdAt)
	return s.db.Wrap(err)
}

// OverdueParts returns the parts that are still held though they are older than age.
func (s Store) OverdueParts(ctx context.Context, age time.Duration) ([]ID, error) {
	return s.orderIDs(ctx, `SELECT id FROM seatgrid.orders WHERE is_part AND status = 'held' AND created_at < now() - $1::interval`, age)
}

// LossCheck says how far a source's orders are known to agree with those of the other sources.
type LossCheck struct {
	Server source.ServerStart
	// Due says that the server is not the one that was last checked, so it may have lost commits.
	Due bool
	// CheckedAt is a time up to which the source has lost nothing.
	CheckedAt time.Time
}

// LossCheck reads the source's record of its last check, and compares it with the present server.
func (s Store) LossCheck(ctx context.Context) (check LossCheck, err error) {
	err = s.db.Pool.QueryRow(ctx, `SELECT seatgrid.server_start(), server_start <> seatgrid.server_start(), checked_at FROM seatgrid.order_check`).
		Scan(&check.Server, &check.Due, &check.CheckedAt)
	return check, s.db.Wrap(err)
}

// MarkChecked records that the source's orders agree with the others', if it is still on that server.
func (s Store) MarkChecked(ctx context.Context, server source.ServerStart) error {
	_, err := s.db.Pool.Exec(ctx, `
		UPDATE seatgrid.order_check SET server_start = $1, checked_at = now() WHERE seatgrid.server_start() = $1 RETURNING seatgrid.commit_locally()`, server)
	return s.db.Wrap(err)
}

// LinkedOrder is a head or a part.
type LinkedOrder struct {
	ID     ID
	Number Number
	Request
}

// NumberAt returns a number below that of every order appended after a time.
func NumberAt(t time.Time) Number { return Number(t.UnixMicro()) }

// LinkedOrders returns, in order, up to limit of the heads and parts that follow a number.
func (s Store) LinkedOrders(ctx context.Context, after Number, limit int) ([]LinkedOrder, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT id, number, request FROM seatgrid.orders WHERE number > $1 AND (is_part OR run_id = 0) ORDER BY number LIMIT $2`, after, limit)
	orders, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (order LinkedOrder, err error) {
		err = row.Scan(&order.ID, &order.Number, &order.Request)
		return order, err
	})
	return orders, s.db.Wrap(err)
}
