package faults_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

const ourWalsender = `SELECT active_pid FROM pg_replication_slots WHERE database = current_database() AND NOT temporary`

func (r *rig) now() time.Time { return value[time.Time](r.t, r, `SELECT clock_timestamp()`) }

// awaitAsOf waits until every node's plain answers have reached a time.
func (r *rig) awaitAsOf(at time.Time) {
	r.t.Helper()
	for _, n := range r.Nodes {
		testcluster.Await(r.t, func(t *assert.CollectT) {
			answer, err := workload.Ask(r.t.Context(), n.URL+r.Query(r.run, 1, 2).Path())
			require.NoError(t, err)
			require.True(t, answer.AsOf.After(at))
		})
	}
}

func TestWritesToOtherTablesMoveTheSlotOn(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	r.exec(`CREATE TABLE unpublished AS SELECT n FROM generate_series(1, 50000) n`)
	r.awaitAsOf(r.now())
	r.await(`SELECT confirmed_flush_lsn > $1::text::pg_lsn FROM pg_replication_slots WHERE database = current_database()`,
		value[string](t, r, `SELECT pg_current_wal_lsn()::text`))
	r.settles()
}

func TestAStalledGridKeepsItsConnection(t *testing.T) {
	t.Parallel()
	r := private(t, map[string]string{"wal_sender_timeout": "2s"}).start(1)
	walsender := value[int](t, r, ourWalsender)
	r.Nodes[0].Grid.Copies(0).Update(func(*grid.Copies) {
		stalled := r.now()
		r.Simulate(1, 200)
		// The listener queues nothing for a node: all that it has read goes on to the journal.
		r.await(`SELECT max(micros) > $1 FROM seatgrid.journal`, max(r.now().UnixMicro(), stalled.Add(3*time.Second).UnixMicro()))
	})
	r.settles()
	require.Equal(t, walsender, value[int](t, r, ourWalsender))
}

func TestLongTableLocksUnseatNobody(t *testing.T) {
	t.Parallel()
	r := private(t, map[string]string{"wal_sender_timeout": "2s"}).start(2)
	epoch, walsender, lock := r.epoch(), value[int](t, r, ourWalsender), r.connect()

	r.on(lock, `BEGIN; LOCK seatgrid.journal`)
	sold := r.sell()
	r.answers()
	r.on(lock, `LOCK seatgrid.tickets, seatgrid.runs, seatgrid.edition`)
	locked := r.now()
	r.await(`
		SELECT count(*) = 1 FROM pg_stat_activity
		WHERE application_name = 'seatgrid listener' AND wait_event_type = 'Lock' AND query_start > $1`, locked.Add(3*time.Second))
	r.awaitAsOf(r.now())
	for _, n := range r.Nodes {
		_, err := workload.Ask(t.Context(), n.URL+r.Query(r.run, 1, 2).Path()+"&consistent=true")
		require.NoError(t, err)
		require.NoError(t, n.API.Ready(t.Context()))
	}
	r.on(lock, `COMMIT`)
	r.settles()
	r.requireJournal(sold)
	require.Equal(t, epoch, r.epoch())
	require.Equal(t, walsender, value[int](t, r, ourWalsender))
}

func TestASynchronousStandbyThatIsDown(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, pgtest.Options{})
	r := prepare(t, testcluster.Options{URLs: append(pgtest.Databases(t, 1), server.URL("postgres"))}).start(1)
	r.exec(`ALTER SYSTEM SET synchronous_standby_names = 'absent'`)
	r.restart(server.Restart)
	window, hasty := r.connect(), r.connect()
	r.on(hasty, `SET synchronous_commit = local`)
	r.answers()

	t.Log("a commit is in the stream, and no other session sees it")
	arguments, committed := r.TicketArguments(r.nextSale()), make(chan error, 1)
	go func() {
		_, err := window.Exec(context.WithoutCancel(t.Context()), testcluster.InsertTicket, arguments...)
		committed <- err
	}()
	r.await(`SELECT wait_event IS NOT DISTINCT FROM 'SyncRep' FROM pg_stat_activity WHERE pid = $1`, window.PgConn().PID())
	transactions, err := r.journal()
	require.NoError(t, err)
	require.Len(t, transactions, 1)
	require.Zero(t, value[int](t, r, `SELECT count(*) FROM seatgrid.tickets`))

	t.Log("a new snapshot, whose stream begins after that commit, waits for it")
	r.on(hasty, `ALTER PUBLICATION seatgrid SET (publish_via_partition_root = true)`)
	r.await(`SELECT fault LIKE '%the snapshot waits for%' FROM seatgrid.listener`)
	// As an operator would, let go of each commit that holds a snapshot up. The allocator's do too.
	r.repeat(func() {
		_, err := r.source.Pool.Exec(context.WithoutCancel(t.Context()), `
			SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND pid IN (
				SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE backend_type = 'walsender')`)
		assert.NoError(t, err)
		time.Sleep(50 * time.Millisecond)
	})
	require.NoError(t, <-committed)
	r.sellOn(hasty)
	r.settles()
	require.Equal(t, 2, value[int](t, r, `SELECT count(*) FROM seatgrid.tickets`))
}
