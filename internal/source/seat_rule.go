package source

import (
	"context"
	"errors"
	"fmt"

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
	// A user may have added exclusion constraints of their own, which are not ours to drop.
	var ours bool
	err := s.Pool.QueryRow(ctx, `
		SELECT NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1::text::regclass AND conname = $2
		                   AND pg_get_constraintdef(oid) NOT LIKE '%box(point(%seat_index * 256%')`,
		table, violation.ConstraintName).Scan(&ours)
	if err != nil || !ours {
		return false
	}
	// It is one statement, so the table is never unguarded. Sales queue behind its lock, so it waits only briefly.
	_, err = s.Pool.Exec(ctx, fmt.Sprintf(`
		SET LOCAL lock_timeout = '1s';
		ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s, ENABLE ALWAYS TRIGGER lock_run, ENABLE ALWAYS TRIGGER refuse_overlap`,
		table, pgx.Identifier{violation.ConstraintName}.Sanitize()))
	return err == nil
}
