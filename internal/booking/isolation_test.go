package booking_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// awaitSpread waits until two sources have their allocators on different nodes.
func (r railway) awaitSpread() {
	r.t.Helper()
	testcluster.Await(r.t, func(c *assert.CollectT) {
		sources := r.Nodes[0].Status(r.t.Context()).Sources
		for number, source := range sources {
			require.NotNil(c, source.Selling)
			for _, n := range r.Nodes {
				require.Equal(c, string(n.Grid.Address()) == source.Selling.Allocator, n.Booking.AllocatesFor(rail.Source(number)))
			}
			require.NotEmpty(c, source.Selling.Allocator)
		}
		require.NotEqual(c, sources[0].Selling.Allocator, sources[1].Selling.Allocator)
	})
}

// troubles returns what the first node's status says, by kind.
func (r railway) troubles() map[string]string {
	byKind := map[string]string{}
	for _, trouble := range r.Nodes[0].Status(r.t.Context()).Troubles {
		byKind[trouble.Kind] = trouble.What
	}
	return byKind
}

func (r railway) metrics(n *node.Node) string {
	return string(testcluster.Call(r.t, http.MethodGet, n.URL+"/metrics", r.Keys[state.RoleOps], nil).Body)
}

// begin leaves a statement uncommitted in the first source, until rollBack is called.
func (r railway) begin(sql string, arguments ...any) (rollBack func()) {
	tx, err := r.Store.First().Pool.Begin(r.t.Context())
	require.NoError(r.t, err)
	rollBack = func() { _ = tx.Rollback(r.t.Context()) }
	r.t.Cleanup(rollBack)
	_, err = tx.Exec(r.t.Context(), sql, arguments...)
	require.NoError(r.t, err)
	return rollBack
}

func TestEachSourceHasItsOwnAllocator(t *testing.T) {
	t.Parallel()
	first := pgtest.Server(t, pgtest.Options{})
	url, err := first.CreateDatabase(t.Context(), "first")
	require.NoError(t, err)
	urls := append([]string{url}, pgtest.Databases(t, 1)...)
	r := on(t, testcluster.Start(t, testcluster.Options{Nodes: 3, Days: 10, URLs: urls, Timetable: build(t, 2, "ABCDE", "")}))
	r.awaitSpread()

	r.run("allocators on two nodes race for the same passengers", func(t *testing.T, r railway, day string) {
		const passengers = 150
		party := strangers(passengers)
		replies := atOnce(2*passengers, func(i int) testcluster.Reply {
			train := []string{"G1", "G2"}[i%2]
			return r.post(placeAndWait, body{Legs: []leg{{train, day, 1, 5, "many"}}, Passengers: party[i/2 : i/2+1]})
		})
		for i := range passengers {
			var outcomes []string
			for _, reply := range replies[2*i : 2*i+2] {
				outcomes = append(outcomes, testcluster.Decode[order](t, reply, http.StatusOK).outcome())
			}
			assert.ElementsMatch(t, []string{"held", "overlapping_ride"}, outcomes)
		}
	})

	r.run("a claim in another source counts until it ends, and its batch cannot outlast it", func(t *testing.T, r railway, day string) {
		entry := r.entry(leg{"G2", day, 1, 5, "second"})
		other := orderdb.In(r.Store.First())
		always := orderdb.PassengerRide{Passenger: entry.Documents.At(0), Arrives: 1 << 40}
		require.NoError(t, other.PublishClaim(t.Context(), orderdb.PublishedClaim{ID: 1, Rides: orderdb.PassengerRides{}.Append(always)}))
		_, err := r.Nodes[0].Booking.Place(t.Context(), entry)
		require.NoError(t, err)
		r.place(single(leg{"G3", day, 1, 5, "second"}), "held")
		claimed := order{ID: entry.ID.String()}
		assert.Equal(t, "queued", r.get(claimed).Status)

		require.NoError(t, other.WithdrawClaim(t.Context(), 1))
		r.await(claimed, "held")
		work, err := other.Work(t.Context())
		require.NoError(t, err)
		late := orderdb.Batch{Epoch: work.Epoch, Version: r.Nodes[0].Railway().Edition.Version, Claim: 1}
		assert.ErrorIs(t, other.Decide(t.Context(), late), orderdb.ErrOrderChanged)
	})

	r.run("the second sells without the first, through the death of its allocator", func(t *testing.T, r railway, day string) {
		ride := leg{"G2", day, 1, 5, "second"}
		hold := r.place(single(ride), "held")
		first.Crash()
		r.Stop(r.allocatorOf(1))
		r.Exec(1, `UPDATE seatgrid.orders SET expires_at = now() WHERE id = $1::text::uuid`, hold.ID)
		r.await(r.enqueue(single(ride)), "held")
		r.await(hold, "expired")

		sources := r.Nodes[0].Status(t.Context()).Sources
		assert.Nil(t, sources[0].Selling)
		require.NotNil(t, sources[1].Selling)
		assert.Equal(t, wire.SellingStatus{Allocator: string(r.allocatorOf(1).Grid.Address())}, *sources[1].Selling)
		assert.Contains(t, r.troubles()["source"], "source 1")
	})
}

func TestAFaultHoldsUpOnlyItself(t *testing.T) {
	t.Parallel()
	var hanging atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		if hanging.Load() {
			<-request.Context().Done()
		}
	}))
	t.Cleanup(receiver.Close)
	r := start(t, 1, 1, "", func(config *node.Config) {
		config.Selling.WebhookURL, config.Selling.WebhookSecret = receiver.URL, secret
	})
	retries := func() (count int) {
		_, text, _ := strings.Cut(r.metrics(r.Nodes[0]), "\nseatgrid_allocator_retries_total ")
		_, err := fmt.Sscan(text, &count)
		require.NoError(t, err)
		return count
	}

	r.run("ticket ids of another program", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "second"}
		last := r.place(single(ride), "held").Tickets[0].ID
		r.Exec(0, `
			INSERT INTO seatgrid.tickets (id, trip_id, service_date, from_stop, to_stop, class, coach, seat, status)
			SELECT $1::bigint + n, 'K4', $2, 1, 2, 'one', 1, 1, 'refunded' FROM generate_series(1, 25000) n`, last, day)
		before := retries()
		assert.Greater(t, r.place(single(ride), "held").Tickets[0].ID, last+25_000)
		assert.Equal(t, before, retries())
		assert.NotContains(t, r.troubles(), "orders")
	})

	r.run("an order that the database refuses", func(t *testing.T, r railway, day string) {
		barred, ride := strangers(1), leg{"G1", day, 1, 5, "two"}
		r.Exec(0, `CREATE UNIQUE INDEX one_ticket_each ON seatgrid.tickets (id_number) WHERE id_number = '`+barred[0].Number+`'`)
		r.place(body{Legs: []leg{{"K4", day, 1, 5, "second"}}, Passengers: barred}, "held")
		release := r.holdUp(r.Store.First())
		before, bad, after := r.enqueue(single(ride)), r.enqueue(body{Legs: []leg{ride}, Passengers: barred}), r.enqueue(single(ride))
		release()
		r.await(before, "held")
		r.await(after, "held")
		assert.Contains(t, r.await(bad, "database_refused").Detail, "one_ticket_each")

		journey := body{Legs: []leg{{"G1", day, 1, 2, "second"}, {"G3", day, 2, 5, "second"}}, Passengers: barred}
		assert.Contains(t, r.place(journey, "database_refused").Detail, "one_ticket_each")
		assert.NotContains(t, r.troubles(), "orders")
	})

	r.run("seats that an open transaction is selling", func(t *testing.T, r railway, day string) {
		ride, lastSeat := leg{"G1", day, 1, 5, "many"}, leg{"G1", day, 1, 5, "one"}
		rollBack := r.begin(`
			INSERT INTO seatgrid.tickets (trip_id, service_date, from_stop, to_stop, class, coach, seat)
			SELECT 'G1', $1::date, 1, 5, 'many', 5 + n / 100, 1 + n % 100 FROM generate_series(0, 169) n
			UNION ALL SELECT 'G1', $1::date, 1, 5, 'one', 1, 1`, day)
		before := retries()
		for range 5 {
			seat := r.place(single(ride), "held").Tickets[0]
			assert.Greater(t, 100*(seat.Coach-5)+seat.Seat, 170)
		}
		assert.LessOrEqual(t, retries()-before, 3, "the locked seats are found together, and not by a failed batch each")
		assert.NotContains(t, r.troubles(), "orders")

		waiting := r.enqueue(single(lastSeat))
		r.place(single(leg{"G1", day, 1, 5, "second"}), "held")
		r.Exec(0, `UPDATE seatgrid.orders SET created_at = now() - interval '5 minutes' WHERE id = $1::text::uuid`, waiting.ID)
		assert.Contains(t, r.troubles()["orders"], "an order in source 1 has been queued for 30")
		assert.Contains(t, r.metrics(r.Nodes[0]), `seatgrid_order_queue_age_seconds{source="1"} 30`)
		rollBack()
		r.await(waiting, "held")
	})

	r.run("one train's locked tickets", func(t *testing.T, r railway, _ string) {
		const gates = 40
		today, party := r.First.String(), strangers(gates+1)
		for i, passenger := range party[:gates] {
			r.sellBySQL(leg{"G1", today, 1, 5, "many"}, 5, i+1, passenger.Number)
		}
		r.sellBySQL(leg{"G2", today, 1, 5, "many"}, 5, 1, party[gates].Number)
		r.SetNow(r.First.UTC().Add(-15 * time.Minute)) // 07:45 in Shanghai
		enter := func(i int) testcluster.Reply {
			check := map[string]string{"id_type": "passport", "id_number": party[i].Number, "station": "A", "direction": "entry"}
			return testcluster.Call(t, http.MethodPost, r.Nodes[0].URL+"/v1/gates/check?consistent=true", r.Keys[state.RoleGate], check)
		}
		admits := func(i int) bool { return testcluster.Decode[struct{ Admit bool }](t, enter(i), http.StatusOK).Admit }

		rollBack := r.begin(`UPDATE seatgrid.tickets SET name = 'x' WHERE trip_id = 'G1' AND service_date = $1`, today)
		var checks sync.WaitGroup
		var finished atomic.Bool
		checks.Go(func() {
			for _, reply := range atOnce(gates, enter) {
				assert.Contains(t, string(reply.Body), "locked the ticket")
			}
			finished.Store(true)
		})
		assert.True(t, admits(gates))
		for !finished.Load() {
			assert.Zero(t, r.count(r.Store.First(), `
				SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event IN ('transactionid', 'tuple') AND query LIKE '%entry_request%'`),
				"no check keeps a connection while it waits")
			pace.Sleep(t.Context(), 50*time.Millisecond)
		}
		checks.Wait()
		assert.Contains(t, r.troubles()["locked_tickets"], "G1 on "+today)
		rollBack()
		assert.True(t, admits(0))
	})

	r.run("payments and refunds of a locked train", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "many"}
		var calls []string
		for i := range 20 { // of each, which is more than the pool has connections
			refund := fmt.Sprintf("/v1/tickets/%d/refund", r.sellBySQL(ride, 14, i+1, ""))
			calls = append(calls, refund, "/v1/orders/"+r.place(single(ride), "held").ID+"/pay")
		}
		rollBack := r.begin(`SELECT FROM seatgrid.tickets WHERE trip_id = 'G1' AND service_date = $1 FOR UPDATE`, day)
		var waiting sync.WaitGroup
		waiting.Go(func() {
			for _, reply := range atOnce(len(calls), func(i int) testcluster.Reply { return r.post(calls[i], nil) }) {
				assert.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
			}
		})
		testcluster.Await(t, func(c *assert.CollectT) {
			assert.NotZero(c, r.count(r.Store.First(), `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`))
		})
		r.buy(single(leg{"G2", day, 1, 5, "many"}))
		rollBack()
		waiting.Wait()
	})

	r.run("a webhook receiver that hangs", func(t *testing.T, r railway, day string) {
		selling := func() *wire.SellingStatus { return r.Nodes[0].Status(t.Context()).Sources[0].Selling }
		testcluster.Await(t, func(c *assert.CollectT) { assert.Zero(c, selling().WebhookBacklog) })
		hanging.Store(true)
		r.buy(single(leg{"G1", day, 1, 5, "second"}))
		r.Exec(0, `UPDATE seatgrid.order_events SET happened_at = now() - interval '5 minutes'`)
		assert.InDelta(t, 310, selling().OldestWebhookSeconds, 10)
		assert.Contains(t, r.troubles()["webhooks"], "2 webhooks of source 1 are undelivered")
		metrics := r.metrics(r.Nodes[0])
		assert.Contains(t, metrics, `seatgrid_webhook_backlog{source="1"} 2`)
		assert.Contains(t, metrics, `seatgrid_webhook_age_seconds{source="1"} 30`)

		hanging.Store(false)
		receiver.CloseClientConnections()
		testcluster.Await(t, func(c *assert.CollectT) { assert.NotContains(c, r.troubles(), "webhooks") })
	})
}
