package setup

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// stayGone is how long a slot must stay away. A follower makes it again until it sees the new mapping,
	// which takes it up to a second.
	stayGone     = 2 * time.Second
	dropInterval = 100 * time.Millisecond
	dropTimeout  = 30 * time.Second
)

func withConn(ctx context.Context, database mapping.Database, do func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, dropTimeout)
	defer cancel()
	config, err := database.Config()
	if err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer source.Hangup(conn.PgConn())
	return do(ctx, conn)
}

// sharesSlot reports whether two URLs lead to one database under one name, as after a change of role.
func sharesSlot(ctx context.Context, a, b mapping.Database) bool {
	if a.Name != b.Name {
		return false
	}
	var identities [2]mapping.Identity
	for i, database := range []mapping.Database{a, b} {
		err := withConn(ctx, database, func(ctx context.Context, conn *pgx.Conn) (err error) {
			identities[i], err = mapping.Identify(ctx, conn)
			return err
		})
		if err != nil {
			return false
		}
	}
	return identities[0] == identities[1]
}

// dropSlot removes a slot, and ends the stream that reads it.
func dropSlot(ctx context.Context, database mapping.Database, slot string) error {
	return withConn(ctx, database, func(ctx context.Context, conn *pgx.Conn) error {
		for lastSeen := time.Now(); time.Since(lastSeen) < stayGone; time.Sleep(dropInterval) {
			tag, err := conn.Exec(ctx, `
				SELECT pg_terminate_backend(active_pid, 5000), pg_drop_replication_slot(slot_name)
				FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()`, slot)
			// The follower may take the slot, or drop it, between the two calls.
			raced := source.SQLState(err) == pgerrcode.ObjectInUse || source.SQLState(err) == pgerrcode.UndefinedObject
			if errors.Is(err, context.DeadlineExceeded) {
				return errors.New("the database does not answer, or a node keeps making the slot again")
			}
			if err != nil && !raced {
				return err
			}
			if raced || tag.RowsAffected() > 0 {
				lastSeen = time.Now()
			}
		}
		return nil
	})
}
