package booking_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// cancelWaits cancels every wait for a standby until it is stopped. A request's timeout does the
// same, only later.
func cancelWaits(t *testing.T, url string) (stop func()) {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		defer source.Hangup(conn.PgConn())
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			_, err := conn.Exec(context.WithoutCancel(ctx), `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
			assert.NoError(t, err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func TestNothingSucceedsUntilTheSynchronousStandbyHasIt(t *testing.T) {
	t.Parallel()
	primary := pgtest.Server(t, pgtest.Options{})
	url := primary.URL("postgres")
	r := on(t, testcluster.Start(t, testcluster.Options{Days: 2, URLs: []string{url}, Timetable: build(t, 1, "ABCDE", "")}))
	r.SetNow(testcluster.Midnight.Add(7*time.Hour + 45*time.Minute))
	ride := leg{"G1", r.First.String(), 1, 5, "second"}
	toPay, toCancel, toOrder := r.place(single(ride), "held"), r.place(single(ride), "held"), single(ride)
	toRefund, toChange := r.buy(single(ride)).Tickets[0], r.buy(single(ride)).Tickets[0]
	collector, traveller := single(ride), single(ride)
	toCollect := r.buy(collector).Tickets[0]
	r.buy(traveller)
	passage := map[string]string{"id_type": "passport", "id_number": traveller.Passengers[0].Number, "station": "A", "direction": "entry"}

	calls := []struct {
		method, path string
		body         any
	}{
		{http.MethodPost, "/v1/orders?wait=30s", toOrder},
		{http.MethodPost, "/v1/orders/" + toPay.ID + "/pay", nil},
		{http.MethodGet, "/v1/orders/" + toPay.ID, nil},
		{http.MethodPost, "/v1/orders/" + toCancel.ID + "/cancel", nil},
		{http.MethodPost, fmt.Sprintf("/v1/tickets/%d/refund", toRefund.ID), nil},
		{http.MethodPost, fmt.Sprintf("/v1/tickets/%d/change", toChange.ID), map[string]string{"class": "many"}},
		{http.MethodPost, fmt.Sprintf("/v1/tickets/%d/collect", toCollect.ID), map[string]string{"id_type": "passport", "id_number": collector.Passengers[0].Number}},
		{http.MethodPost, "/v1/gates/check", passage},
	}
	requireAll := func(status int) {
		t.Helper()
		for _, call := range calls {
			reply := testcluster.Call(t, call.method, r.Nodes[0].URL+call.path, r.Keys[state.RoleOps], call.body, "Idempotency-Key", call.path)
			assert.Equal(t, status, reply.Status, "%s %s: %s", call.method, call.path, reply.Body)
		}
	}

	standby, err := primary.Backup(t.Context(), true)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Stop()) })
	r.Exec(0, `ALTER SYSTEM SET synchronous_standby_names = 'walreceiver'`)
	r.Exec(0, `SELECT pg_reload_conf()`)
	testcluster.Await(t, func(c *assert.CollectT) {
		assert.Positive(c, r.count(r.Store.First(), `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`))
	})

	stop := cancelWaits(t, url)
	requireAll(http.StatusServiceUnavailable)
	requireAll(http.StatusServiceUnavailable)
	assert.Equal(t, 1, r.count(r.Store.First(), `SELECT count(*) FROM seatgrid.tickets WHERE status = 'entered'`), "the primary has the passage")
	_, err = state.RegistryOf(r.Store).AddKey(t.Context(), "kiosk", state.RoleGate)
	assert.ErrorIs(t, err, source.ErrNotReplicated)
	assert.ErrorIs(t, state.RegistryOf(r.Store).RevokeKey(t.Context(), "kiosk"), source.ErrNotReplicated)
	_, err = importer.New(r.Store).ImportTimetable(t.Context(), r.Timetable, r.First, r.Days, nil)
	assert.ErrorIs(t, err, source.ErrNotReplicated)
	stop()

	require.NoError(t, standby.Resume())
	testcluster.Await(t, func(c *assert.CollectT) { assert.NoError(c, state.RegistryOf(r.Store).RevokeKey(t.Context(), "kiosk")) })
	r.AwaitHealthy()
	requireAll(http.StatusOK)
	assert.Equal(t, "paid", r.get(toPay).Status)
}
