package source

import (
	"context"
	"fmt"
)

const walIsUnlimited = `SELECT current_setting('max_slot_wal_keep_size') = '-1'`

// unlimitedWAL explains the risk of a server that keeps any amount of WAL for a slot.
func unlimitedWAL(name string) *SetupError {
	return &SetupError{
		Problem: name + " has an unlimited max_slot_wal_keep_size, so while seatgrid is down its slot keeps WAL until the disk is full",
		Fix:     "run ALTER SYSTEM SET max_slot_wal_keep_size = '20GB', or what the disk can spare, and then SELECT pg_reload_conf()",
	}
}

// CheckWALLimit returns a SetupError if the source's slot may keep WAL without limit.
func (s *DB) CheckWALLimit(ctx context.Context) error {
	var unlimited bool
	if err := s.Pool.QueryRow(ctx, walIsUnlimited).Scan(&unlimited); err != nil {
		return s.Wrap(err)
	}
	if unlimited {
		return unlimitedWAL(s.Name)
	}
	return nil
}

// CheckNewWALLimits is like CheckWALLimit, for those databases that have never been migrated. It passes
// over the others, so that the setting never holds up an upgrade or a repair.
func CheckNewWALLimits(ctx context.Context, urls []string) error {
	databases, err := dialAll(ctx, urls)
	if err != nil {
		return err
	}
	defer closeAll(ctx, databases)
	for _, db := range databases {
		if db.down != nil {
			return db.down
		}
		var unlimited bool
		err := db.conn.QueryRow(ctx, walIsUnlimited+` AND NOT EXISTS (
			SELECT FROM pg_tables WHERE (schemaname, tablename) = ('seatgrid', 'source'))`).Scan(&unlimited)
		if err != nil {
			return fmt.Errorf("%s: %w", db.name, err)
		}
		if unlimited {
			return unlimitedWAL(db.name)
		}
	}
	return nil
}
