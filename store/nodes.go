package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

const joinWait = 10 * time.Second

// Node is where a running node can be reached.
type Node struct {
	Cluster string // the address for other nodes
	HTTP    string
}

// Announce records that a node is alive now. It also forgets nodes that died long ago.
func (c *Cluster) Announce(ctx context.Context, node Node) error {
	_, err := c.First().Pool.Exec(ctx, `
		WITH dead AS (DELETE FROM seatgrid.nodes WHERE seen_at < now() - interval '7 days' AND cluster_address <> $1)
		INSERT INTO seatgrid.nodes (cluster_address, http_address) VALUES ($1, $2)
		ON CONFLICT (cluster_address) DO UPDATE SET http_address = $2, seen_at = now()`, node.Cluster, node.HTTP)
	return c.First().wrap(err)
}

// Withdraw forgets a node that is leaving.
func (c *Cluster) Withdraw(ctx context.Context, clusterAddr string) error {
	_, err := c.First().Pool.Exec(ctx, `DELETE FROM seatgrid.nodes WHERE cluster_address = $1`, clusterAddr)
	return c.First().wrap(err)
}

// Nodes returns, in order of address, the nodes that announced themselves lately by the database's clock.
func (c *Cluster) Nodes(ctx context.Context, within time.Duration) ([]Node, error) {
	rows, _ := c.First().Pool.Query(ctx, `
		SELECT cluster_address, http_address FROM seatgrid.nodes WHERE seen_at >= now() - $1::interval ORDER BY 1`, within)
	nodes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Node])
	return nodes, c.First().wrap(err)
}

// WithJoinLock runs join while no other node joins, so that two do not each found a cluster.
// It does not wait long for a holder, which may be frozen.
func (c *Cluster) WithJoinLock(ctx context.Context, join func() error) error {
	err := c.withLock(ctx, joinLock, joinWait, join)
	if errors.Is(err, errLockBusy) {
		return join()
	}
	return err
}
