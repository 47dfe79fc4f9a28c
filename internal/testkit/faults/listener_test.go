package faults_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestTheListenerDiesHalfWayThroughACopy(t *testing.T) {
	t.Parallel()
	r := shared(t)
	link := r.proxied()
	r.start(2)
	const rows = 400
	var (
		inserts  atomic.Int64
		halfWay  = make(chan struct{})
		released = make(chan struct{})
	)
	release := sync.OnceFunc(func() { close(released) })
	defer release()
	link.Tamper(func(message []byte) [][]byte {
		if message[0] == 'I' && inserts.Add(1) == rows/2 {
			close(halfWay)
			<-released
		}
		return [][]byte{message}
	})
	listener := r.Listener(0)
	_, err := r.source.Pool.CopyFrom(t.Context(), pgx.Identifier{"seatgrid", "tickets"},
		[]string{"trip_id", "service_date", "class", "coach", "seat", "from_stop", "to_stop", "status", "id_type", "id_number", "name"},
		pgx.CopyFromSlice(rows, func(int) ([]any, error) { return r.TicketArguments(r.nextSale()), nil }))
	require.NoError(t, err)
	<-halfWay
	r.Stop(listener)
	release()
	r.answers()
	r.requireJournal(value[[]rail.TicketID](t, r, `SELECT array_agg(id ORDER BY id) FROM seatgrid.tickets`)...)
	r.start(0).settles()
}

func TestTheListenerDiesBetweenItsSteps(t *testing.T) {
	t.Parallel()
	r := private(t, nil)
	link := r.proxied()
	r.start(2)

	t.Log("the nodes have it, and the journal does not")
	lock := r.connect()
	r.on(lock, `BEGIN; LOCK seatgrid.journal IN SHARE MODE`)
	pushed := r.sell()
	r.answers()
	r.Stop(r.Listener(0))
	r.on(lock, `COMMIT`)
	r.answers()

	t.Log("the journal has it, and Postgres has forgotten the acknowledgement")
	journalled := r.sell()
	r.requireJournal(pushed, journalled)
	link.Cut()
	r.server.Crash()
	r.restart(r.server.Resume)
	require.True(t, value[bool](t, r, `SELECT confirmed_flush_lsn - '0/0' < (SELECT max(lsn) FROM seatgrid.journal) FROM pg_replication_slots`))
	link.Heal()
	r.answers()

	t.Log("only the slot has it")
	r.Stop(r.Nodes[0])
	unseen := r.sell()
	r.start(1).settles()
	r.requireJournal(pushed, journalled, unseen)
}

func TestASecondListenerWaitsAndTakesOverFromAPausedOne(t *testing.T) {
	t.Parallel()
	r := shared(t)
	direct := r.URLs
	link := r.proxied()
	old := r.start(1).Nodes[0]
	r.URLs = direct
	next := r.start(1).Nodes[1]
	require.False(t, next.Replicas[0].Listener.Streaming())

	var tries []time.Time
	testcluster.Await(t, func(t *assert.CollectT) {
		at := value[time.Time](t, r, `
			SELECT query_start FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'seatgrid lease' AND query LIKE '%advisory%'`)
		if len(tries) == 0 || at.After(tries[len(tries)-1]) {
			tries = append(tries, at)
		}
		require.Len(t, tries, 4)
	})
	require.Greater(t, tries[3].Sub(tries[0]), 600*time.Millisecond, "it does not spin")

	before := r.sell()
	link.Freeze()
	during := r.sell()
	r.persist(func() error { return r.agrees(next) })
	link.Heal()
	after := r.sell()
	r.settles()
	require.False(t, old.Replicas[0].Listener.Streaming())
	r.requireJournal(before, during, after)
}

func TestAFormerListenerCannotWrite(t *testing.T) {
	t.Parallel()
	r, ctx := shared(t), t.Context()
	paused, err := state.JournalOf(r.source).AwaitLease(ctx, "paused")
	require.NoError(t, err)
	defer paused.Release()
	next, err := state.JournalOf(r.source).AwaitLease(ctx, "next")
	require.NoError(t, err)
	defer next.Release()
	at := rail.Position{Time: 1, LSN: 1}
	require.Error(t, paused.Append(ctx, at, []byte{0}))
	require.ErrorIs(t, state.JournalOf(r.source).DoubtLineage(ctx, paused.Epoch, "late"), state.ErrFenced)

	// The epoch alone stops one whose connection outlives the takeover.
	r.exec(`UPDATE seatgrid.listener SET epoch = epoch + 1`)
	require.ErrorIs(t, next.Append(ctx, at, []byte{0}), state.ErrFenced)
	require.ErrorIs(t, next.SetFault(ctx, "late"), state.ErrFenced)
	require.ErrorIs(t, next.Rebase(ctx, state.Checkpoint{Position: at}, []byte{0}, "late"), state.ErrFenced)
	require.Zero(t, value[int](t, r, `SELECT count(*) FROM seatgrid.journal`))
}

func TestDamagedMessages(t *testing.T) {
	t.Parallel()
	r := shared(t)
	link := r.proxied()
	r.start(1)
	// damage applies f to the first message of a kind in the transaction of a sale.
	damage := func(kind byte, f func([]byte) [][]byte) {
		var selling, done atomic.Bool
		link.Tamper(func(message []byte) [][]byte {
			if message[0] == 'I' {
				selling.Store(true)
			}
			if selling.Load() && message[0] == kind && !done.Swap(true) {
				return f(message)
			}
			return [][]byte{message}
		})
		r.sell()
		r.answers()
		require.True(t, done.Load())
	}
	streamAbort := []byte{'A', 0, 0, 0, 9, 0, 0, 0, 9}
	damage('I', func(m []byte) [][]byte { return [][]byte{streamAbort, m} })
	damage('C', func(m []byte) [][]byte { return [][]byte{m, streamAbort} })
	require.Equal(t, 1, r.snapshots(), "a stray Stream Abort is passed over")

	damage('I', func(m []byte) [][]byte { return [][]byte{m[:len(m)/2]} })
	damage('I', func([]byte) [][]byte { return [][]byte{{}} })
	damage('C', func(m []byte) [][]byte { return [][]byte{m[:9]} })
	damage('C', func([]byte) [][]byte { return nil })
	r.settles()
	require.Equal(t, 5, r.snapshots())
}
