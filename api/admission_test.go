package api_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// TestOverload is not parallel, because its floods would hold up the reads of other tests.
func TestOverload(t *testing.T) {
	startNetwork(t, testcluster.Options{Nodes: 2, Days: 2}).runSteps(t, []step{
		{"a burst of cheap reads is not shed", testBurst},
		{"a flood of journeys is shed, and a gate opens", testJourneyFlood},
		{"callers that never read hold bounded memory", testCallersThatNeverRead},
		{"a batch is refused at its first query too many", testBatchOfEmptyQueries},
	})
}

// shedding returns what the second node's status says of shedding. The tests overload the first.
func (n network) shedding(t *testing.T) (status wire.Status, what string) {
	t.Helper()
	reply := testcluster.Call(t, http.MethodGet, n.Nodes[1].URL+"/v1/status", n.Keys["ops"], nil)
	status = testcluster.Decode[wire.Status](t, reply, http.StatusOK)
	for _, trouble := range status.Troubles {
		if trouble.Kind == "shedding" {
			require.Equal(t, "warning", trouble.Severity, "only public reads were shed")
			require.Contains(t, trouble.What, string(n.Nodes[0].Grid.Address()))
			what += trouble.What
		}
	}
	return status, what
}

// serveDirectly calls the first node without a connection, so that thousands of callers need no sockets.
func (n network) serveDirectly(ctx context.Context, path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	n.Nodes[0].API.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
	return reply
}

func (n network) beijingToShanghai() string {
	return fmt.Sprintf("from=beijing&to=shanghai&date=%s", n.First+1)
}

func testBurst(t *testing.T, n network) {
	var callers sync.WaitGroup
	for range 256 {
		callers.Go(func() {
			for range 4 {
				assert.Equal(t, http.StatusOK, n.serveDirectly(t.Context(), "/v1/availability?"+n.beijingToShanghai()).Code)
			}
		})
	}
	callers.Wait()
	_, what := n.shedding(t)
	require.Empty(t, what)
}

func testJourneyFlood(t *testing.T, n network) {
	ride := n.whole(t, "G1", 0)
	ticket := n.sell(ride, 1, rail.Paid)
	n.boardingTime(ride)
	n.settle(t)
	before, _ := n.shedding(t)

	ctx, stop := context.WithCancel(t.Context())
	var (
		callers sync.WaitGroup
		refusal atomic.Pointer[httptest.ResponseRecorder]
	)
	defer callers.Wait()
	defer stop()
	for range 4200 { // more than may be in flight, so some are shed however fast the machine is
		callers.Go(func() {
			for ctx.Err() == nil {
				if reply := n.serveDirectly(ctx, "/v1/journeys?"+n.beijingToShanghai()); reply.Code != http.StatusOK {
					refusal.CompareAndSwap(nil, reply)
					return
				}
			}
		})
	}
	testcluster.Await(t, func(t *assert.CollectT) { require.NotNil(t, refusal.Load()) })
	require.Equal(t, http.StatusServiceUnavailable, refusal.Load().Code)
	require.Equal(t, "1", refusal.Load().Header().Get("Retry-After"))
	require.Contains(t, refusal.Load().Body.String(), `"code":"overloaded"`)

	requireVerdict(t, n.client(t, 0), n.gate(ride, 1, client.Entry), "ok", ticket)
	require.Equal(t, http.StatusOK, n.send(t, "/v1/availability?"+n.beijingToShanghai(), "").Status)
	after, what := n.shedding(t)
	require.Contains(t, what, "search")
	require.Equal(t, before.Sources[0].Epoch, after.Sources[0].Epoch, "the listener kept its lease")
	require.Regexp(t, `seatgrid_shed_total\{cause="\w+",class="search"\} [1-9]`, string(n.send(t, "/metrics", "").Body))
}

// publicBytes returns how much of the first node's public budget is in use.
func (n network) publicBytes(t *testing.T) (bytes float64) {
	t.Helper()
	_, value, _ := strings.Cut(string(n.send(t, "/metrics", "").Body), `seatgrid_admission_bytes{budget="public"} `)
	_, err := fmt.Sscan(value, &bytes)
	require.NoError(t, err)
	return bytes
}

func testCallersThatNeverRead(t *testing.T, n network) {
	const budget = 128 << 20
	query := fmt.Sprintf(`{"from":"beijing","to":"shanghai","date":"%s"}`, n.First+1)
	batch := `{"queries":[` + strings.Join(slices.Repeat([]string{query}, api.MaxBatchQueries), ",") + `]}`
	listener, server := make(pipes), api.HTTPServer(n.Nodes[0].API, slog.Default())
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	defer server.Close()

	// Each caller reads the head of its reply and no more. Together they ask for more than the budget.
	var replies []*http.Response
	for asked := int64(0); asked <= budget; {
		ours, theirs := net.Pipe()
		listener <- theirs
		go fmt.Fprintf(ours, "POST /v1/availability/batch HTTP/1.1\r\nHost: node\r\nContent-Length: %d\r\n\r\n%s", len(batch), batch)
		reply, err := http.ReadResponse(bufio.NewReader(ours), nil) //nolint:bodyclose // closing it would read it
		require.NoError(t, err)
		require.LessOrEqual(t, n.publicBytes(t), float64(budget))
		if reply.StatusCode != http.StatusOK {
			require.Equal(t, http.StatusServiceUnavailable, reply.StatusCode)
			require.Equal(t, "1", reply.Header.Get("Retry-After"))
			break
		}
		replies = append(replies, reply) //nolint:bodyclose // it must stay unread
		asked += reply.ContentLength
	}
	_, what := n.shedding(t)
	require.Contains(t, what, "batch")

	// A caller that does read is served, at the cost of the one that has stalled for longest.
	testcluster.Await(t, func(t *assert.CollectT) {
		require.Equal(t, http.StatusOK, testcluster.Call(t, http.MethodPost, n.Nodes[0].URL+"/v1/availability/batch", "", []byte(batch)).Status)
	})
	_, err := io.Copy(io.Discard, replies[0].Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)

	server.Close()
	testcluster.Await(t, func(c *assert.CollectT) { require.Zero(c, n.publicBytes(t)) })
}

func testBatchOfEmptyQueries(t *testing.T, n network) {
	reply := n.send(t, "/v1/availability/batch", `{"queries":[`+strings.Repeat("{},", 10*api.MaxBatchQueries)+`this is never decoded`)
	require.Equal(t, http.StatusRequestEntityTooLarge, reply.Status)
	require.Contains(t, string(reply.Body), "limit of 5000")
}
