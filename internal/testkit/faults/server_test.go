package faults_test

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

// restart runs something that brings the server up anew, and drops the test's dead connections.
func (r *rig) restart(how func() error) {
	r.t.Helper()
	require.NoError(r.t, how())
	r.source.Pool.Reset()
}

func TestTheListenerReconnects(t *testing.T) {
	t.Parallel()
	r := private(t, nil)
	link := r.proxied()
	n := r.start(1).Nodes[0]
	var sold []rail.TicketID
	for _, fault := range []func(){
		func() { r.exec(`SELECT pg_terminate_backend((` + ourWalsender + `))`) },
		func() { r.restart(r.server.Restart) },
		func() {
			link.Freeze()
			sold = append(sold, r.sell())
			require.Error(t, r.agrees(n))
			testcluster.Await(t, func(t *assert.CollectT) {
				require.False(t, n.Replicas[0].Listener.Streaming(), "a deadline ends the term")
			})
			_, err := workload.Ask(t.Context(), n.URL+r.Query(r.run, 1, 2).Path()+"&max_staleness=1s")
			require.ErrorContains(t, err, "staler than max_staleness")
			link.Heal()
		},
	} {
		epoch := r.epoch()
		fault()
		sold = append(sold, r.sell())
		r.answers()
		require.Greater(t, r.epoch(), epoch)
	}
	r.settles()
	r.requireJournal(sold...)
}

func TestALostSlotIsReplacedAndTheGapRecorded(t *testing.T) {
	t.Parallel()
	r := private(t, map[string]string{"max_slot_wal_keep_size": "128MB"})
	link := r.proxied()
	r.start(2)
	for i, lose := range []func(){
		func() { r.exec(`SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots`) },
		func() {
			r.exec(`SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) FROM pg_replication_slots`)
		},
		func() {
			r.persist(func() error {
				r.exec(`SELECT pg_switch_wal()`)
				r.exec(`CHECKPOINT`)
				if !value[bool](t, r, `SELECT wal_status = 'lost' FROM pg_replication_slots`) {
					return errors.New("the slot is still valid")
				}
				return nil
			})
		},
	} {
		link.Cut()
		r.await(`SELECT NOT active FROM pg_replication_slots`)
		r.sell()
		lose()
		link.Heal()
		r.answers()
		spans, err := state.JournalOf(r.source).Spans(t.Context())
		require.NoError(t, err)
		require.Len(t, spans, i+2)
	}
	r.settles()
	_, err := r.journal()
	require.ErrorIs(t, err, cdc.ErrGap)
}

// forgets has the grid take in sales that the server then loses, and sells other seats in their place.
func (r *rig) forgets(rewind func() error) {
	r.t.Helper()
	r.sell()
	r.sell()
	r.answers()
	r.restart(rewind)
	require.Equal(r.t, 1, value[int](r.t, r, `SELECT count(*) FROM seatgrid.tickets`))
	r.answers()
	r.sell()
	r.settles()
}

func TestARestoredBackup(t *testing.T) {
	t.Parallel()
	r := private(t, nil).start(2)
	r.sell()
	backup, err := r.server.Backup(t.Context(), false)
	require.NoError(t, err)
	defer func() { _ = backup.Stop() }()
	r.forgets(func() error { return r.server.Replace(backup) })
}

func TestAPromotedStandbyThatLagged(t *testing.T) {
	t.Parallel()
	r := private(t, nil).start(2)
	r.sell()
	standby, err := r.server.Backup(t.Context(), true)
	require.NoError(t, err)
	defer func() { _ = standby.Stop() }()
	r.forgets(func() error {
		require.NoError(t, r.server.Replace(standby))
		require.Error(t, r.agrees(r.Nodes[0]), "a standby cannot prove an answer current")
		r.on(r.connect(), `SELECT pg_promote()`)
		return nil
	})
	require.Contains(t, value[string](t, r, `SELECT lineage FROM seatgrid.listener`), "timeline 2")
}

// A copy of the files has the same system id, timeline and slot, and a journal that fits them.
// Only the nodes can tell, by a position that the stream passes without naming it.
func TestARestoreOfColdFiles(t *testing.T) {
	t.Parallel()
	r := private(t, nil).start(2)
	r.sell()
	data, cold := r.server.DataDir(), r.server.DataDir()+".cold"
	require.NoError(t, r.server.Halt())
	require.NoError(t, exec.CommandContext(t.Context(), "cp", "-Rp", data, cold).Run())
	r.restart(r.server.Resume)
	r.forgets(func() error {
		return errors.Join(r.server.Halt(), os.RemoveAll(data), os.Rename(cold, data), r.server.Resume())
	})
	require.Equal(t, 1, r.snapshots())
}
