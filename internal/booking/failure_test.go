package booking_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// entry is an order for a new passenger, as admission would queue it.
func (r railway) entry(legs ...leg) *orderdb.Entry {
	p, key := strangers(1)[0], r.Store.DocumentKey()
	hash := key.Hash(rail.Document{Type: p.Type, Number: p.Number})
	e := &orderdb.Entry{Documents: hash[:], Passengers: []string{p.Type, p.Number, p.Name}}
	for _, l := range legs {
		no, _ := r.Timetable.TripNo(l.TripID)
		day, err := rail.ParseDate(l.Date)
		require.NoError(r.t, err)
		ride, err := r.Timetable.Ride(rail.NewRunID(no, day), rail.Stop(l.From), rail.Stop(l.To))
		require.NoError(r.t, err)
		class, _ := r.Timetable.Trips[ride.Trip].Consist.Class(l.Class)
		e.Legs = append(e.Legs, decide.NewLeg(r.Timetable, &ride, class))
	}
	e.ID = booking.IDFor(state.KeyHash{}, "").In(e.Legs[0].Source)
	return e
}

func TestFailures(t *testing.T) {
	second := pgtest.Server(t, pgtest.Options{})
	url, err := second.CreateDatabase(t.Context(), "second")
	require.NoError(t, err)
	r := on(t, testcluster.Start(t, testcluster.Options{Nodes: 2, Days: 10, URLs: append(pgtest.Databases(t, 1), url), Timetable: build(t, 2, "ABCDE", "")}))

	r.run("a node dies between the sources of an order", func(t *testing.T, r railway, day string) {
		legs := []leg{{"G1", day, 1, 5, "one"}, {"G3", day, 1, 5, "one"}, {"K4", day, 1, 5, "one"}}
		head := r.entry(legs...)
		_, err := orderdb.In(r.Store.First()).AppendOrders(t.Context(), []*orderdb.Entry{head}, 10)
		require.NoError(t, err)
		assert.Len(t, r.await(order{ID: head.ID.String()}, "held").Tickets, 3)

		_, err = orderdb.In(r.Store.First()).MoveOrder(t.Context(), head.ID, orderdb.Paid, "", orderdb.Terms{})
		require.NoError(t, err)
		testcluster.Await(t, func(c *assert.CollectT) {
			for source, want := range []int{2, 1} {
				assert.Equal(c, want, r.count(r.Store.Sources[source], `SELECT count(*) FROM seatgrid.tickets WHERE service_date = $1 AND status = 'paid'`, day))
			}
		})
	})

	r.run("a frozen allocator is replaced, and sells nothing when it thaws", func(t *testing.T, r railway, day string) {
		r.awaitSpread()
		ride, frozen, both := leg{"G2", day, 1, 5, "two"}, r.allocatorOf(1), r.Nodes
		work, err := orderdb.In(r.source(ride)).Work(t.Context())
		require.NoError(t, err)
		release := r.holdUp(r.source(ride))
		orders := []order{r.enqueue(single(ride)), r.enqueue(single(ride)), r.enqueue(single(ride))}
		// A node whose connections are all taken stands still, with all that it remembers.
		var thaw []func()
		for _, source := range frozen.Cluster.Sources {
			for range source.Pool.Config().MaxConns {
				conn, err := source.Pool.Acquire(t.Context())
				require.NoError(t, err)
				thaw = append(thaw, conn.Release)
				t.Cleanup(conn.Release)
			}
		}
		if r.Nodes = both[:1]; both[0] == frozen {
			r.Nodes = both[1:]
		}
		t.Cleanup(func() { r.Nodes = both })
		release()
		r.allocatorOf(1)
		testcluster.Await(t, func(c *assert.CollectT) {
			assert.ErrorIs(c, orderdb.In(r.source(ride)).Decide(t.Context(), orderdb.Batch{Epoch: work.Epoch, Version: 1}), orderdb.ErrDeposed)
			assert.False(c, frozen.Booking.AllocatesFor(1))
		})
		for _, release := range thaw {
			release()
		}
		for i, outcome := range []string{"held", "held", "sold_out"} {
			r.await(orders[i], outcome)
		}
		assert.Equal(t, 2, r.liveTickets(ride))
	})

	r.run("a source that is down holds up no other", func(t *testing.T, r railway, day string) {
		up, down := leg{"G1", day, 1, 5, "second"}, leg{"G2", day, 1, 5, "second"}
		before := single(down)
		r.place(before, "held")
		second.Crash()
		r.place(single(up), "held")
		r.place(body{Legs: []leg{up}, Passengers: before.Passengers}, "overlapping_ride")
		lost := single(down)
		r.refused(r.post("/v1/orders", lost, "Idempotency-Key", "lost"), http.StatusServiceUnavailable, "unavailable")
		both := r.enqueue(single(up, leg{"G3", day, 1, 5, "second"}))

		require.NoError(t, second.Resume())
		assert.Len(t, r.await(both, "held").Tickets, 2)
		testcluster.Await(t, func(c *assert.CollectT) {
			assert.Equal(c, "held", testcluster.Decode[order](c, r.post(placeAndWait, lost, "Idempotency-Key", "lost"), http.StatusOK).Status)
		})
	})
}
