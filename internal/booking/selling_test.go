package booking_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// atOnce makes n calls side by side.
func atOnce(n int, call func(i int) testcluster.Reply) []testcluster.Reply {
	replies := make([]testcluster.Reply, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { replies[i] = call(i) })
	}
	calls.Wait()
	return replies
}

func (r railway) held(replies []testcluster.Reply) (orders []order) {
	for _, reply := range replies {
		if reply.Status == http.StatusConflict {
			r.refused(reply, http.StatusConflict, "sold_out")
		} else if o := testcluster.Decode[order](r.t, reply, http.StatusOK); o.Status == "held" {
			orders = append(orders, o)
		}
	}
	return orders
}

func (r railway) endHold(l leg, o order, in time.Duration) {
	r.Exec(r.source(l).Number, `UPDATE seatgrid.orders SET expires_at = now() + $2::interval WHERE id = $1::text::uuid`, o.ID, in)
}

func TestSelling(t *testing.T) {
	r := start(t, 2, 2, "", nil)

	r.run("hold, pay and refund", func(t *testing.T, r railway, day string) {
		ride, party := leg{"G1", day, 1, 5, "Second "}, strangers(2)
		party[1].Wish = "window"
		held := r.place(body{Legs: []leg{ride}, Passengers: party}, "held")
		require.Len(t, held.Tickets, 2)
		assert.Equal(t, []string{"02车 01B", "02车 01A"}, []string{held.Tickets[0].Label, held.Tickets[1].Label})
		assert.InDelta(t, 20, held.Total, 0)
		refund := fmt.Sprintf("/v1/tickets/%d/refund", held.Tickets[1].ID)
		r.refused(r.post(refund, nil), http.StatusConflict, "unpaid")

		paid := r.step(held, "pay")
		assert.Equal(t, paid.Tickets, r.step(held, "pay").Tickets)
		found := testcluster.Decode[order](t, r.post("/v1/tickets/lookup?after="+paid.Position, party[1]), http.StatusOK)
		require.Len(t, found.Tickets, 1)
		assert.Equal(t, "paid", found.Tickets[0].Status)
		r.refused(r.post("/v1/orders/"+held.ID+"/cancel", nil), http.StatusConflict, "already_paid")

		for range 2 {
			assert.Equal(t, "refunded", testcluster.Decode[ticket](t, r.post(refund, nil), http.StatusOK).Status)
		}
		assert.Equal(t, 29, r.remaining(leg{"G1", day, 1, 5, "second"}))
	})

	r.run("many buyers race for the last seats", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "two"}
		assert.Len(t, r.held(atOnce(60, func(int) testcluster.Reply { return r.post(placeAndWait, single(ride)) })), 2)
		assert.Equal(t, 2, r.liveTickets(ride))
	})

	r.run("a ride takes only the pairs that it overlaps", func(t *testing.T, r railway, day string) {
		r.place(single(leg{"G1", day, 2, 4, "second"}), "held")
		for from := 1; from < 5; from++ {
			for to := from + 1; to <= 5; to++ {
				want := 29
				if to == 2 || from == 4 {
					want = 30
				}
				assert.Equal(t, want, r.remaining(leg{"G1", day, from, to, "second"}), "%d to %d", from, to)
			}
		}
	})

	r.run("the very last seat sells, and a cancelled one again", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "one"}
		last := r.place(single(ride), "held")
		r.refused(r.post(placeAndWait, single(ride)), http.StatusConflict, "sold_out")
		assert.Equal(t, "cancelled", r.step(last, "cancel").Tickets[0].Status)
		r.refused(r.post("/v1/orders/"+last.ID+"/pay", nil), http.StatusConflict, "not_held")
		r.place(single(ride), "held")
	})

	r.run("a seat on each leg is no seat for the ride", func(t *testing.T, r railway, day string) {
		r.sellBySQL(leg{"G1", day, 1, 2, "two"}, 1, 1, "")
		r.sellBySQL(leg{"G1", day, 2, 3, "two"}, 1, 2, "")
		assert.Zero(t, r.remaining(leg{"G1", day, 1, 3, "two"}))
		r.refused(r.post(placeAndWait, single(leg{"G1", day, 1, 3, "two"})), http.StatusConflict, "sold_out")
	})

	r.run("a quiet train sells the seats that it shows", func(t *testing.T, r railway, day string) {
		ride := leg{"G2", day, 2, 5, "second"}
		r.sellBySQL(leg{"G2", day, 1, 3, "second"}, 3, 4, "")
		n := r.remaining(ride)
		assert.Equal(t, 29, n)
		assert.Len(t, r.held(atOnce(n, func(int) testcluster.Reply { return r.post(placeAndWait, single(ride)) })), n)
	})

	r.run("a hold ends once, also when payment races it", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "second"}
		orders := r.held(atOnce(30, func(int) testcluster.Reply { return r.post(placeAndWait, single(ride)) }))
		require.Len(t, orders, 30)
		r.endHold(ride, orders[0], 0)
		assert.Equal(t, "expired", r.await(orders[0], "expired").Tickets[0].Status)
		paid := 0
		for i, reply := range atOnce(30, func(i int) testcluster.Reply {
			if i > 0 {
				r.endHold(ride, orders[i], time.Duration(i*i)*time.Millisecond/4)
			}
			return r.post("/v1/orders/"+orders[i].ID+"/pay", nil)
		}) {
			want := "paid"
			if reply.Status == http.StatusOK {
				paid++
			} else {
				want = "expired"
				r.refused(reply, http.StatusConflict, want)
			}
			now := r.get(orders[i])
			assert.Equal(t, []string{want, want}, []string{now.Status, now.Tickets[0].Status})
		}
		assert.Equal(t, 30-paid, r.remaining(ride))
	})

	r.run("one order sent twice at once", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "one"}
		b := single(ride)
		orders := r.held(atOnce(12, func(int) testcluster.Reply { return r.post(placeAndWait, b, "Idempotency-Key", "twice") }))
		require.Len(t, orders, 12)
		for range 2 {
			r.refused(r.post(placeAndWait, single(ride), "Idempotency-Key", "other"), http.StatusConflict, "sold_out")
			orders = append(orders, r.place(b, "held", "Idempotency-Key", "twice"))
		}
		for _, o := range orders {
			assert.Equal(t, orders[0].ID, o.ID)
		}
		assert.Equal(t, 1, r.liveTickets(ride))
		for _, other := range []body{single(ride), {Legs: []leg{{"G2", day, 1, 5, "one"}}, Passengers: b.Passengers}} {
			r.refused(r.post(placeAndWait, other, "Idempotency-Key", "twice"), http.StatusUnprocessableEntity, "idempotency_key_reused")
		}
		anotherKey := testcluster.Call(t, http.MethodPost, r.Nodes[0].URL+placeAndWait, r.Keys[state.RoleOps], b, "Idempotency-Key", "twice")
		r.refused(anotherKey, http.StatusConflict, "sold_out")
	})

	r.run("sold out is refused without Postgres", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "one"}
		r.place(single(ride), "held")
		require.Zero(t, r.remaining(ride)+r.remaining(ride))
		tx, err := r.source(ride).Pool.Begin(t.Context())
		require.NoError(t, err)
		defer func() { assert.NoError(t, tx.Rollback(t.Context())) }()
		_, err = tx.Exec(t.Context(), `LOCK seatgrid.orders`)
		require.NoError(t, err)
		for i := range 20 {
			r.refused(r.post("/v1/orders", single(ride), "Idempotency-Key", fmt.Sprint("locked", i)), http.StatusConflict, "sold_out")
		}
	})

	r.run("a passenger is on one train at a time", func(t *testing.T, r railway, day string) {
		kim := strangers(1)
		assert.Len(t, r.held(atOnce(16, func(i int) testcluster.Reply {
			return r.post(placeAndWait, body{Legs: []leg{{[]string{"G1", "G2"}[i/2%2], day, 1 + i%2, 4, "second"}}, Passengers: kim})
		})), 1)
		r.place(body{Legs: []leg{{"G2", day, 4, 5, "second"}}, Passengers: kim}, "held")

		lee := strangers(1)
		id := r.sellBySQL(leg{"G2", day, 1, 5, "many"}, 5, 1, " "+strings.ToLower(lee[0].Number))
		b := body{Legs: []leg{{"G1", day, 3, 4, "second"}}, Passengers: append(strangers(1), lee...)}
		assert.Equal(t, "overlapping_ride", r.await(r.enqueue(b), "overlapping_ride").Reason)
		r.Exec(1, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, id)
		r.await(r.enqueue(b), "held")
	})

	r.run("legs in two sources are all or nothing", func(t *testing.T, r railway, day string) {
		first, second := leg{"G1", day, 1, 5, "two"}, leg{"G3", day, 1, 5, "one"}
		release := r.holdUp(r.source(second))
		ahead, behind := r.enqueue(single(first, second)), r.enqueue(single(first, second))
		testcluster.Await(t, func(c *assert.CollectT) { assert.Equal(c, 2, r.liveTickets(first), "a slow source holds up no other") })
		assert.Empty(t, r.get(ahead).Tickets)
		release()
		assert.Empty(t, r.await(behind, "sold_out").Tickets)
		testcluster.Await(t, func(c *assert.CollectT) { assert.Equal(c, 1, r.liveTickets(first)) })
		paid := r.step(r.await(ahead, "held"), "pay")
		require.Len(t, paid.Tickets, 2)
		assert.Equal(t, []string{"paid", "paid"}, []string{paid.Tickets[0].Status, paid.Tickets[1].Status})
		assert.InDelta(t, 150.5, paid.Total, 0)

		first.Class, second.Class = "second", "second"
		r.endHold(first, r.place(single(first, second), "held"), 0)
		testcluster.Await(t, func(c *assert.CollectT) { assert.Equal(c, 60, r.remaining(first)+r.remaining(second)) })
	})

	r.run("a change secures the new seat first", func(t *testing.T, r railway, day string) {
		from, to := leg{"G1", day, 1, 5, "one"}, leg{"G2", day, 1, 5, "one"}
		old := r.buy(single(from))
		change := fmt.Sprintf("/v1/tickets/%d/change?wait=30s&consistent=true", old.Tickets[0].ID)
		release := r.holdUp(r.source(to))
		rival := r.enqueue(single(to))
		late := testcluster.Decode[order](t, r.post(strings.Replace(change, "30s", "0s", 1), to), http.StatusAccepted)
		release()
		r.await(late, "sold_out")
		r.refused(r.post(change, to), http.StatusConflict, "sold_out")
		assert.Equal(t, "paid", r.get(old).Tickets[0].Status)

		r.step(rival, "cancel")
		for range 2 {
			changed := testcluster.Decode[ticket](t, r.post(change, map[string]string{"trip_id": "G2"}, "Idempotency-Key", "change"), http.StatusOK)
			assert.Equal(t, []any{to, "paid", old.Tickets[0].ID}, []any{changed.leg, changed.Status, changed.Replaces})
		}
		assert.Equal(t, "changed", r.get(old).Tickets[0].Status)
		assert.Equal(t, []int{1, 0}, []int{r.remaining(from), r.remaining(to)})
		r.refused(r.post(change, from), http.StatusConflict, "ticket_gone")
	})

	r.run("of two changes to one ticket, one wins", func(t *testing.T, r railway, day string) {
		from := leg{"G1", day, 1, 5, "one"}
		id, targets := r.sellBySQL(from, 1, 1, ""), []leg{{"G3", day, 1, 5, "two"}, {"K4", day, 1, 5, "two"}}
		replies := atOnce(2, func(i int) testcluster.Reply {
			return r.post(fmt.Sprintf("/v1/tickets/%d/change?wait=30s", id), targets[i])
		})
		assert.ElementsMatch(t, []int{http.StatusOK, http.StatusConflict}, []int{replies[0].Status, replies[1].Status})
		testcluster.Await(t, func(c *assert.CollectT) { assert.Equal(c, 1, r.liveTickets(targets[0])+r.liveTickets(targets[1])) })
	})

	r.run("freed seats go to the waitlist, in order", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "two"}
		bought, id := r.buy(single(ride)), r.sellBySQL(ride, 1, 2, "")
		pair, leaver := r.place(waiting(ride, 2), "waitlisted"), r.place(waiting(ride, 1), "waitlisted")
		first, second := r.place(waiting(ride, 1), "waitlisted"), r.place(waiting(ride, 1), "waitlisted")
		r.step(leaver, "cancel")

		release := r.holdUp(r.source(ride))
		r.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, id)
		public := testcluster.Decode[order](t, r.post("/v1/orders?consistent=true", single(ride)), http.StatusAccepted)
		release()
		r.await(public, "sold_out")
		assert.Equal(t, []string{"waitlisted", "held", "waitlisted"}, []string{r.get(pair).Status, r.get(first).Status, r.get(second).Status})

		r.Exec(0, `DELETE FROM seatgrid.tickets WHERE id = $1`, bought.Tickets[0].ID)
		r.step(r.await(second, "held"), "pay")
	})

	r.run("another program sells the same run", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "second"}
		r.place(single(ride), "held")
		r.sellBySQL(ride, 2, 2, "")
		assert.Equal(t, 3, r.place(single(ride), "held").Tickets[0].Seat)

		open, err := r.source(ride).Pool.Begin(t.Context())
		require.NoError(t, err)
		defer func() { assert.NoError(t, open.Commit(t.Context())) }()
		_, err = open.Exec(t.Context(), insertTicket, "G1", day, 1, 5, "second", 2, 4, "")
		require.NoError(t, err)
		assert.Equal(t, 5, r.place(single(ride), "held").Tickets[0].Seat, "an open transaction holds up only its own seat")
	})

	r.run("a ticket or train that was withdrawn is not paid for", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 5, "second"}
		pair, other := r.place(body{Legs: []leg{ride}, Passengers: strangers(2)}, "held"), r.place(single(ride), "held")
		r.Exec(0, `UPDATE seatgrid.tickets SET status = 'cancelled' WHERE id = $1`, pair.Tickets[0].ID)
		r.refused(r.post("/v1/orders/"+pair.ID+"/pay", nil), http.StatusConflict, "not_held")
		assert.Equal(t, 1, r.liveTickets(ride))

		release := r.holdUp(r.source(ride))
		queued := r.enqueue(single(ride))
		r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE trip_id = 'G1' AND service_date = $1`, day)
		release()
		r.await(queued, "train_cancelled")
		r.refused(r.post("/v1/orders/"+other.ID+"/pay", nil), http.StatusConflict, "not_held")
		r.refused(r.post(placeAndWait, single(ride)), http.StatusConflict, "train_cancelled")
	})

	r.run("bad orders say what is wrong, and repeat no passenger", func(t *testing.T, r railway, day string) {
		ride, kim := leg{"G1", day, 1, 5, "second"}, strangers(1)[0]
		for detail, b := range map[string]body{
			"legs takes":       {Passengers: []person{kim}},
			"passengers takes": {Legs: []leg{ride}, Passengers: strangers(10)},
			"same document":    {Legs: []leg{ride}, Passengers: []person{kim, {Type: "Passport", Number: strings.ToLower(kim.Number), Name: kim.Name}}},
			"give id_number":   {Legs: []leg{ride}, Passengers: []person{{Name: kim.Name}}},
			"one line":         {Legs: []leg{ride}, Passengers: []person{{Number: kim.Number, Name: "Kim\x00"}}},
			"wish takes":       {Legs: []leg{ride}, Passengers: []person{{Number: kim.Number, Wish: "roof"}}},
			"overlap in time":  {Legs: []leg{ride, {"G2", day, 2, 3, "one"}}, Passengers: []person{kim}},
			"one leg":          {[]leg{ride, {"G3", day, 2, 3, "one"}}, []person{kim}, true},
			"no ride from":     single(leg{"G1", day, 3, 9, "one"}),
			"classes of":       single(leg{"G1", day, 1, 2, "third"}),
			"service_date":     single(leg{"G1", "soon", 1, 2, "one"}),
		} {
			reply := r.post("/v1/orders", b)
			r.refused(reply, http.StatusBadRequest, "bad_request")
			assert.Contains(t, string(reply.Body), detail)
			assert.NotRegexp(t, "(?i)kim|"+kim.Number, string(reply.Body))
		}
		r.refused(r.post("/v1/orders", single(leg{"G9", day, 1, 2, "one"})), http.StatusNotFound, "no_such_run")
		for _, id := range []string{"7", strings.Repeat("0", 32), "ff" + strings.Repeat("0", 30)} {
			r.refused(r.post("/v1/orders/"+id+"/cancel", nil), http.StatusNotFound, "no_such_order")
		}
		r.refused(r.post("/v1/tickets/-5/refund", nil), http.StatusNotFound, "no_such_ticket")
		r.refused(testcluster.Call(t, http.MethodPost, r.Nodes[0].URL+"/v1/orders", r.Keys[state.RoleGate], single(ride)), http.StatusForbidden, "forbidden")
		assert.Contains(t, r.enqueue(body{Legs: []leg{ride}, Passengers: []person{{Number: "110101199001010000", Name: kim.Name}}}).Hint, "check digit")
	})

	r.run("a journey's legs are an order's", func(t *testing.T, r railway, day string) {
		answer := testcluster.Decode[struct {
			Journeys []struct{ Legs []map[string]any }
		}](t, r.call(http.MethodGet, "/v1/journeys?from=A&to=E&date="+day, nil), http.StatusOK)
		require.NotEmpty(t, answer.Journeys)
		reply := r.post(placeAndWait, map[string]any{"legs": answer.Journeys[0].Legs, "passengers": strangers(1)})
		assert.Equal(t, "held", testcluster.Decode[order](t, reply, http.StatusOK).Status)
	})

	r.RequireVerified(t)
}
