// Package pgtest gives tests real Postgres databases.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Options adjusts a server of a test's own.
type Options = postgres.Options

var (
	started   atomic.Pointer[postgres.Server]
	databases atomic.Int64
	shared    = sync.OnceValues(func() (*postgres.Server, error) {
		server, err := postgres.Start(context.Background(), Options{})
		started.Store(server)
		return server, err
	})
)

// Main runs a package's tests, then stops the server they shared. Call it from TestMain.
func Main(m interface{ Run() int }) {
	code := m.Run()
	if server := started.Load(); server != nil {
		if err := server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// Server starts a server that the test may restart or misconfigure.
func Server(t testing.TB, options Options) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

// Databases returns the URLs of n empty databases on the shared server.
func Databases(t testing.TB, n int) []string {
	t.Helper()
	server, err := shared()
	require.NoError(t, err)
	urls := make([]string, n)
	for i := range urls {
		name := fmt.Sprintf("test_%d", databases.Add(1))
		urls[i], err = server.CreateDatabase(t.Context(), name)
		require.NoError(t, err)
		t.Cleanup(func() {
			// A slot stays in use for a moment after its reader is told to go.
			assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, drop(server, name)) },
				30*time.Second, 20*time.Millisecond)
		})
	}
	return urls
}

// drop removes a database, and with it its replication slots.
func drop(server *postgres.Server, name string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = $1`, name); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
	return err
}

// Cluster returns n migrated sources on the shared server.
func Cluster(t testing.TB, n int) *source.Cluster {
	t.Helper()
	return Open(t, Databases(t, n))
}

// Open migrates the databases and opens them until the test ends.
func Open(t testing.TB, urls []string) *source.Cluster {
	t.Helper()
	require.NoError(t, source.Migrate(t.Context(), urls))
	cluster, err := source.Open(t.Context(), urls)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// URLs returns a cluster's connection strings, by source.
func URLs(cluster *source.Cluster) []string {
	urls := make([]string, len(cluster.Sources))
	for i, source := range cluster.Sources {
		urls[i] = source.Pool.Config().ConnString()
	}
	return urls
}
