package api_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// troubleOf returns what a node's status says of a kind of trouble, or "".
func troubleOf(n *node.Node, kind string) string {
	var said []string
	for _, trouble := range n.Status(context.Background()).Troubles {
		if trouble.Kind == kind {
			said = append(said, trouble.What)
		}
	}
	return strings.Join(said, "; ")
}

// The only source is stopped, so the keys and the list of nodes are out of reach too.
// Set SEATGRID_OUTAGE=2m to keep it stopped for that long.
func TestProvisionalGatesThroughAnOutage(t *testing.T) {
	t.Parallel()
	var outage time.Duration
	if text := os.Getenv("SEATGRID_OUTAGE"); text != "" {
		var err error
		outage, err = time.ParseDuration(text)
		require.NoError(t, err)
	}
	server := pgtest.Server(t, pgtest.Options{})
	direct, err := url.Parse(server.URL("postgres"))
	require.NoError(t, err)
	link, err := proxy.Start("127.0.0.1:0", direct.Host)
	require.NoError(t, err)
	t.Cleanup(link.Close)
	n := startNetwork(t, testcluster.Options{URLs: []string{link.URL(direct.String())}, Nodes: 3})
	ride := n.rideIn(t, 0)
	n.boardingTime(ride)

	const racers = 20
	const refunded, early, unpaid, retried, stranger = racers, racers + 1, racers + 2, racers + 3, racers + 4
	var ids []client.TicketID
	for passenger := range stranger {
		ids = append(ids, n.sell(ride, passenger, rail.Paid))
	}
	n.Exec(0, `UPDATE seatgrid.tickets SET status = 'held' WHERE id = $1`, ids[unpaid])
	n.settle(t)
	provisional := func(passenger int, direction client.Direction) client.GateCheck {
		check := n.gate(ride, passenger, direction)
		check.Provisional = true
		return check
	}
	// race sends a passenger to two gates on each node at once, and returns how many open.
	race := func(passenger int, direction client.Direction) int {
		var opened atomic.Int32
		var gates sync.WaitGroup
		for i := range 2 * len(n.Nodes) {
			c := n.client(t, i/2)
			gates.Go(func() {
				verdict, err := c.CheckGate(t.Context(), provisional(passenger, direction))
				if !assert.NoError(t, err) {
					return
				}
				assert.True(t, verdict.Provisional)
				assert.False(t, verdict.AsOf.IsZero())
				if verdict.Admit {
					opened.Add(1)
				} else {
					assert.Equal(t, "already_used", verdict.Reason)
				}
			})
		}
		gates.Wait()
		return int(opened.Load())
	}

	// The grid hears of neither the last refund nor the last admission.
	release := holdStream(link)
	defer release()
	n.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, ids[refunded])
	requireVerdict(t, n.client(t, 0), n.gate(ride, early, client.Entry), "ok", ids[early])
	link.Cut()
	release()
	require.NoError(t, server.Halt())
	stopped := time.Now()

	_, err = n.client(t, 0).CheckGate(t.Context(), n.gate(ride, 0, client.Entry))
	requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")
	assert.Zero(t, race(early, client.Entry))
	assert.Equal(t, 1, race(refunded, client.Entry))
	requireVerdict(t, n.client(t, 1), provisional(unpaid, client.Entry), "unpaid", ids[unpaid])
	requireVerdict(t, n.client(t, 1), provisional(stranger, client.Entry), "no_ticket", 0)
	requireVerdict(t, n.client(t, 1), provisional(0, client.Exit), "not_entered", ids[0])
	repeat := provisional(retried, client.Entry)
	repeat.IdempotencyKey = "passage 1"
	requireVerdict(t, n.client(t, 0), repeat, "ok", ids[retried])
	for passenger := range racers / 2 {
		require.Equal(t, 1, race(passenger, client.Entry))
	}

	// The node that dies is the one at which racing gates meet.
	n.Stop(slices.MinFunc(n.Nodes, func(a, b *node.Node) int { return strings.Compare(string(a.Grid.Address()), string(b.Grid.Address())) }))
	requireVerdict(t, n.client(t, 1), repeat, "ok", ids[retried])
	for passenger := racers / 2; passenger < racers; passenger++ {
		require.Equal(t, 1, race(passenger, client.Entry))
		time.Sleep(outage / (racers / 2))
	}
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, survivor := range n.Nodes {
			require.Len(t, survivor.Grid.Holdings().Members, 2)
			require.Greater(t, time.Since(stopped), 2*time.Second)
		}
	})
	for passenger := range racers {
		require.Zero(t, race(passenger, client.Entry))
	}
	assert.Equal(t, 1, race(0, client.Exit))
	strict := provisional(1, client.Exit)
	strict.MaxAgeSeconds = 1
	_, err = n.client(t, 0).CheckGate(t.Context(), strict)
	requireProblem(t, err, http.StatusServiceUnavailable, "unavailable")
	for _, survivor := range n.Nodes {
		assert.Equal(t, http.StatusOK, testcluster.Call(t, http.MethodGet, survivor.URL+"/readyz", "", nil).Status)
		assert.False(t, survivor.Status(t.Context()).Healthy)
		assert.Equal(t, fmt.Sprint(racers+3, " provisional gate marks wait for source 1"), troubleOf(survivor, "provisional_marks"))
	}

	require.NoError(t, server.Resume())
	link.Tamper(nil)
	link.Heal()
	// An ordinary gate refuses from its first answer on, whether or not the marks are written yet.
	var verdict wire.Verdict
	testcluster.Await(t, func(c *assert.CollectT) {
		verdict, err = n.client(t, 0).CheckGate(t.Context(), n.gate(ride, racers-1, client.Entry))
		require.NoError(c, err)
	})
	assert.Equal(t, "already_used", verdict.Reason)
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, survivor := range n.Nodes {
			require.Empty(t, troubleOf(survivor, "provisional_marks"))
			require.Regexp(t, fmt.Sprintf(`^1 provisional .*: ticket %d \(refunded\)$`, ids[refunded]), troubleOf(survivor, "provisional_conflicts"))
		}
	})
	want := append(slices.Repeat([]string{"entered"}, racers), "refunded", "entered", "held", "entered")
	want[0] = "exited"
	var statuses []string
	require.NoError(t, n.Store.First().Pool.QueryRow(t.Context(), `SELECT array_agg(status ORDER BY seat_index) FROM seatgrid.tickets`).Scan(&statuses))
	assert.Equal(t, want, statuses)
	testcluster.Await(t, func(c *assert.CollectT) {
		verdict, err = n.client(t, 0).CheckGate(t.Context(), repeat)
		require.NoError(c, err)
		require.True(c, verdict.Admit)
		require.False(c, verdict.Provisional)
	})
}

func (f *followedNetwork) testProvisional(t *testing.T) {
	const passenger = 77
	id := f.place(t, f.ride, 104, passenger)
	f.settle(t)
	f.Exec(1, `ALTER TABLE seatgrid.followed_marks ADD CONSTRAINT unwritable CHECK (false) NOT VALID`)
	check := f.gate(f.ride, passenger, client.Entry)
	check.Provisional = true
	requireVerdict(t, f.client(t, 0), check, "ok", id)
	requireVerdict(t, f.client(t, 1), check, "already_used", id)
	require.NotEmpty(t, troubleOf(f.Nodes[2], "provisional_marks"))

	f.Exec(1, `ALTER TABLE seatgrid.followed_marks DROP CONSTRAINT unwritable`)
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, n := range f.Nodes {
			require.Empty(t, troubleOf(n, "provisional_marks"))
		}
	})
	found, err := f.client(t, 0).Lookup(t.Context(), documentOf(passenger), consistent)
	require.NoError(t, err)
	assert.Equal(t, "entered", found.Tickets[0].Status)
	assert.Empty(t, troubleOf(f.Nodes[0], "provisional_conflicts"))

	f.setStatus(id, "refunded")
	testcluster.Await(t, func(t *assert.CollectT) {
		require.Contains(t, troubleOf(f.Nodes[0], "provisional_conflicts"), fmt.Sprintf("ticket %d (refunded)", id))
	})
}
