package booking_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/booking/report"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

const unnumberedPlan = `
consists:
  local:
    - {coaches: [1], class: first, seats: 2}
    - {class: deck, seats: 2, numbered: false}
    - {coaches: [1, 2], class: standing, seats: 2, numbered: false}
trains: [{match: "*", consist: local}]
`

func startUnnumbered(t *testing.T, nodes int, morePlan string) railway {
	parsed, err := plan.Parse("plan.yaml", []byte(unnumberedPlan+morePlan))
	require.NoError(t, err)
	tt := buildUnder(t, parsed, 1, "ABCDE")
	return on(t, testcluster.Start(t, testcluster.Options{Nodes: nodes, Days: 6, Timetable: tt}))
}

func (r railway) client(role state.Role) *client.Client {
	c, err := client.New(r.Nodes[0].URL, client.Options{Key: r.Keys[role]})
	require.NoError(r.t, err)
	return c
}

func TestSellingUnnumberedClasses(t *testing.T) {
	t.Parallel()
	r := startUnnumbered(t, 1, `quotas: [{match: G3, blocks: [{class: standing, seats: 3, as_far_as: terminus}]}]`)

	r.run("a ride is sold while every leg has room", func(t *testing.T, r railway, day string) {
		ride := func(from, to int) leg { return leg{"G1", day, from, to, "deck"} }
		r.buy(single(ride(1, 2)))
		second := r.buy(single(ride(1, 3)))
		r.buy(single(ride(3, 5)))
		assert.Equal(t, []int{0, 1}, []int{r.remaining(ride(1, 5)), r.remaining(ride(2, 5))})
		r.refused(r.post(placeAndWait, body{Legs: []leg{ride(2, 5)}, Passengers: strangers(2)}), http.StatusConflict, "sold_out")
		r.buy(single(ride(2, 5)))

		waiter := r.place(waiting(ride(1, 3), 1), "waitlisted")
		refund := r.post(fmt.Sprintf("/v1/tickets/%d/refund", second.Tickets[0].ID), nil)
		assert.Contains(t, string(refund.Body), `"coach":null`)
		assert.Contains(t, string(refund.Body), `"seat":null`)
		assert.Equal(t, "deck", r.await(waiter, "held").Tickets[0].Label)

		reports, err := report.ForDay(t.Context(), r.Store, r.Timetable, r.First+1)
		require.NoError(t, err)
		require.Len(t, reports, 1)
		assert.Equal(t, []int{8, 3, 1}, []int{reports[0].Seats, reports[0].Sold, reports[0].Held})
	})

	r.run("a quota keeps the last places", func(t *testing.T, r railway, day string) {
		short, whole := leg{"G3", day, 1, 2, "standing"}, leg{"G3", day, 1, 5, "standing"}
		assert.Equal(t, []int{1, 4}, []int{r.remaining(short), r.remaining(whole)})
		r.place(single(short), "held")
		r.refused(r.post(placeAndWait, single(short)), http.StatusConflict, "sold_out")
		r.place(body{Legs: []leg{whole}, Passengers: strangers(3)}, "held")
		assert.Zero(t, r.remaining(whole))
	})

	t.Run("lookup, pickup and gates", func(t *testing.T) {
		who := client.Document{Type: "passport", Number: "UN0000001"}
		var id client.TicketID
		require.NoError(t, r.Store.First().Pool.QueryRow(t.Context(), insertTicket, "G1", r.First.String(), 1, 3, "standing", 2, nil, who.Number).Scan(&id))
		r.SetNow(testcluster.Midnight.Add(7*time.Hour + 45*time.Minute))
		found := testcluster.Call(t, http.MethodPost, r.Nodes[0].URL+"/v1/tickets/lookup?consistent=true", r.Keys[state.RoleGate], who)
		assert.Contains(t, string(found.Body), `"class":"standing","coach":2,"seat":null,"label":"02车 无座"`)

		gates := r.client(state.RoleGate)
		collected, err := gates.Collect(t.Context(), id, who)
		require.NoError(t, err)
		assert.Equal(t, []int{2, 0}, []int{collected.Coach, collected.Seat})
		verdict, err := gates.CheckGate(t.Context(), client.GateCheck{Document: who, Station: "A", Direction: "entry"})
		require.NoError(t, err)
		assert.True(t, verdict.Admit, verdict.Message)
	})
}

func TestUnnumberedClassesEqualSQLUnderSeededChanges(t *testing.T) {
	t.Parallel()
	r := startUnnumbered(t, 2, "")
	require.NoError(t, simulate.Fill(t.Context(), r.Store, simulate.FillOptions{Tickets: 100, Seed: 1, Exclusive: true}))
	operator := r.client(state.RoleOps)
	filled, err := operator.Run(t.Context(), "G1", r.First.String(), client.Freshness{Consistent: true})
	require.NoError(t, err)
	for seed := range uint64(3) {
		r.Simulate(seed, 150)
		r.RequireAnswers(t, r.RandomQueries(seed, 10)...)
	}
	assert.Greater(t, r.count(r.Store.First(), `SELECT count(*) FROM seatgrid.tickets WHERE seat IS NULL`), 100)

	r.AddNode() // takes its copies from the others
	r.AwaitHealthy()
	r.RequireAnswers(t, r.RandomQueries(4, 10)...)
	r.RequireVerified(t)
	replayed, err := operator.Replay(t.Context(), string(filled.Position), true, func(int, int) {})
	require.NoError(t, err)
	assert.Empty(t, replayed.Differences)
}
