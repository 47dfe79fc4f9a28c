package grid_test

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"strconv"
	"testing"

	"github.com/olric-data/olric"
	"github.com/olric-data/olric/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// plainOlric starts two members with the default engine and two copies, and returns the first one's
// client once both have a routing table.
func plainOlric(b testing.TB, configure func(*config.Config)) *olric.EmbeddedClient {
	var (
		seeds   []string
		clients []*olric.EmbeddedClient
	)
	for members := 1; members <= 2; members++ {
		at := netip.MustParseAddrPort(string(freeAddress(b)))
		c := config.New("local")
		c.BindAddr, c.BindPort, c.Peers = at.Addr().String(), int(at.Port()), seeds
		c.MemberlistConfig.BindAddr, c.MemberlistConfig.BindPort, c.MemberlistConfig.AdvertisePort = c.BindAddr, c.BindPort+1, c.BindPort+1
		c.PartitionCount, c.ReplicaCount, c.MaxJoinAttempts = grid.Partitions, grid.WarmCopies, 1
		c.Logger.SetOutput(io.Discard)
		configure(c)
		db, err := olric.New(c)
		require.NoError(b, err)
		go func() { assert.NoError(b, db.Start()) }()
		b.Cleanup(func() { assert.NoError(b, db.Shutdown(context.Background())) })
		testcluster.Await(b, func(t *assert.CollectT) {
			client := db.NewEmbeddedClient()
			_, err := client.NewDMap(grid.DMap)
			require.NoError(t, err)
			table, err := client.RoutingTable(context.Background())
			require.NoError(t, err)
			require.Len(t, table[0].ReplicaOwners, members-1)
			clients = append(clients, client)
		})
		seeds = append(seeds, fmt.Sprint(c.BindAddr, ":", c.BindPort+1))
	}
	return clients[0]
}

// BenchmarkDeliverBatch gets one batch of changes to both of two members: by a Put for each
// partition that it touches, or by one call that carries it whole.
func BenchmarkDeliverBatch(b *testing.B) {
	const changeBytes = 64
	dmap, err := plainOlric(b, func(*config.Config) {}).NewDMap(grid.DMap)
	require.NoError(b, err)
	var batch []byte
	listener := newGrid(b, secret())
	listener.Handle(echo, func(_ context.Context, size []byte) ([]byte, error) { return batch[:int(size[0])*changeBytes], nil })
	batch = make([]byte, grid.Partitions*changeBytes)
	follower := join(b, newGrid(b, secret()), join(b, listener))

	var keys []string
	for i, seen := 0, (grid.PartitionSet{}); len(keys) < grid.Partitions; i++ {
		if p := grid.HashKey([]byte(strconv.Itoa(i))).Partition(); !seen.Has(p) {
			seen.Add(p)
			keys = append(keys, strconv.Itoa(i))
		}
	}
	for _, touched := range []int{2, 32, grid.Partitions} {
		for _, parallel := range []int{1, 16} {
			b.Run(fmt.Sprintf("partitions=%d/put-%d-at-a-time", touched, parallel), func(b *testing.B) {
				for first := 0; b.Loop(); first += touched {
					var puts errgroup.Group
					puts.SetLimit(parallel)
					for i := range touched {
						puts.Go(func() error { return dmap.Put(b.Context(), keys[(first+i)%len(keys)], batch[:changeBytes]) })
					}
					require.NoError(b, puts.Wait())
				}
			})
		}
		b.Run(fmt.Sprintf("partitions=%d/one-call", touched), func(b *testing.B) {
			for b.Loop() {
				reply, err := follower.Call(b.Context(), listener.Address(), echo, []byte{byte(touched)})
				require.NoError(b, err)
				require.Len(b, reply, touched*changeBytes)
			}
		})
	}
}
