package faults_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

// sellOnTime makes a sale, and requires every node's answers and the journal to date it by the test's clock.
func (r *rig) sellOnTime() {
	r.t.Helper()
	r.awaitAsOf(time.Now())
	before := time.Now().Add(-10 * time.Second)
	sold := r.sell()
	r.answers()
	r.awaitAsOf(time.Now())
	for _, n := range r.Nodes {
		answer, err := workload.Ask(r.t.Context(), n.URL+r.Query(r.run, 1, 2).Path())
		require.NoError(r.t, err)
		require.False(r.t, answer.AsOf.After(time.Now()), "as_of is %s", answer.AsOf)
	}
	require.Contains(r.t, r.tail(before, time.Now()), sold)
}

// tail returns the sales that the journal has between two times.
func (r *rig) tail(from, to time.Time) (sold []rail.TicketID) {
	r.t.Helper()
	spans, err := state.JournalOf(r.source).Spans(r.t.Context())
	require.NoError(r.t, err)
	var change cdc.Change
	tail := cdc.Tail{
		From:  []rail.Position{cdc.At(max(from.UnixMicro(), spans[0].From.Time))},
		To:    []rail.Position{cdc.At(to.UnixMicro())},
		Idle:  func() error { return nil },
		Short: func(rail.Source, rail.Position) {},
		Each: func(t *cdc.Transaction) error {
			return t.Changes.Each(&change, func(c *cdc.Change) {
				if c.Op == cdc.InsertTicket {
					sold = append(sold, c.After.ID)
				}
			})
		},
	}
	require.NoError(r.t, tail.Run(r.t.Context(), r.Store.Sources))
	return sold
}

// goesStale cuts the nodes off from Postgres, and requires them to refuse and say so, and then to recover.
func (r *rig) goesStale(link *proxy.Proxy) {
	r.t.Helper()
	link.Cut()
	r.sell()
	sold := time.Now()
	for _, n := range r.Nodes {
		testcluster.Await(r.t, func(t *assert.CollectT) {
			path := n.URL + r.Query(r.run, 1, 2).Path()
			answer, err := workload.Ask(r.t.Context(), path+"&max_staleness=1h")
			require.NoError(t, err)
			require.True(t, answer.AsOf.Before(sold), "as_of is %s", answer.AsOf)
			require.Equal(t, http.StatusServiceUnavailable, testcluster.Call(r.t, http.MethodGet, path+"&max_staleness=1s", "", nil).Status)
		})
		silence := time.Since(sold).Seconds()
		status := n.Status(r.t.Context())
		require.False(r.t, status.Healthy)
		require.GreaterOrEqual(r.t, status.Sources[0].LagSeconds+0.001, silence)
	}
	link.Heal()
	r.answers()
	r.AwaitHealthy()
}

func TestACommitStampedInTheFutureMakesNothingFresh(t *testing.T) {
	t.Parallel()
	r := private(t, nil)
	link := r.proxied()
	r.start(2)
	forger := r.connect()
	r.on(forger, `SELECT pg_replication_origin_create('elsewhere')`)
	r.on(forger, `SELECT pg_replication_origin_session_setup('elsewhere')`)
	r.on(forger, `BEGIN; SELECT pg_replication_origin_xact_setup('0/1', now() + interval '1 year')`)
	r.sellOn(forger)
	r.on(forger, `COMMIT`)
	r.sellOnTime()
	r.goesStale(link)
	require.Equal(t, 1, r.snapshots())
}

func TestStepsOfPostgresClockChangeNoAnswer(t *testing.T) {
	t.Parallel()
	server := pgtest.ServerWithClock(t, pgtest.Options{})
	r := prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}})
	link := r.proxied()
	r.start(1)
	for _, offset := range []time.Duration{time.Hour, 0, -time.Hour} {
		require.NoError(t, server.SetClockOffset(offset))
		r.answers()
		r.sellOnTime()
	}
	r.start(1) // the journal vouches for the new node's clock
	r.goesStale(link)
	r.settles()
	require.Equal(t, 1, r.snapshots())
}

// moveIntoTheFuture gives the journal after its first snapshot the one time that it has after a
// commit that was stamped a year ahead and believed.
func (r *rig) moveIntoTheFuture() (future int64) {
	r.t.Helper()
	ctx := r.t.Context()
	checkpoints, err := state.JournalOf(r.source).Checkpoints(ctx)
	require.NoError(r.t, err)
	future = time.Now().AddDate(1, 0, 0).UnixMicro()
	move := func(p rail.Position) rail.Position {
		if checkpoints[0].Position.Before(p) {
			p.Time = future
		}
		return p
	}
	records, err := state.JournalOf(r.source).Read(ctx, checkpoints[0].Position, 1<<30)
	require.NoError(r.t, err)
	for _, record := range records {
		batch, err := cdc.DecodeBatch(record)
		require.NoError(r.t, err)
		moved := cdc.Batch{Prev: move(batch.Prev), End: move(batch.Prev)}
		require.NoError(r.t, batch.Each(func(at rail.Position, changes cdc.Changes) error {
			moved.Add(move(at), changes)
			return nil
		}))
		r.exec(`UPDATE seatgrid.journal SET micros = $1, data = $2 WHERE lsn = $3`, future, moved.Encode(), batch.End.LSN)
	}
	r.exec(`UPDATE seatgrid.checkpoints SET micros = $1 WHERE NOT base`, future)
	return future
}

func TestAJournalWithAFutureTimeRecovers(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	first := r.sell()
	r.settles() // which stores a checkpoint
	second := r.sell()
	r.requireJournal(first, second)
	r.Close()
	oldToken := rail.Position{Time: r.moveIntoTheFuture(), LSN: 1}.Token(0)

	link := r.proxied()
	r.start(2)
	r.requireJournal(first, second)
	r.sellOnTime()
	r.await(`SELECT max(micros) < $1 FROM seatgrid.checkpoints`, time.Now().UnixMicro())
	_, err := workload.Ask(t.Context(), r.Nodes[0].URL+r.Query(r.run, 1, 2).Path()+"&after="+oldToken)
	require.NoError(t, err)
	r.goesStale(link)
	require.Equal(t, 1, r.snapshots())
}

func TestANodeThatReadsTheJournalProvesItsOwnFreshness(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	r.exec(`UPDATE seatgrid.listener SET address = ''`) // the next node never learns where to pull from
	r.start(1)
	r.sellOnTime()

	lock := r.connect()
	r.on(lock, `BEGIN; LOCK seatgrid.journal IN EXCLUSIVE MODE`) // which stops writes and not reads
	testcluster.Await(t, func(t *assert.CollectT) {
		holdings := r.Nodes[1].Grid.Holdings()
		require.Greater(t, holdings.AsOf[0].Age(), 3*time.Second)
	})
	r.on(lock, `COMMIT`)
	r.awaitAsOf(time.Now())
	r.AwaitHealthy()
}
