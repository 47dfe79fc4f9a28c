package source

import (
	"context"
	"errors"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// SuspendSeatRule unblocks tickets that overlap although the exclusion constraint seat_is_sold_once
// exists, as they can after a load with triggers disabled. Postgres then refuses any update that leaves
// such a ticket live, so neither passenger could pay or pass a gate.
//
// refusal is the error of a statement that took no new seat. If it is a violation of the constraint, then
// the overlap was there before. SuspendSeatRule then replaces the constraint with the two triggers in
// mend.sql, which refuse only new overlaps, and reports whether the statement is worth repeating. Mend
// restores the constraint once no tickets overlap.
func (s *DB) SuspendSeatRule(ctx context.Context, refusal error) (suspended bool) {
	violation, ok := errors.AsType[*pgconn.PgError](refusal)
	// The triggers raise the same code, but name no table.
	if !ok || violation.Code != pgerrcode.ExclusionViolation || violation.TableName == "" {
		return false
	}
	table := pgx.Identifier{violation.SchemaName, violation.TableName}.Sanitize()
	err := s.Pool.QueryRow(ctx, `SELECT seatgrid.suspend_seat_rule($1::text::regclass, $2)`, table, violation.ConstraintName).Scan(&suspended)
	return err == nil && suspended // on an error the caller reports the refusal, and its next try comes here again
}
