package node_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// restoredDump copies a database of the server into a new one, with pg_dump and pg_restore.
func restoredDump(t *testing.T, server *postgres.Server, from, name string) string {
	t.Helper()
	url, err := server.CreateDatabase(t.Context(), name)
	require.NoError(t, err)
	file := filepath.Join(filepath.Dir(server.DataDir()), name+".dump")
	output, err := server.Command(t.Context(), "pg_dump", "--format=custom", "--file", file, from).CombinedOutput()
	require.NoError(t, err, "%s", output)
	output, err = server.Command(t.Context(), "pg_restore", "--dbname", url, file).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return url
}

func TestANodeOnACopyNeverJoinsTheOriginal(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, pgtest.Options{})
	second, err := server.CreateDatabase(t.Context(), "second")
	require.NoError(t, err)
	c := testcluster.Prepare(t, testcluster.Options{URLs: []string{server.URL("postgres"), second}, Days: 1})
	original := mustStartNode(t, c, func(config *node.Config) {
		config.Selling.WebhookURL, config.Selling.WebhookSecret = "http://127.0.0.1:1/never-called", "the secret of the original"
	})
	c.AwaitHealthy()
	_, run := c.Run(0, 0)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})

	backup, err := server.Backup(t.Context(), false)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backup.Stop()) })
	require.NoError(t, backup.Resume())
	dumps := []string{restoredDump(t, server, c.URLs[0], "first_copy"), restoredDump(t, server, c.URLs[1], "second_copy")}

	for _, mixture := range [][]string{{c.URLs[0], dumps[1]}, {dumps[0], c.URLs[1]}} {
		_, err := node.Start(t.Context(), mixture, c.Config())
		require.ErrorContains(t, err, "one of the two is a copy")
	}
	for name, urls := range map[string][]string{"dump": dumps, "backup": {backup.URL("postgres"), backup.URL("second")}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, err := node.Start(t.Context(), urls, c.Config())
			require.NoError(t, err)
			defer n.Close()
			awaitVerdict(t, n, "healthy: every partition has 1 of 2 copies")
			status := n.Status(t.Context())
			assert.Len(t, status.Nodes, 1)
			assert.Empty(t, status.Disagreements, "the copy uses the original's webhook")
			assert.Equal(t, c.Store.DocumentKey(), n.Cluster.DocumentKey())

			c.AwaitHealthy()
			assert.Len(t, original.Status(t.Context()).Nodes, 1)
		})
	}
}

func TestANodeStartedAfterAFailoverJoinsTheRunningOnes(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, pgtest.Options{})
	c := testcluster.Start(t, testcluster.Options{URLs: []string{server.URL("postgres")}, Days: 1})
	standby, err := server.Backup(t.Context(), true)
	require.NoError(t, err)
	defer func() { _ = standby.Stop() }()
	require.NoError(t, server.Replace(standby))
	c.Store.First().Pool.Reset()
	c.Exec(0, `SELECT pg_promote()`)
	c.AddNode()
	c.AwaitHealthy()

	// Had the others been away for too long, the new node would have founded a grid, and they would give way.
	c.Exec(0, `UPDATE seatgrid.grid_claim SET grid_id = 'another', renewed_at = now() + interval '1 hour'`)
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	select {
	case <-c.Nodes[0].Displaced():
	case <-ctx.Done():
		require.Fail(t, "the node did not notice the other grid")
	}
	assert.ErrorIs(t, state.RegistryOf(c.Store).RenewClaim(t.Context(), 0, "a third"), state.ErrOtherGrid)
}
