package node_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestOperatorsSeeIntoTheGrid(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Nodes: 3})
	ops, err := client.New(c.Nodes[0].URL, client.Options{Key: c.Keys[state.RoleOps], Pinned: true, Attempts: 1})
	require.NoError(t, err)
	trip, run := c.Run(0, 1)
	day := run.Date().String()

	t.Run("inspect shows a run's owners, copies and entry", func(t *testing.T) {
		c.Sell(testcluster.Sale{Run: run, From: 1, To: rail.Stop(len(trip.Calls))})
		hash := compute.Hash(run)
		testcluster.Await(t, func(t *assert.CollectT) {
			found, err := ops.Inspect(context.Background(), strings.ToLower(trip.Train), day)
			require.NoError(t, err)
			require.Equal(t, trip.ID, found.TripID)
			require.EqualValues(t, hash.Partition(), found.Partition)

			var owners []string
			for _, n := range c.Nodes {
				if !n.Grid.Owned().Has(hash.Partition()) {
					continue
				}
				owners = append(owners, string(n.Grid.Address()))
				var entry []byte
				n.Grid.Copies(0).View(func(copies *grid.Copies) {
					if held := &copies[hash.Partition()]; held.Present() {
						_, entry, _ = replica.Runs(held).Get(hash)
					}
				})
				require.NotEmpty(t, entry)
				require.Equal(t, hex.EncodeToString(entry), found.Entry)
			}
			require.ElementsMatch(t, owners, found.Owners)
			require.Len(t, found.Copies, grid.WarmCopies)
			for i, held := range found.Copies {
				require.Equal(t, found.Owners[i], held.Node)
				require.Equal(t, "following", held.State)
				positions, err := rail.ParseToken(string(held.Position), 1)
				require.NoError(t, err)
				require.Positive(t, positions[0].LSN)
			}
		})
	})

	t.Run("inspect names what is wrong with a question", func(t *testing.T) {
		_, err := ops.Inspect(t.Context(), "no such train", day)
		assert.ErrorContains(t, err, "does not run on "+day)
		_, err = ops.Inspect(t.Context(), trip.ID, "soon")
		assert.ErrorContains(t, err, "date: ")
		reply := testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/v1/inspect", c.Keys[state.RoleSales], nil)
		assert.Equal(t, http.StatusForbidden, reply.Status)
	})

	t.Run("status names a node of another protocol version", func(t *testing.T) {
		older := startOlderNode(t, c)
		testcluster.Await(t, func(t *assert.CollectT) {
			status, err := ops.Status(context.Background())
			require.NoError(t, err)
			require.False(t, status.Healthy)
			require.Contains(t, status.Verdict, "node "+older+" speaks protocol version 1")
		})
		c.RequireAnswers(t, c.RandomQueries(1, 10)...)
	})
}

// startOlderNode stands in for a node of the first release. It announces itself in Postgres, and
// opens the port for calls with that release's certificate. It returns its address.
func startOlderNode(t *testing.T, c *testcluster.Cluster) string {
	credentials, err := rpc.NewCredentials(c.Store.DeriveKey("node calls"), 1)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() { rpc.NewServer(nil).Serve(t.Context(), listener, credentials) })
	t.Cleanup(serving.Wait)

	const callPortOffset = 2
	address := fmt.Sprintf("127.0.0.1:%d", listener.Addr().(*net.TCPAddr).Port-callPortOffset)
	_, err = c.Store.First().Pool.Exec(t.Context(), `INSERT INTO seatgrid.nodes (cluster_address, http_address) VALUES ($1, '')`, address)
	require.NoError(t, err)
	return address
}
