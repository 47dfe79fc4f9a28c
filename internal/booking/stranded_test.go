package booking_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/booking/report"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// In swapPlan, the set "spare" has only two second class seats, and no class "one".
const swapPlan = `
consists:
  usual:
    - {coaches: [1], class: one, seats: 1}
    - {coaches: [2-3], class: second, seats: 2, row: "AB"}
  spare:
    - {coaches: [2], class: second, seats: 2, row: "XY"}
trains:
  - {match: [G2, G3], consist: usual, source: 2}
  - {match: "*", consist: usual, source: 1}
fares:
  - {match: G1, base: {one: 100, second: 10}}
  - {match: "*", base: {one: 300, second: 30}}
`

// ticketEvents receives webhooks, and keeps those about tickets.
type ticketEvents struct {
	t    *testing.T
	mu   sync.Mutex
	byID map[string]wire.TicketEvent
}

func (h *ticketEvents) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	text, _ := io.ReadAll(request.Body)
	assert.NotRegexp(h.t, "Kim|ZZ", string(text))
	var event wire.TicketEvent
	assert.NoError(h.t, json.Unmarshal(text, &event))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byID[event.ID] = event
}

// await waits until a ticket has had exactly these kinds of event, and returns them in order of type.
func (h *ticketEvents) await(t *testing.T, id int64, kinds ...string) (events []wire.TicketEvent) {
	t.Helper()
	testcluster.Await(t, func(c *assert.CollectT) {
		h.mu.Lock()
		defer h.mu.Unlock()
		var got []string
		events = nil
		for _, event := range h.byID {
			if int64(event.TicketID) == id {
				events = append(events, event)
				got = append(got, event.Type[len("ticket."):])
			}
		}
		require.ElementsMatch(c, kinds, got)
	})
	slices.SortFunc(events, func(a, b wire.TicketEvent) int { return strings.Compare(a.Type, b.Type) })
	return events
}

type changedRun struct{ Reseated, Displaced, Released []int64 }

func (r railway) changeRun(l leg, change string) changedRun {
	r.t.Helper()
	url := fmt.Sprintf("%s/v1/runs/%s/%s", r.Nodes[0].URL, l.TripID, l.Date)
	return testcluster.Decode[changedRun](r.t, testcluster.Call(r.t, http.MethodPatch, url, r.Keys[state.RoleOps], []byte(change)), http.StatusOK)
}

func (r railway) report(l leg) report.Run {
	r.t.Helper()
	day, _ := rail.ParseDate(l.Date)
	runs, err := report.ForDay(r.t.Context(), r.Store, r.Timetable, day)
	require.NoError(r.t, err)
	return runs[slices.IndexFunc(runs, func(run report.Run) bool { return run.TripID == l.TripID })]
}

func TestStrandedPassengers(t *testing.T) {
	hooks := &ticketEvents{t: t, byID: map[string]wire.TicketEvent{}}
	server := httptest.NewServer(hooks)
	t.Cleanup(server.Close)
	parsed, err := plan.Parse("plan.yaml", []byte(swapPlan))
	require.NoError(t, err)
	r := on(t, testcluster.Start(t, testcluster.Options{
		Nodes: 2, Sources: 2, Days: 12, Timetable: buildUnder(t, parsed, 2, "ABCDE"),
		Configure: func(c *node.Config) { c.Selling.WebhookURL, c.Selling.WebhookSecret = server.URL, secret },
	}))
	operator, err := client.New(r.Nodes[1].URL, client.Options{Key: r.Keys[state.RoleOps]})
	require.NoError(t, err)
	for _, source := range r.Store.Sources {
		testcluster.Await(t, func(c *assert.CollectT) {
			assert.Equal(c, 1, r.count(source, `SELECT count(*) FROM seatgrid.webhooks WHERE enabled`))
		})
	}

	r.run("a swap reseats, displaces and releases", func(t *testing.T, r railway, day string) {
		ride := leg{"G2", day, 1, 5, "second"}
		stays := r.sellBySQL(ride, 2, 1, "A1")
		moves := r.sellBySQL(ride, 3, 1, "A2")
		displaced := r.sellBySQL(leg{"G2", day, 1, 5, "one"}, 1, 1, "A3")
		blocker := r.sellBySQL(ride, 2, 2, "A4")
		hold := r.place(single(ride), "held")
		r.Exec(1, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, blocker)

		assert.Equal(t, changedRun{[]int64{moves}, []int64{displaced}, []int64{hold.Tickets[0].ID}}, r.changeRun(ride, `{"consist": "spare"}`))
		assert.Zero(t, r.remaining(ride))
		assert.Equal(t, "ticket_gone", r.await(hold, "cancelled").Reason)
		assert.Equal(t, wire.TicketPlace{Class: "second", Coach: 2, Seat: 2}, hooks.await(t, moves, "reseated")[0].Place)
		hooks.await(t, blocker, "refunded")
		hooks.await(t, stays)

		const document = `{"id_type": "passport", "id_number": "A3"`
		lookup := testcluster.Decode[wire.Tickets](t, r.post("/v1/tickets/lookup?consistent=true", []byte(document+`}`)), http.StatusOK)
		require.Len(t, lookup.Tickets, 1)
		assert.Equal(t, "displaced", lookup.Tickets[0].Status)
		check := testcluster.Call(t, http.MethodPost, r.Nodes[0].URL+"/v1/gates/check", r.Keys[state.RoleGate],
			[]byte(document+`, "station": "A", "direction": "entry"}`))
		assert.Equal(t, "displaced", testcluster.Decode[wire.Verdict](t, check, http.StatusOK).Reason)

		manifest, err := operator.Manifest(t.Context(), "G2", day)
		require.NoError(t, err)
		var lines []string
		for _, ticket := range manifest.Tickets {
			lines = append(lines, fmt.Sprintf("%s|%s|%s", ticket.Class, ticket.Label, ticket.Stranded))
		}
		assert.Equal(t, []string{"second|02车 01X|", "second|02车 01Y|", "one||displaced"}, lines)
		sales := r.report(ride)
		assert.Equal(t, []int{2, 1}, []int{sales.Sold, sales.Stranded})
		r.RequireVerified(t)

		for _, want := range []int{1, 0} {
			done, err := operator.RefundAll(t.Context(), "G2", day, client.RefundAllRequest{}, nil)
			require.NoError(t, err)
			assert.Equal(t, want, done.Refunded)
		}
		hooks.await(t, displaced, "displaced", "refunded")
		r.changeRun(ride, `{"consist": "usual"}`)
		assert.Len(t, r.buy(body{Legs: []leg{ride}, Passengers: strangers(2)}).Tickets, 2)
	})

	r.run("two rebookings at once give each passenger one ticket", func(t *testing.T, r railway, day string) {
		ride := leg{"G1", day, 1, 3, "second"}
		party := r.buy(body{Legs: []leg{ride}, Passengers: strangers(3)})
		alone := r.buy(single(ride))
		noSeat := r.sellBySQL(leg{"G1", day, 1, 3, "one"}, 1, 1, "B1")
		r.buy(body{Legs: []leg{{"G2", day, 1, 5, "second"}}, Passengers: strangers(2)})
		for _, train := range []string{"G2", "G3"} {
			r.sellBySQL(leg{train, day, 1, 5, "one"}, 1, 1, "B"+train)
		}
		r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE trip_id = 'G1' AND service_date = $1`, day)
		assert.Equal(t, "train_cancelled", hooks.await(t, noSeat, "cancelled")[0].Reason)
		sales := r.report(ride)
		assert.Equal(t, []int{0, 0, 5, 4000}, []int{sales.Sold, int(sales.Revenue), sales.Stranded, int(sales.ToRefund)})

		progress := 0
		done, err := operator.RebookAll(t.Context(), "G1", day, client.RebookAllRequest{WithinHours: 6}, func(done, _ int) { progress = done })
		require.NoError(t, err)
		assert.Equal(t, 5, progress)
		var lines []string
		for _, ticket := range done.Tickets {
			if ticket.Replacement == nil {
				lines = append(lines, ticket.Reason)
			} else {
				lines = append(lines, fmt.Sprint(ticket.Replacement.TripID, " ", ticket.Replacement.Fare))
			}
		}
		assert.Equal(t, []string{"G3 10.00", "G3 10.00", "G3 10.00", "G2 10.00", "no_train"}, lines)
		hooks.await(t, party.Tickets[0].ID, "cancelled", "changed")
		assert.Equal(t, "changed", r.get(alone).Tickets[0].Status)

		var both errgroup.Group
		for range 2 {
			both.Go(func() error {
				_, err := operator.RebookAll(t.Context(), "G1", day, client.RebookAllRequest{WithinHours: 48}, nil)
				return err
			})
		}
		require.NoError(t, both.Wait())
		testcluster.Await(t, func(c *assert.CollectT) {
			const live = `SELECT count(*) FROM seatgrid.tickets WHERE id_number = 'B1' AND seatgrid.is_live(status)`
			assert.Equal(c, 1, r.count(r.Store.Sources[0], live)+r.count(r.Store.Sources[1], live))
		})
		assert.Zero(t, r.liveTickets(ride))
		r.newDay() // the last passenger may be on it
	})

	r.run("a delay and a skipped stop reach only their passengers", func(t *testing.T, r railway, _ string) {
		day := r.newDay()
		ride := leg{"G1", day, 1, 2, "second"}
		early := r.sellBySQL(ride, 2, 1, "C1")
		late := r.sellBySQL(leg{"G1", day, 3, 5, "second"}, 2, 1, "C2")
		r.changeRun(ride, `{"delays": [{"stop": 3, "minutes": 90}], "skipped_stops": [2]}`)
		assert.Equal(t, "11:30", hooks.await(t, late, "retimed")[0].ExpectedDeparts.Format("15:04"))
		assert.Equal(t, "stop_skipped", hooks.await(t, early, "cancelled")[0].Reason)

		done, err := operator.RefundAll(t.Context(), "G1", day, client.RefundAllRequest{}, nil)
		require.NoError(t, err)
		require.Len(t, done.Tickets, 1)
		assert.EqualValues(t, early, done.Tickets[0].ID)
		assert.Equal(t, []int64{late}, r.changeRun(ride, `{"closed": [{"coach": 2}]}`).Reseated)
		r.RequireVerified(t)
	})
}
