package api_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const maxWatchers = 4

func TestWatch(t *testing.T) {
	t.Parallel()
	n := startNetwork(t, testcluster.Options{Nodes: 3, Days: 2, Configure: func(c *node.Config) { c.MaxWatchers = maxWatchers }})
	slow := n.Nodes[2]
	stall(t, slow.API, n.watchPath(n.whole(t, "G1", 1)))
	n.runSteps(t, []step{
		{"every node shows each change, though one has a stalled reader", testWatchChanges},
		{"changes are coalesced", testWatchCoalesces},
		{"a stream resumes on another node", testWatchResumes},
		{"a node has a limit of watchers", testWatcherLimit},
		{"a stream says when it cannot go on", testWatchProblem},
		{"the client outlives its node", testClientFailover},
	})
	t.Run("a stalled reader is dropped", func(t *testing.T) {
		testcluster.Await(t, func(t *assert.CollectT) { require.Zero(t, slow.API.Watchers()) })
	})
}

func (n network) watchPath(ride timetable.Ride) string {
	return "/v1/availability/watch?" + n.Query(ride.Run, ride.From, ride.To).Parameters() + "&train=" + n.query(ride).Train
}

// pipes hands out connections that buffer nothing, so that a reader who stalls is felt at once.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }

// stall opens a watch and never reads it.
func stall(t *testing.T, s *api.Server, path string) {
	listener, server := make(pipes), api.HTTPServer(s, slog.Default())
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	ours, theirs := net.Pipe()
	t.Cleanup(func() { server.Close() })
	listener <- theirs
	_, err := fmt.Fprintf(ours, "GET %s HTTP/1.1\r\nHost: node\r\n\r\n", path)
	require.NoError(t, err)
	testcluster.Await(t, func(t *assert.CollectT) { require.Equal(t, 1, s.Watchers()) })
}

// watch returns a function that waits for the next answer.
func watch(t *testing.T, c *client.Client, q client.Query) func() (client.Availability, error) {
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	next, stop := iter.Pull2(c.Watch(ctx, q, consistent))
	t.Cleanup(func() { cancel(); stop() })
	return func() (client.Availability, error) {
		answer, err, ok := next()
		require.True(t, ok, "the watch has ended")
		return answer, err
	}
}

// watchSeats is watch for a test that cares only for the number of seats.
func watchSeats(t *testing.T, c *client.Client, q client.Query) func() int {
	next := watch(t, c, q)
	return func() int {
		t.Helper()
		answer, err := next()
		require.NoError(t, err)
		return seatsLeft(answer)
	}
}

const emu16Seats = 21 + 112 + 1105

func testWatchChanges(t *testing.T, n network) {
	ride := n.whole(t, "G1", 1)
	var watches []func() int
	for node := range n.Nodes {
		watches = append(watches, watchSeats(t, n.client(t, node), n.query(ride)))
	}
	requireNext := func(seats int) {
		t.Helper()
		for _, next := range watches {
			require.Equal(t, seats, next())
		}
	}
	requireNext(emu16Seats)
	id := n.sell(ride, 1, rail.Held)
	requireNext(emu16Seats - 1)
	n.Exec(0, `UPDATE seatgrid.tickets SET status = 'paid' WHERE id = $1`, id)
	n.sell(n.whole(t, "G3", 1), 1, rail.Paid)
	n.settle(t) // neither changes the answer, so neither is an event
	n.Exec(0, `DELETE FROM seatgrid.tickets WHERE id = $1`, id)
	requireNext(emu16Seats)
	n.cancel(ride)
	requireNext(0)
}

func testWatchCoalesces(t *testing.T, n network) {
	const sales = 200
	ride := n.whole(t, "G5", 1)
	began := time.Now()
	next := watchSeats(t, n.client(t, 0), n.query(ride))
	seats, events := next(), 0
	for passenger := range sales {
		n.sell(ride, passenger, rail.Paid)
	}
	for ; seats > emu16Seats-sales; events++ {
		before := seats
		seats = next()
		require.Less(t, seats, before)
	}
	assert.LessOrEqual(t, events, int(time.Since(began)/(100*time.Millisecond))+1)
}

// firstEvent opens a watch until the test ends, and returns its first event.
func firstEvent(t *testing.T, address, lastID string) (id string, answer client.Availability) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	request.Header.Set("Last-Event-ID", lastID)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { response.Body.Close() })
	require.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	lines := bufio.NewScanner(response.Body)
	field := func(name string) string {
		require.True(t, lines.Scan())
		value, ok := strings.CutPrefix(lines.Text(), name+": ")
		require.True(t, ok, lines.Text())
		return value
	}
	id, data := field("id"), []byte(field("data"))
	reply := testcluster.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: data}
	require.NoError(t, conforms(http.MethodGet, "/v1/availability", reply))
	require.NoError(t, json.Unmarshal(data, &answer))
	return id, answer
}

func testWatchResumes(t *testing.T, n network) {
	ride := n.whole(t, "G7", 1)
	n.sell(ride, 1, rail.Paid)
	id, answer := firstEvent(t, n.Nodes[0].URL+n.watchPath(ride)+"&consistent=true", "")
	assert.Equal(t, client.Position(id), answer.Position)
	_, resumed := firstEvent(t, n.Nodes[1].URL+n.watchPath(ride), id)
	assert.Equal(t, emu16Seats-1, seatsLeft(resumed))

	soon := rail.Position{Time: time.Now().Add(500 * time.Millisecond).UnixMicro()}
	_, resumed = firstEvent(t, n.Nodes[1].URL+n.watchPath(ride), soon.Token(0))
	reached, err := rail.ParseToken(string(resumed.Position), len(n.URLs))
	require.NoError(t, err)
	assert.False(t, reached[0].Before(soon), "it waits for the id")

	lost := rail.Position{Time: time.Now().Add(-time.Hour).UnixMicro(), LSN: 1 << 60}
	_, resumed = firstEvent(t, n.Nodes[1].URL+n.watchPath(ride), lost.Token(0))
	assert.Equal(t, emu16Seats-1, seatsLeft(resumed), "an old id from before a restore holds nothing up")
}

func testWatcherLimit(t *testing.T, n network) {
	testcluster.Await(t, func(t *assert.CollectT) { require.Zero(t, n.Nodes[0].API.Watchers()) })
	path := n.watchPath(n.whole(t, "G9", 1))
	for range maxWatchers {
		firstEvent(t, n.Nodes[0].URL+path, "")
	}
	assert.Equal(t, "too_many_watchers", testcluster.Decode[api.Problem](t, n.send(t, path, ""), http.StatusTooManyRequests).Code)
}

func testWatchProblem(t *testing.T, n network) {
	ride := n.whole(t, "G11", 0)
	next := watch(t, n.client(t, 1), n.query(ride))
	_, err := next()
	require.NoError(t, err)
	n.SetNow(testcluster.Midnight.Add(24 * time.Hour))
	n.sell(ride, 1, rail.Paid)
	_, err = next()
	requireProblem(t, err, http.StatusBadRequest, "outside_window")
}

func testClientFailover(t *testing.T, n network) {
	ride, first := n.whole(t, "G13", 1), n.Nodes[0]
	testcluster.Await(t, func(t *assert.CollectT) {
		require.Zero(t, first.API.Watchers())
		require.Len(t, first.Nodes(), 3)
	})
	n.AwaitHealthy()
	connect := func() *client.Client {
		c, err := client.New(first.URL, client.Options{Key: n.Keys[state.RoleGate], Attempts: 30})
		require.NoError(t, err)
		return c
	}
	id := n.sell(ride, 302, rail.Paid)
	next, machine := watchSeats(t, connect(), n.query(ride)), connect()
	require.Equal(t, emu16Seats-1, next())
	_, err := machine.Lookup(t.Context(), documentOf(302), consistent)
	require.NoError(t, err)

	n.Stop(first)
	n.sell(ride, 3, rail.Paid)
	for seats := next(); seats != emu16Seats-2; seats = next() {
		require.Equal(t, emu16Seats-1, seats)
	}
	_, err = machine.Collect(t.Context(), id, documentOf(302))
	require.NoError(t, err)
	found, err := machine.Lookup(t.Context(), documentOf(302), client.Freshness{})
	require.NoError(t, err)
	assert.Equal(t, "collected", found.Tickets[0].Status)
}
