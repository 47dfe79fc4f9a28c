package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestADisplacedNodeStartsAgainInTheOtherGrid(t *testing.T) {
	t.Parallel()
	c := testcluster.Prepare(t, testcluster.Options{Days: 1})
	sh := shell{t, []string{"SEATGRID_DB=" + c.URLs[0]}}
	serve := sh.start("serve", "--http", "127.0.0.1:0", "--cluster", freeAddress(t), "--now", testcluster.Midnight.Format(time.RFC3339))
	serve.await("msg=ready")

	const other state.GridID = "another"
	c.Exec(0, `UPDATE seatgrid.grid_claim SET grid_id = $1, renewed_at = now() + interval '1 hour'`, other)
	serve.await("starting again")
	testcluster.Await(t, func(collect *assert.CollectT) {
		nodes, err := state.RegistryOf(c.Store).GridNodes(t.Context(), other)
		require.NoError(collect, err)
		assert.Len(collect, nodes, 1)
	})
	stop(serve)
}

func TestAnImportFromTodayNeedsTwoClocksToAgree(t *testing.T) {
	t.Parallel()
	server := pgtest.ServerWithClock(t, pgtest.Options{})
	sh, feed := shell{t, []string{"SEATGRID_DB=" + server.URL("postgres")}}, t.TempDir()
	sh.ok("sample", feed)
	sh.ok("migrate")
	require.NoError(t, server.SetClockOffset(48*time.Hour))
	assert.Contains(t, sh.fails("import", feed, "--days", "1"), "are 48h0m0s apart")
	sh.ok("import", feed, "--days", "1", "--from", "2031-03-03")
}
