package node_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

func TestTheFirstSourceLosesAPlan(t *testing.T) {
	t.Parallel()
	for name, nodeRuns := range map[string]bool{"a running node stores it again": true, "a new node says what to run": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trips := []string{"G1 ABC 0", "G2 ABC 1"}
			first := pgtest.Server(t, pgtest.Options{})
			c := testcluster.Prepare(t, testcluster.Options{
				URLs: []string{first.URL("postgres"), pgtest.Databases(t, 1)[0]}, Timetable: testdb.Network(t, trips...),
			})
			standby, err := first.Backup(t.Context(), true)
			require.NoError(t, err)
			defer func() { _ = standby.Stop() }()

			// The second source sells a seat that only the new plan has.
			longer := testdb.NetworkUnder(t, testdb.PlanOf(t, 8), trips...)
			c.Import(longer)
			_, run := c.Run(1, 1)
			c.Sell(testcluster.Sale{Run: run, Seat: rail.Seat(17), From: 1, To: 2})
			if nodeRuns {
				c.AddNode()
				c.AwaitHealthy()
			}
			require.NoError(t, first.Replace(standby))
			testcluster.Await(t, func(t *assert.CollectT) {
				_, err := c.Store.First().Pool.Exec(context.Background(), `SELECT pg_promote()`)
				require.NoError(t, err)
			})

			if !nodeRuns {
				status := c.AddNode().Status(t.Context())
				assert.False(t, status.Healthy)
				assert.Contains(t, status.Verdict, "source 2 follows timetable version 2, which the first source has lost")
				assert.Contains(t, status.Verdict, "`seatgrid plan`")
				c.Import(longer)
			}
			testcluster.Await(t, func(t *assert.CollectT) {
				require.Equal(t, rail.Version(3), c.Nodes[0].Railway().Edition.Version)
				require.NoError(t, c.Nodes[0].API.Ready(context.Background()))
			})
			c.AwaitHealthy()
			_, other := c.Run(0, 1)
			c.RequireAnswers(t, c.Query(run, 1, 2), c.Query(other, 1, 2))
			c.RequireVerified(t)
		})
	}
}
