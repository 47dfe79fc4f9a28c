package booking_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking/report"
	"github.com/seatgrid/seatgrid/internal/booking/webhook"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const secret = "a secret of the test's"

// receiver redirects each event's first attempt, and takes its second.
type receiver struct {
	t        *testing.T
	mu       sync.Mutex
	attempts map[string]int
}

func (h *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	assert.Equal(h.t, "/hook", request.URL.Path, "a redirect was followed")
	text, _ := io.ReadAll(request.Body)
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%s.%s", request.Header.Get("Seatgrid-Timestamp"), text)
	assert.Equal(h.t, hex.EncodeToString(mac.Sum(nil)), request.Header.Get("Seatgrid-Signature"))
	assert.NotRegexp(h.t, "Kim|ZZ", string(text))
	var event webhook.Event
	assert.NoError(h.t, json.Unmarshal(text, &event))
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.attempts[event.ID]++; h.attempts[event.ID] == 1 {
		http.Redirect(w, request, "/elsewhere", http.StatusTemporaryRedirect)
	}
}

func TestOperatorSettings(t *testing.T) {
	hooks := &receiver{t: t, attempts: map[string]int{}}
	server := httptest.NewServer(hooks)
	t.Cleanup(server.Close)
	proxies := []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	r := start(t, 2, 1, "", func(c *node.Config) {
		c.Selling.WebhookURL, c.Selling.WebhookSecret, c.Selling.QueueLimit, c.PassengerLimit, c.AddressLimit = server.URL+"/hook", secret, 3, 2, 1
		c.TrustedProxy, proxies = proxies, nil // only the first node has a proxy
	})

	r.run("webhooks are signed and retried", func(t *testing.T, r railway, day string) {
		paid := r.buy(single(leg{"G1", day, 1, 5, "one"}, leg{"G3", day, 1, 5, "one"}))
		waitlisted := r.place(waiting(leg{"G1", day, 1, 5, "one"}, 1), "waitlisted")
		testcluster.Await(t, func(c *assert.CollectT) {
			hooks.mu.Lock()
			defer hooks.mu.Unlock()
			assert.Equal(c, map[string]int{paid.ID + ".held": 2, paid.ID + ".paid": 2, waitlisted.ID + ".waitlisted": 2}, hooks.attempts)
			assert.Zero(c, r.count(r.Store.First(), `SELECT count(*) FROM seatgrid.order_events`))
		})
	})

	r.run("a full queue refuses its own run only", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "second"}
		release := r.holdUp(r.source(ride))
		var orders []order
		for place := 1; place <= 3; place++ {
			orders = append(orders, r.enqueue(single(ride)))
			assert.Equal(t, []int{place, place}, []int{orders[place-1].Place, r.get(orders[place-1]).Place})
		}
		full := r.post("/v1/orders", single(ride))
		r.refused(full, http.StatusTooManyRequests, "queue_full")
		assert.NotEmpty(t, full.Header.Get("Retry-After"))
		r.enqueue(single(leg{"G2", day, 1, 5, "second"}))
		testcluster.Await(t, func(c *assert.CollectT) {
			metrics := testcluster.Call(c, http.MethodGet, r.allocator().URL+"/metrics", r.Keys[state.RoleOps], nil)
			assert.Contains(c, string(metrics.Body), `seatgrid_orders_pending{source="1",status="queued"} 4`)
		})

		r.step(orders[0], "cancel")
		last := r.enqueue(single(ride))
		release()
		assert.Equal(t, 3, r.await(last, "held").Tickets[0].Seat)
		assert.Empty(t, r.get(orders[0]).Tickets)
	})

	r.run("a passenger's limit holds across nodes, and spares repeats", func(t *testing.T, r railway, day string) {
		b := single(leg{"G1", day, 1, 5, "second"})
		r.place(b, "held", "Idempotency-Key", "limited")
		r.place(b, "overlapping_ride")
		for range 2 {
			r.refused(r.post("/v1/orders", b), http.StatusTooManyRequests, "rate_limited")
			r.place(b, "held", "Idempotency-Key", "limited")
		}
	})

	r.run("only a named proxy can name the client", func(t *testing.T, r railway, _ string) {
		limited := func(n *node.Node, client func(int) string) bool {
			return slices.ContainsFunc(atOnce(8, func(i int) testcluster.Reply {
				return testcluster.Call(t, http.MethodGet, n.URL+"/v1/timetable", "", nil, "X-Forwarded-For", client(i))
			}), func(reply testcluster.Reply) bool { return reply.Status == http.StatusTooManyRequests })
		}
		many := func(i int) string { return fmt.Sprint("192.0.2.", i) }
		assert.False(t, limited(r.Nodes[0], many))
		assert.True(t, limited(r.Nodes[1], many))
		assert.True(t, limited(r.Nodes[0], func(i int) string { return many(i) + ", 198.51.100.1" }))
		assert.True(t, limited(r.Nodes[0], func(i int) string { return fmt.Sprint("2001:db8::", i) }))
	})

	r.run("the report counts every program's sales", func(t *testing.T, r railway, day string) {
		r.buy(single(leg{"G1", day, 1, 3, "two"}))
		r.place(single(leg{"G1", day, 1, 5, "second"}), "held")
		r.step(r.place(single(leg{"G2", day, 1, 5, "second"}), "held"), "cancel")
		r.sellBySQL(leg{"G1", day, 2, 5, "one"}, 1, 1, "")
		date, err := rail.ParseDate(day)
		require.NoError(t, err)
		runs, err := report.ForDay(t.Context(), r.Store, r.Timetable, date)
		require.NoError(t, err)
		assert.Equal(t, []report.Run{{
			ServiceDate: day, Train: "G1", TripID: "G1", Status: "open", Seats: 1033, Sold: 2, Held: 1, Revenue: 5050, Unpriced: 1, Currency: "CNY", Load: 0.0012,
			Legs: []report.Leg{
				{From: "A", To: "B", Sold: 1, Load: 0.001}, {From: "B", To: "C", Sold: 2, Load: 0.0019},
				{From: "C", To: "D", Sold: 1, Load: 0.001}, {From: "D", To: "E", Sold: 1, Load: 0.001},
			},
		}}, runs)
	})
}

func TestAKeyIsLimitedAcrossNodes(t *testing.T) {
	r := start(t, 2, 1, "", func(c *node.Config) { c.KeyLimit = 1 })
	lookup := func(n int, role state.Role) int {
		return testcluster.Call(t, http.MethodPost, r.Nodes[n].URL+"/v1/tickets/lookup", r.Keys[role], strangers(1)[0]).Status
	}
	// Alone, the second node would never see two calls within a second.
	testcluster.Await(t, func(c *assert.CollectT) {
		require.Equal(c, http.StatusOK, lookup(0, state.RoleSales))
		pace.Sleep(t.Context(), 300*time.Millisecond)
		if !assert.Equal(c, http.StatusTooManyRequests, lookup(1, state.RoleSales)) {
			pace.Sleep(t.Context(), time.Second)
		}
	})
	assert.Equal(t, http.StatusOK, lookup(1, state.RoleGate))
}
