package upstream

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/cdc/replication"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Slot is the state of the cluster's replication slot in a followed database.
type Slot struct {
	// Usable is false if the slot is missing, or Postgres has given up WAL that it needs.
	Usable bool
	// Confirmed is where the slot's stream would begin.
	Confirmed uint64
	// RetainedBytes is how much WAL the slot keeps on the server's disk.
	RetainedBytes uint64
}

// Slot returns the state of the slot.
func (c *Conn) Slot(ctx context.Context) (slot Slot, err error) {
	err = c.scanRow(ctx, `
		SELECT confirmed_flush_lsn IS NOT NULL AND wal_status IS DISTINCT FROM 'lost' AND to_jsonb(s) ->> 'invalidation_reason' IS NULL,
		       coalesce(confirmed_flush_lsn - '0/0', 0)::bigint, greatest(pg_current_wal_lsn() - restart_lsn, 0)::bigint
		FROM (SELECT) always LEFT JOIN pg_replication_slots s ON slot_name = $1 AND database = current_database()`,
		[]any{c.Database.Slot}, &slot.Usable, &slot.Confirmed, &slot.RetainedBytes)
	return slot, err
}

// whileSlotInUse repeats an attempt, because a slot stays in use for a moment after its reader is told to go.
func whileSlotInUse(ctx context.Context, attempt func() error) error {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	return pace.Retry(ctx, pace.Backoff{First: 10 * time.Millisecond, Longest: 200 * time.Millisecond}, func() error {
		err := attempt()
		if source.SQLState(err) != pgerrcode.ObjectInUse {
			return pace.Permanent(err)
		}
		return err
	})
}

// DropSlot removes the slot if there is one. Its reader must have been told to go.
func (c *Conn) DropSlot(ctx context.Context) error {
	return whileSlotInUse(ctx, func() error {
		return c.scanRow(ctx, `SELECT count(*) FROM (SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1 OFFSET 0) dropped`,
			[]any{c.Database.Slot}, nil)
	})
}

// CreateSlot makes the slot. Postgres first waits for the transactions that are open, without holding any of them up.
func (c *Conn) CreateSlot(ctx context.Context) error {
	conn, err := c.openReplication(ctx)
	if err != nil {
		return err
	}
	defer source.Hangup(conn.PG)
	create := func(ctx context.Context) error {
		_, err := pglogrepl.CreateReplicationSlot(ctx, conn.PG, c.Database.Slot, "pgoutput",
			pglogrepl.CreateReplicationSlotOptions{SnapshotAction: "NOEXPORT_SNAPSHOT"})
		return err
	}
	// The wait has no limit, so only another connection can tell it from a server that has gone silent.
	err = watched(ctx, create, func() error { return c.scanRow(ctx, `SELECT true`, nil, nil) })
	if err != nil {
		return fmt.Errorf("create the replication slot: %w", err)
	}
	return nil
}

// openReplication opens a replication connection to the same server.
func (c *Conn) openReplication(ctx context.Context) (*replication.Conn, error) {
	config, err := c.Database.config(map[string]string{
		"replication": "database", "lock_timeout": "0", "wal_sender_timeout": (2 * source.SenderSilence).String(),
	})
	if err != nil {
		return nil, err
	}
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		results, err := conn.Exec(ctx, serverSQL).ReadAll()
		if err == nil && Server(results[0].Rows[0][0]) != c.Server {
			return errOtherServer
		}
		return err
	}
	return replication.Open(ctx, func(ctx context.Context, tune func(*pgconn.Config)) (*pgconn.PgConn, error) {
		ctx, cancel := context.WithTimeout(ctx, 2*QueryTimeout)
		defer cancel()
		tune(&config.Config)
		return pgconn.ConnectConfig(ctx, &config.Config)
	})
}
