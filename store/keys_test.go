package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/pgtest"
	"github.com/seatgrid/seatgrid/store"
)

func TestKeys(t *testing.T) {
	ctx, c := t.Context(), pgtest.Cluster(t, 1)
	old, err := c.AddKey(ctx, "north gate", store.RoleGate)
	require.NoError(t, err)
	_, err = c.AddKey(ctx, "north gate", store.RoleOps)
	assert.ErrorContains(t, err, "exists")
	_, err = c.AddKey(ctx, "boss", "admin")
	assert.ErrorContains(t, err, "gate, sales or ops")
	_, err = c.AddKey(ctx, " ", store.RoleOps)
	assert.ErrorContains(t, err, "name needs")
	assert.ErrorContains(t, c.RevokeKey(ctx, "south gate"), "no key named")

	require.NoError(t, c.RevokeKey(ctx, "north gate"))
	fresh, err := c.AddKey(ctx, "north gate", store.RoleSales)
	require.NoError(t, err)
	keys, err := c.Keys(ctx)
	require.NoError(t, err)
	require.Len(t, keys, 2)
	assert.Equal(t, store.HashKey(old), keys[0].Hash)
	assert.NotNil(t, keys[0].RevokedAt)
	assert.Equal(t, store.Key{Name: "north gate", Role: store.RoleSales, Hash: store.HashKey(fresh), CreatedAt: keys[1].CreatedAt}, keys[1])
}

func TestNodes(t *testing.T) {
	ctx, r := t.Context(), railway{pgtest.Cluster(t, 1), t}
	for _, name := range []string{"a", "b", "c"} {
		require.NoError(t, r.Announce(ctx, store.Node{Cluster: name, HTTP: "old"}))
	}
	r.exec(0, `UPDATE seatgrid.nodes SET seen_at = now() - interval '1 hour' WHERE cluster_address <> 'c'`)
	require.NoError(t, r.Announce(ctx, store.Node{Cluster: "a", HTTP: "new"}))
	require.NoError(t, r.Withdraw(ctx, "c"))
	nodes, err := r.Nodes(ctx, time.Minute)
	require.NoError(t, err)
	require.Len(t, nodes, 1)
	assert.Equal(t, []string{"a", "new"}, []string{nodes[0].Cluster, nodes[0].HTTP})

	var second errgroup.Group
	joined := make(chan string, 2)
	require.NoError(t, r.WithJoinLock(ctx, func() error {
		second.Go(func() error { return r.WithJoinLock(ctx, func() error { joined <- "second"; return nil }) })
		r.awaitWaiters(1)
		joined <- "first"
		return nil
	}))
	require.NoError(t, second.Wait())
	assert.Equal(t, []string{"first", "second"}, []string{<-joined, <-joined})
}
