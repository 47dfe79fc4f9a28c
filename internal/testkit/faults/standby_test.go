package faults_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// demandStandbys reloads synchronous_standby_names, and returns once the server's commits obey it.
func (r *rig) demandStandbys(names string) {
	r.t.Helper()
	r.exec(fmt.Sprintf(`ALTER SYSTEM SET synchronous_standby_names = '%s'`, names))
	r.exec(`SELECT pg_reload_conf()`)
	r.await(`SELECT current_setting('synchronous_standby_names') = $1`, names)
	r.exec(`CHECKPOINT`) // the checkpointer is what tells commits to wait
}

// sellAndWait starts a sale, and requires it still to wait for a standby when the listener has
// journalled it and has answered Postgres well after that. The channel gives the sale's outcome.
func (r *rig) sellAndWait() <-chan error {
	r.t.Helper()
	window, arguments, committed := r.connect(), r.TicketArguments(r.nextSale()), make(chan error, 1)
	pid := window.PgConn().PID()
	go func() {
		_, err := window.Exec(context.WithoutCancel(r.t.Context()), testcluster.InsertTicket, arguments...)
		committed <- err
	}()
	const waits = `SELECT wait_event IS NOT DISTINCT FROM 'SyncRep' FROM pg_stat_activity WHERE pid = $1`
	r.await(waits, pid)
	_, err := r.journal()
	require.NoError(r.t, err)
	r.await(`SELECT reply_time > $1::timestamptz + '1s' FROM pg_stat_replication WHERE pid = (`+ourWalsender+`)`, r.now())
	require.True(r.t, value[bool](r.t, r, waits, pid), "the listener has confirmed the sale")
	return committed
}

func TestTheListenerIsNeverASynchronousStandby(t *testing.T) {
	t.Parallel()
	r := private(t, nil).start(1)
	standby, err := r.server.Backup(t.Context(), true)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Stop()) })

	for _, names := range []string{`*`, `ANY 1 (*)`, `"seatgrid listener"`} {
		t.Logf("with %s and no standby, a sale waits until the setting is lifted", names)
		r.demandStandbys(names)
		committed := r.sellAndWait()
		r.demandStandbys("")
		require.NoError(t, <-committed)
	}

	t.Log("a real standby confirms a sale, though the listener connected first")
	r.demandStandbys("*")
	committed := r.sellAndWait()
	require.NoError(t, standby.Resume())
	require.NoError(t, <-committed)

	t.Log("a node starts under that setting, and the slot moves on")
	r.start(1).sell()
	r.await(`SELECT confirmed_flush_lsn > $1::text::pg_lsn FROM pg_replication_slots WHERE database = current_database() AND NOT temporary`,
		value[string](t, r, `SELECT pg_current_wal_lsn()::text`))
	r.answers()

	t.Log("the listener does not make up the numbers")
	r.demandStandbys("ANY 2 (*)")
	committed = r.sellAndWait()
	r.demandStandbys("")
	require.NoError(t, <-committed)
}
