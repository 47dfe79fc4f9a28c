package node_test

import (
	"context"
	"testing"

	"github.com/olric-data/olric"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestOneNodeThreeNodesAndSQLAgree(t *testing.T) {
	t.Parallel()
	one := testcluster.Start(t, testcluster.Options{Days: 1})
	three := testcluster.Start(t, testcluster.Options{Days: 1, Nodes: 3})
	for seed := range uint64(3) {
		queries := one.RandomQueries(seed, 40)
		for _, c := range []*testcluster.Cluster{one, three} {
			c.Simulate(seed+1, 1000)
			c.RequireAnswers(t, queries...)
		}
		for i, q := range queries {
			a, err := workload.Ask(t.Context(), one.Nodes[0].URL+q.Path())
			require.NoError(t, err)
			b, err := workload.Ask(t.Context(), three.Nodes[i%3].URL+q.Path())
			require.NoError(t, err)
			require.Equal(t, a.Trains, b.Trains)
		}
	}
	one.RequireVerified(t)
	three.RequireVerified(t)
}

func TestNodesShareTheRuns(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Nodes: 4})
	var runs []rail.RunID
	for run := range c.Timetable.Runs(c.First, c.First+2) {
		runs = append(runs, run)
	}

	t.Run("each holds only its share", func(t *testing.T) {
		testcluster.Await(t, func(t *assert.CollectT) {
			total := 0
			for _, n := range c.Nodes {
				owned, share, held := n.Grid.Owned(), 0, 0
				require.Equal(t, owned, n.Grid.Holdings().Present[0])
				for _, run := range runs {
					if owned.Has(compute.Hash(run).Partition()) {
						share++
					}
				}
				n.Grid.Copies(0).View(func(copies *grid.Copies) {
					for p := range copies.Warm().All() {
						held += replica.Runs(&copies[p]).Len()
					}
				})
				require.Equal(t, share, held)
				require.Less(t, held, len(runs)*2/3)
				total += held
			}
			require.Equal(t, grid.WarmCopies*len(runs), total)
		})
	})

	t.Run("a query makes at most one call to each", func(t *testing.T) {
		served := func() (counts []uint64) {
			for _, n := range c.Nodes {
				_, calls := n.Grid.Calls()
				counts = append(counts, calls)
			}
			return counts
		}
		// A node that a busy machine holds up is hedged around, so each query may try again.
		remote := uint64(0)
		for _, q := range c.RandomQueries(1, 30) {
			testcluster.Await(t, func(collect *assert.CollectT) {
				before := served()
				_, err := workload.Ask(t.Context(), c.Nodes[0].URL+q.Path())
				require.NoError(collect, err)
				after := served()
				require.Equal(collect, before[0], after[0], "local partitions cost no call")
				for i := range after {
					require.LessOrEqual(collect, after[i]-before[i], uint64(1))
					remote += after[i] - before[i]
				}
			})
		}
		require.Positive(t, remote)
	})

	t.Run("Olric's own Get finds a run from any node", func(t *testing.T) {
		trip, run := c.Run(0, 1)
		get := func(t require.TestingT, node int, run rail.RunID) []byte {
			value, err := c.Nodes[node].Grid.Get(context.Background(), compute.Key(run))
			require.NoError(t, err)
			return value
		}
		var unsold []byte
		testcluster.Await(t, func(t *assert.CollectT) {
			for i, run := range runs {
				require.NotEmpty(t, get(t, i%len(c.Nodes), run))
			}
			unsold = get(t, 0, run)
		})
		c.Sell(testcluster.Sale{Run: run, From: 1, To: rail.Stop(len(trip.Calls))})
		testcluster.Await(t, func(t *assert.CollectT) { require.NotEqual(t, unsold, get(t, 0, run)) })
		_, err := c.Nodes[0].Grid.Get(t.Context(), compute.Key(run+100))
		require.ErrorIs(t, err, olric.ErrKeyNotFound)
	})
}
