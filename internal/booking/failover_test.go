package booking_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/webhook"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// In this test G1 and K4 stay, and the source of G2 and G3 goes back in time. An order's head is
// in the source of its first leg, and a change's in that of its old ticket.
func TestOrdersAcrossSourcesAfterAFailoverThatLostCommits(t *testing.T) {
	t.Parallel()
	var events sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var event webhook.Event
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&event))
		events.Store(event.ID, event.Type)
	}))
	t.Cleanup(receiver.Close)
	primary := pgtest.Server(t, pgtest.Options{})
	r := on(t, testcluster.Start(t, testcluster.Options{
		Days: 20, URLs: append(pgtest.Databases(t, 1), primary.URL("postgres")), Timetable: build(t, 2, "ABCDE", ""),
		Configure: func(c *node.Config) {
			c.Selling.WebhookURL, c.Selling.WebhookSecret = receiver.URL, "a secret of some length"
		},
	}))
	stays, loses := r.Store.Sources[0], r.Store.Sources[1]

	// Each case has a day of its own.
	type outcome struct {
		name, day      string
		order          order
		status, reason string
		// paid is the trains that have a paid ticket in the end. None may have a held one.
		paid []string
	}
	var outcomes []outcome
	journey := func(first, second string) (string, body) {
		day := r.newDay()
		return day, single(leg{first, day, 1, 5, "second"}, leg{second, day, 1, 5, "second"})
	}
	change := func(old order, train string) order {
		path := fmt.Sprintf("/v1/tickets/%d/change", old.Tickets[0].ID)
		changed := testcluster.Decode[struct {
			OrderID string `json:"order_id"`
		}](t, r.post(path, map[string]string{"trip_id": train}), http.StatusOK)
		return order{ID: changed.OrderID}
	}

	t.Log("the standby has these as far as they get before it stops")
	intactDay, b := journey("G1", "G3")
	intact := r.buy(b)
	partHeldDay, b := journey("G1", "G3")
	partHeld := r.place(b, "held")
	headHeldDay, b := journey("G3", "K4")
	headHeld := r.place(b, "held")
	cancelledDay, b := journey("G1", "G3")
	cancelled := r.place(b, "held")
	changeAwayDay := r.newDay()
	changeAway := r.buy(single(leg{"G3", changeAwayDay, 1, 5, "second"}))
	release := r.holdUp(loses)
	partQueuedDay, b := journey("G1", "G3")
	partQueued := r.enqueue(b)
	headQueuedDay, b := journey("G3", "K4")
	headQueued := r.enqueue(b)
	standby, err := primary.Backup(t.Context(), true)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Stop()) })
	release()

	outcomes = append(outcomes,
		outcome{"nothing is lost", intactDay, intact, "paid", "", []string{"G1", "G3"}},
		outcome{"a part forgets its payment", partHeldDay, r.step(partHeld, "pay"), "paid", "failover", []string{"G1", "G3"}},
		outcome{"the head forgets its payment", headHeldDay, r.step(headHeld, "pay"), "paid", "failover", []string{"G3", "K4"}},
		outcome{"a part forgets its cancellation", cancelledDay, r.step(cancelled, "cancel"), "cancelled", "", nil},
		outcome{"a part is queued again", partQueuedDay, r.step(r.await(partQueued, "held"), "cancel"), "cancelled", "", nil},
		outcome{"the head is queued again", headQueuedDay, r.step(r.await(headQueued, "held"), "cancel"), "cancelled", "failover", nil},
		outcome{"a change loses its head", changeAwayDay, change(changeAway, "K4"), "paid", "failover", []string{"K4"}},
	)
	day, b := journey("G1", "G3")
	outcomes = append(outcomes, outcome{"a held order loses a part", day, r.place(b, "held"), "cancelled", "failover", nil})
	day, b = journey("G3", "K4")
	outcomes = append(outcomes, outcome{"a held order loses its head", day, r.place(b, "held"), "cancelled", "failover", nil})
	day, b = journey("G1", "G3")
	outcomes = append(outcomes, outcome{"a paid order loses a part", day, r.buy(b), "paid", "failover", []string{"G1"}})
	day, b = journey("G3", "K4")
	outcomes = append(outcomes, outcome{"a paid order loses its head", day, r.buy(b), "paid", "failover", []string{"K4"}})
	day = r.newDay()
	old := r.buy(single(leg{"G1", day, 1, 5, "second"}))
	outcomes = append(outcomes, outcome{"a change loses its new ticket", day, change(old, "G3"), "paid", "failover", nil})

	require.NoError(t, primary.Replace(standby))
	loses.Pool.Reset()
	r.Exec(loses.Number, `SELECT pg_promote()`)

	// Nobody asks for an order until the allocator has ended them all by itself.
	const liveTrains = `SELECT coalesce(array_agg(trip_id || ' ' || status), '{}') FROM seatgrid.tickets WHERE service_date = $1 AND status IN ('held', 'paid')`
	damagedAndPaid := 0
	for _, o := range outcomes {
		var want []string
		for _, train := range o.paid {
			want = append(want, train+" paid")
		}
		testcluster.Await(t, func(c *assert.CollectT) {
			check, err := orderdb.In(loses).LossCheck(t.Context())
			require.NoError(c, err)
			require.False(c, check.Due)
			var live []string
			for _, source := range r.Store.Sources {
				var here []string
				require.NoError(c, source.Pool.QueryRow(t.Context(), liveTrains, o.day).Scan(&here))
				live = append(live, here...)
			}
			require.ElementsMatch(c, want, live, o.name)
			if o.reason != "" {
				kind, _ := events.Load(o.order.ID + "." + o.status + ".failover")
				require.Equal(c, "order."+o.status, kind, o.name)
			}
		})
	}
	for _, o := range outcomes {
		now := r.get(o.order)
		assert.Equal(t, [2]string{o.status, o.reason}, [2]string{now.Status, now.Reason}, o.name)
		if o.status == "paid" {
			assert.Len(t, now.Tickets, len(o.paid), o.name)
			if o.reason != "" {
				damagedAndPaid++
			}
		}
	}
	metrics := testcluster.Call(t, http.MethodGet, r.Nodes[0].URL+"/metrics", r.Keys[state.RoleOps], nil)
	assert.Contains(t, string(metrics.Body), fmt.Sprintf("seatgrid_orders_damaged_total{status=\"paid\"} %d\n", damagedAndPaid))
	assert.Zero(t, r.count(loses, `SELECT count(*) FROM seatgrid.orders WHERE status = 'queued'`))

	t.Log("a hold whose head goes missing after the check still ends on time")
	day, b = journey("G3", "K4")
	orphan := r.place(b, "held")
	r.Exec(loses.Number, `DELETE FROM seatgrid.orders WHERE id = $1::text::uuid`, orphan.ID)
	r.Exec(stays.Number, `UPDATE seatgrid.orders SET created_at = created_at - interval '1 hour' WHERE status = 'held'`)
	testcluster.Await(t, func(c *assert.CollectT) {
		assert.Zero(c, r.liveTickets(leg{TripID: "K4", Date: day})+r.liveTickets(leg{TripID: "G3", Date: day}))
	})
}
