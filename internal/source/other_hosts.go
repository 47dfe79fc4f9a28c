package source

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ForgottenSlot is the source's slot on a server that is no longer its primary. Nothing reads it, so it keeps WAL there.
type ForgottenSlot struct {
	Host, Name string
	// Cause says why it was not dropped.
	Cause error
}

// DropForgottenSlots visits every host of a URL that names several, and drops the slot that a former primary
// still has. It returns the slots that remain. A host that does not answer is passed over, since a stopped
// server writes no WAL.
func (c *Cluster) DropForgottenSlots(ctx context.Context, db *DB) (remaining []ForgottenSlot, err error) {
	hosts := db.hostConfigs()
	if len(hosts) == 1 {
		return nil, nil
	}
	var primary string
	if err := db.Pool.QueryRow(ctx, `SELECT seatgrid.instance()`).Scan(&primary); err != nil {
		return nil, db.Wrap(err)
	}
	for _, config := range hosts {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			continue
		}
		if db.checkIdentity(ctx, conn, c.id) == nil {
			if slot := dropForgottenSlot(ctx, conn, primary); slot.Name != "" {
				slot.Host = net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
				remaining = append(remaining, slot)
			}
		}
		Hangup(conn.PgConn())
	}
	return remaining, nil
}

// dropForgottenSlot returns the zero value if it finds no such slot, or has dropped it. It drops a slot only on
// a standby: the listener takes a new snapshot after a promotion, so that slot can never be of use.
func dropForgottenSlot(ctx context.Context, conn *pgx.Conn, primary string) (slot ForgottenSlot) {
	var standby bool
	err := conn.QueryRow(ctx, `
		SELECT slot_name, pg_is_in_recovery() FROM pg_replication_slots
		WHERE slot_name = `+slotName+` AND NOT active AND seatgrid.instance() <> $1`, primary).Scan(&slot.Name, &standby)
	if err != nil {
		return ForgottenSlot{}
	}
	if !standby {
		slot.Cause = errors.New("that server is not a standby, so it may still be in use")
		return slot
	}
	if _, err := conn.Exec(ctx, `SELECT pg_drop_replication_slot($1)`, slot.Name); err != nil {
		slot.Cause = fmt.Errorf("dropping it failed: %w", err)
		return slot
	}
	return ForgottenSlot{}
}

// hostConfigs returns a configuration for each host of the source's URL, which accepts a standby too.
func (s *DB) hostConfigs() (configs []*pgx.ConnConfig) {
	all := s.session("seatgrid slot check", nil)
	// A host is listed twice if it may be tried both with and without TLS.
	first := &pgconn.FallbackConfig{Host: all.Host, Port: all.Port, TLSConfig: all.TLSConfig}
	for _, attempt := range append([]*pgconn.FallbackConfig{first}, all.Fallbacks...) {
		i := slices.IndexFunc(configs, func(c *pgx.ConnConfig) bool { return c.Host == attempt.Host && c.Port == attempt.Port })
		if i >= 0 {
			configs[i].Fallbacks = append(configs[i].Fallbacks, attempt)
			continue
		}
		config := all.Copy()
		config.Host, config.Port, config.TLSConfig = attempt.Host, attempt.Port, attempt.TLSConfig
		config.Fallbacks, config.ValidateConnect = nil, nil
		configs = append(configs, config)
	}
	return configs
}
