package booking_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func randomQuotas(random *rand.Rand) string {
	text := "quotas:\n  - match: \"*\"\n    blocks:\n"
	for _, seats := range []string{"coaches: [2]", fmt.Sprint("seats: ", 1+random.IntN(9)), fmt.Sprint("seats: ", 1+random.IntN(9))} {
		boardAt, asFarAs := fmt.Sprintf("board_at: [%c]", 'A'+random.IntN(2)), fmt.Sprintf("as_far_as: %c", 'C'+random.IntN(3))
		text += fmt.Sprintf("      - {class: second, %s, %s, reuse: %t, release_hours: %d}\n",
			seats, []string{boardAt, asFarAs, boardAt + ", " + asFarAs}[random.IntN(3)], random.IntN(2) == 0, 12+random.IntN(100))
	}
	return text
}

// placeWithoutPrecheck queues an order whatever the grid shows.
func (r railway) placeWithoutPrecheck(l leg) order {
	entry := r.entry(l)
	_, err := r.Nodes[0].Booking.Place(r.t.Context(), entry)
	require.NoError(r.t, err)
	return testcluster.Decode[order](r.t, r.call(http.MethodGet, "/v1/orders/"+entry.ID.String()+"?wait=30s", nil), http.StatusOK)
}

func TestExactlyTheSeatsShownCanBeOrdered(t *testing.T) {
	r := start(t, 1, 1, "", nil)
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 6))
		quotas := randomQuotas(random)
		r.Import(build(t, 1, "ABCDE", quotas))
		day := r.newDay()
		var sold []order
		for step := range 8 {
			from := 1 + random.IntN(4)
			ride := leg{"G1", day, from, from + 1 + random.IntN(5-from), "second"}
			n := r.remaining(ride)
			held := r.held(atOnce(n+2, func(int) testcluster.Reply { return r.post(placeAndWait, single(ride)) }))
			require.Len(t, held, n, "seed %d, step %d, %v under\n%s", seed, step, ride, quotas)
			require.Equal(t, "sold_out", r.placeWithoutPrecheck(ride).outcome())
			sold = append(sold, held...)
			random.Shuffle(len(sold), func(i, j int) { sold[i], sold[j] = sold[j], sold[i] })
			keep := len(sold) / 2
			atOnce(len(sold)-keep, func(i int) testcluster.Reply { return r.post("/v1/orders/"+sold[keep+i].ID+"/cancel", nil) })
			sold = sold[:keep]
			r.SetNow(r.Now().Add(time.Duration(random.IntN(4)) * time.Hour))
		}
	}
}

func TestTheClockOpensSalesAndQuotasAndClosesWaitlists(t *testing.T) {
	r := start(t, 1, 1, `quotas:
  - {match: G1, on_sale: {days_before: 1, at: "08:00"}, blocks: [{class: one, seats: 1, as_far_as: terminus, release_hours: 12}]}`, nil)
	ride := leg{"G1", r.newDay(), 1, 2, "one"}
	at := func(hours time.Duration) { r.SetNow(testcluster.Midnight.Add(hours * time.Hour)) }
	r.refused(r.post(placeAndWait, waiting(ride, 1)), http.StatusConflict, "not_on_sale")
	at(8)
	first, second := r.place(waiting(ride, 1), "waitlisted"), r.place(waiting(ride, 1), "waitlisted")
	at(20)
	r.await(first, "held")
	assert.Equal(t, "waitlisted", r.get(second).Status)
	at(30)
	assert.Equal(t, string(orderdb.WaitlistClosed), r.await(second, "expired").Reason)
	r.refused(r.post(placeAndWait, waiting(ride, 1)), http.StatusConflict, "waitlist_closed")
	at(33)
	r.refused(r.post(placeAndWait, single(ride)), http.StatusConflict, "departed")

	t.Run("an import moves the stops of a queued order", func(t *testing.T) {
		r.t = t
		ride := leg{"G2", (r.First + 5).String(), 2, 4, "one"}
		moved, same := r.entry(ride), r.entry(leg{"G2", ride.Date, 1, 5, "one"})
		old := r.Nodes[0].Railway().Edition.Version
		release := r.holdUp(r.Store.First())
		_, err := orderdb.In(r.Store.First()).AppendOrders(t.Context(), []*orderdb.Entry{moved, same}, 10)
		require.NoError(t, err)
		r.Import(build(t, 1, "ACBDE", ""))
		release()
		r.await(order{ID: moved.ID.String()}, "timetable_changed")
		r.await(order{ID: same.ID.String()}, "held")

		work, err := orderdb.In(r.Store.First()).Work(t.Context())
		require.NoError(t, err)
		decide := func(version rail.Version) error {
			return orderdb.In(r.Store.First()).Decide(t.Context(), orderdb.Batch{Epoch: work.Epoch, Version: version})
		}
		require.ErrorIs(t, decide(old), orderdb.ErrOtherVersion)
		require.NoError(t, decide(old+1))
	})
}
