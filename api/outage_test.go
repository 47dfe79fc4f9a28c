package api_test

import (
	"errors"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// troubled is the source that the nodes reach through a proxy.
const troubled rail.Source = 1

func TestATroubledSource(t *testing.T) {
	t.Parallel()
	urls := pgtest.Databases(t, 2)
	server, err := url.Parse(urls[troubled])
	require.NoError(t, err)
	link, err := proxy.Start("127.0.0.1:0", server.Host)
	require.NoError(t, err)
	t.Cleanup(link.Close)
	urls[troubled] = link.URL(urls[troubled])
	startNetwork(t, testcluster.Options{URLs: urls}).runSteps(t, []step{
		{"no gate opens wrongly while the grid lags", func(t *testing.T, n network) { testLaggingGrid(t, n, link) }},
		{"the others answer while it is down", func(t *testing.T, n network) { testSourceDown(t, n, link) }},
	})
}

// holdStream stalls the change stream alone, until the result is called.
func holdStream(link *proxy.Proxy) (release func()) {
	released := make(chan struct{})
	link.Tamper(func(message []byte) [][]byte {
		<-released
		return [][]byte{message}
	})
	return sync.OnceFunc(func() { close(released) })
}

func testLaggingGrid(t *testing.T, n network, link *proxy.Proxy) {
	ride := n.rideIn(t, troubled)
	n.boardingTime(ride)
	ids := make([]client.TicketID, 5)
	for passenger := range ids {
		ids[passenger] = n.sell(ride, passenger, rail.Paid)
	}
	n.settle(t)
	release := holdStream(link)
	defer release()
	n.Exec(troubled, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, ids[0])
	n.Exec(troubled, `UPDATE seatgrid.tickets SET id_number = 'another' WHERE id = $1`, ids[1])
	n.Exec(troubled, `DELETE FROM seatgrid.tickets WHERE id = $1`, ids[2])
	for passenger, id := range ids[:3] {
		c := n.client(t, 0)
		found, err := c.Lookup(t.Context(), documentOf(passenger), client.Freshness{})
		require.NoError(t, err)
		require.Len(t, found.Tickets, 1, "the grid must not know yet")
		requireVerdict(t, c, n.gate(ride, passenger, client.Entry), "no_ticket", 0)
		_, err = c.Collect(t.Context(), id, documentOf(passenger))
		requireProblem(t, err, http.StatusNotFound, "no_ticket")
	}

	// Each check has a new client, which has no write of its own to wait for.
	check := n.gate(ride, 3, client.Entry)
	check.IdempotencyKey = "passage 1"
	requireVerdict(t, n.client(t, 0), check, "ok", ids[3])
	requireVerdict(t, n.client(t, 0), check, "ok", ids[3])
	requireVerdict(t, n.client(t, 0), n.gate(ride, 3, client.Entry), "already_used", ids[3])

	writer := n.client(t, 0)
	_, err := writer.Collect(t.Context(), ids[4], documentOf(4))
	require.NoError(t, err)
	n.cancel(ride)
	requireVerdict(t, n.client(t, 0), n.gate(ride, 4, client.Entry), "train_cancelled", ids[4])

	time.AfterFunc(100*time.Millisecond, release)
	found, err := writer.Lookup(t.Context(), documentOf(4), client.Freshness{})
	require.NoError(t, err)
	assert.Equal(t, "collected", found.Tickets[0].Status, "the writer waits for the grid")
}

func testSourceDown(t *testing.T, n network, link *proxy.Proxy) {
	well, ill := n.rideIn(t, 0), n.whole(t, n.query(n.rideIn(t, troubled)).Train, 2)
	n.boardingTime(well)
	id := n.sell(well, 10, rail.Paid)
	n.settle(t)
	link.Cut()
	cutAt := time.Now()
	c, ctx := n.client(t, 0), t.Context()

	_, err := c.Availability(ctx, n.query(ill), client.Freshness{})
	require.NoError(t, err, "its copies serve until they are too stale")
	_, err = c.Availability(ctx, n.query(ill), consistent)
	requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")

	// sinceCut is a staleness that the source that is down cannot meet, once the other can.
	sinceCut := func() client.Freshness { return client.Freshness{MaxStaleness: time.Since(cutAt) / 2} }
	testcluster.Await(t, func(t *assert.CollectT) {
		_, err := c.Availability(ctx, n.query(well), sinceCut())
		require.NoError(t, err)
		require.Greater(t, time.Since(cutAt), 2*time.Second)
	})
	assert.Len(t, n.ask(t, n.query(well)).Trains, 1)
	_, err = c.Availability(ctx, n.query(ill), sinceCut())
	requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")
	refusal, _ := errors.AsType[*client.Problem](err)
	assert.Equal(t, time.Second, refusal.RetryAfter)
	_, err = c.Lookup(ctx, documentOf(10), sinceCut())
	requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")

	check := func(t require.TestingT, passenger int) testcluster.Reply {
		address := n.Nodes[0].URL + "/v1/gates/check?max_staleness=" + url.QueryEscape(sinceCut().MaxStaleness.String())
		return testcluster.Call(t, http.MethodPost, address, n.Keys["gate"], n.gate(well, passenger, client.Entry))
	}
	assert.Equal(t, http.StatusServiceUnavailable, check(t, 11).Status, "a refusal needs every source")
	testcluster.Await(t, func(t *assert.CollectT) {
		verdict := testcluster.Decode[client.Verdict](t, check(t, 10), http.StatusOK)
		require.True(t, verdict.Admit)
		require.Equal(t, id, verdict.Ticket.ID)
	})

	link.Heal()
	testcluster.Await(t, func(t *assert.CollectT) {
		found, err := c.Lookup(ctx, documentOf(10), consistent)
		require.NoError(t, err)
		require.Equal(t, "entered", found.Tickets[0].Status)
	})
}
