package state_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

func TestKeys(t *testing.T) {
	ctx, c := t.Context(), pgtest.Cluster(t, 1)
	old, err := state.RegistryOf(c).AddKey(ctx, "north gate", state.RoleGate)
	require.NoError(t, err)
	_, err = state.RegistryOf(c).AddKey(ctx, "north gate", state.RoleOps)
	assert.ErrorContains(t, err, "exists")
	_, err = state.RegistryOf(c).AddKey(ctx, "boss", "admin")
	assert.ErrorContains(t, err, "monitor, gate, sales, control or ops")
	_, err = state.RegistryOf(c).AddKey(ctx, " ", state.RoleOps)
	assert.ErrorContains(t, err, "name needs")
	assert.ErrorContains(t, state.RegistryOf(c).RevokeKey(ctx, "south gate"), "no key named")

	require.NoError(t, state.RegistryOf(c).RevokeKey(ctx, "north gate"))
	fresh, err := state.RegistryOf(c).AddKey(ctx, "north gate", state.RoleSales)
	require.NoError(t, err)
	keys, err := state.RegistryOf(c).Keys(ctx)
	require.NoError(t, err)
	require.Len(t, keys, 2)
	assert.Equal(t, state.HashKey(old), keys[0].Hash)
	assert.NotNil(t, keys[0].RevokedAt)
	assert.Equal(t, state.Key{Name: "north gate", Role: state.RoleSales, Hash: state.HashKey(fresh), CreatedAt: keys[1].CreatedAt}, keys[1])
}

func TestNodes(t *testing.T) {
	ctx, r := t.Context(), testdb.On(t, pgtest.Cluster(t, 1))
	for _, name := range []string{"a", "b", "c"} {
		require.NoError(t, state.RegistryOf(r.Cluster).Announce(ctx, state.Node{Cluster: name, HTTP: "old"}))
	}
	r.Exec(0, `UPDATE seatgrid.nodes SET seen_at = now() - interval '1 hour' WHERE cluster_address <> 'c'`)
	require.NoError(t, state.RegistryOf(r.Cluster).Announce(ctx, state.Node{Cluster: "a", HTTP: "new"}))
	require.NoError(t, state.RegistryOf(r.Cluster).Withdraw(ctx, "c"))
	nodes, err := state.RegistryOf(r.Cluster).Nodes(ctx, time.Minute)
	require.NoError(t, err)
	require.Len(t, nodes, 1)
	assert.Equal(t, []string{"a", "new"}, []string{nodes[0].Cluster, nodes[0].HTTP})

	var second errgroup.Group
	joined := make(chan string, 2)
	require.NoError(t, state.RegistryOf(r.Cluster).WithJoinLock(ctx, func() error {
		second.Go(func() error {
			return state.RegistryOf(r.Cluster).WithJoinLock(ctx, func() error { joined <- "second"; return nil })
		})
		r.AwaitWaiters(1)
		joined <- "first"
		return nil
	}))
	require.NoError(t, second.Wait())
	assert.Equal(t, []string{"first", "second"}, []string{<-joined, <-joined})
}
