package state

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/source"
)

// joinLock is held while a node joins. The wait outlasts a holder that is waiting for signs of life.
var joinLock = source.Lock{Key: 0x73656174_00000003, Wait: 3 * SignOfLife, MaxHold: 10 * time.Minute}

// Node is what a running node says about itself.
type Node struct {
	Cluster string // the address for other nodes
	HTTP    string
	Grid    GridID
	// RailwayTime is the node's railway clock at SeenAt.
	RailwayTime time.Time
	// RehearsalStart is its --now, to the microsecond, or zero.
	RehearsalStart time.Time
	// Settings are what its flags say, which the cluster may not be using.
	Settings Settings
	// HasPeers is set if it is in touch with another node.
	HasPeers bool

	// SeenAt is when it last announced itself, and Age how long ago that is, by the database's clock.
	// Age is negative if that clock has been set back since.
	SeenAt time.Time
	Age    time.Duration
}

// Announce records that a node is alive now. It also forgets nodes that died long ago. It waits for no
// standby, so that nodes still find each other while one is down.
func (r Registry) Announce(ctx context.Context, node Node) error {
	_, err := r.first.Pool.Exec(ctx, `
		WITH dead AS (DELETE FROM seatgrid.nodes WHERE seen_at < now() - interval '7 days' AND cluster_address <> $1)
		INSERT INTO seatgrid.nodes (cluster_address, http_address, grid_id, railway_time, rehearsal_start, sealed_settings, has_peers)
		SELECT $1, $2, $3, $4, $5, $6, $7 FROM set_config('synchronous_commit', 'off', true)
		ON CONFLICT (cluster_address) DO UPDATE
		SET http_address = $2, grid_id = $3, railway_time = $4, rehearsal_start = $5, sealed_settings = $6, has_peers = $7, seen_at = now()`,
		node.Cluster, node.HTTP, node.Grid, node.RailwayTime, node.RehearsalStart, r.seal(node.Grid, node.Settings), node.HasPeers)
	return r.first.Wrap(err)
}

// Withdraw forgets a node that is leaving.
func (r Registry) Withdraw(ctx context.Context, clusterAddr string) error {
	_, err := r.first.Pool.Exec(ctx, `DELETE FROM seatgrid.nodes WHERE cluster_address = $1`, clusterAddr)
	return r.first.Wrap(err)
}

// Retire forgets a node that was lost. It refuses one that still announces itself.
func (r Registry) Retire(ctx context.Context, clusterAddr string) error {
	nodes, err := r.nodesWhere(ctx, `cluster_address = $1`, clusterAddr)
	switch {
	case err != nil:
		return err
	case len(nodes) == 0:
		return fmt.Errorf("no node has the address %q; give one from the NODE column of `seatgrid status`", clusterAddr)
	case nodes[0].Age.Abs() < SignOfLife:
		return fmt.Errorf("node %s is running, or was less than %s ago; stop it with SIGTERM, and it retires by itself", clusterAddr, SignOfLife)
	}
	return r.Withdraw(ctx, clusterAddr)
}

// Nodes returns, in order of address, the nodes that announced themselves lately by the database's clock.
// It leaves out announcements from far in the future. They were made before the clock was set back, and a
// live node soon makes another.
func (r Registry) Nodes(ctx context.Context, within time.Duration) ([]Node, error) {
	return r.nodesWhere(ctx, `seen_at BETWEEN now() - $1::interval AND now() + $1::interval`, within)
}

// GridNodes returns, in order of address, the nodes of a grid that have not withdrawn, however long silent.
func (r Registry) GridNodes(ctx context.Context, grid GridID) ([]Node, error) {
	return r.nodesWhere(ctx, `grid_id = $1`, grid)
}

func (r Registry) nodesWhere(ctx context.Context, condition string, args ...any) ([]Node, error) {
	rows, _ := r.first.Pool.Query(ctx, `
		SELECT cluster_address, http_address, grid_id, railway_time, rehearsal_start, sealed_settings, has_peers, seen_at, now()
		FROM seatgrid.nodes WHERE `+condition+` ORDER BY 1`, args...)
	nodes, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (node Node, err error) {
		var (
			sealed []byte
			now    time.Time
		)
		err = row.Scan(&node.Cluster, &node.HTTP, &node.Grid, &node.RailwayTime, &node.RehearsalStart, &sealed, &node.HasPeers, &node.SeenAt, &now)
		node.Age = now.Sub(node.SeenAt)
		if err == nil && node.Grid != "" { // a row from before grids had ids has no settings
			node.Settings, err = r.unseal(node.Grid, sealed)
		}
		return node, err
	})
	return nodes, r.first.Wrap(err)
}

// WithJoinLock runs join while no other node joins, so that two do not each start a grid.
// If the holder takes too long it may be frozen, so join then runs without the lock.
func (r Registry) WithJoinLock(ctx context.Context, join func() error) error {
	err := r.first.WithLock(ctx, joinLock, join)
	if errors.Is(err, source.ErrLockBusy) {
		return join()
	}
	return err
}
