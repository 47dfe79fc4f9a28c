package upgrade

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// The passengers of the story, by what becomes of their tickets.
const (
	paidPassenger passenger = iota + 1
	collectedPassenger
	enteredPassenger
	exitedPassenger
	refundedPassenger
	changedPassenger
	cancelledPassenger
	sleeperPassenger
	windowPassenger
	cancelledRunPassenger
	withdrawnRunPassenger
	firstBusinessPassenger
	secondBusinessPassenger
	waitingPassenger
	heldPassenger
	heldAcrossPassenger
	leavingPassenger
	// The rest get their tickets after the answers are recorded.
	lapsingPassenger
	lastPassenger
	laterPassenger
)

// tellStory has a release set up empty databases and sell from them. It leaves no node running.
// Later releases are checked against the old records, so the story may grow but must keep what it has.
func (r *railway) tellStory() record {
	rec := record{Keys: map[string]string{}, Orders: map[string]string{}}
	r.keys = rec.Keys
	r.run("migrate")
	r.importFeed("feed1")
	for name, role := range map[string]string{"gate": "gate", "sales": "sales", "ops": "ops", "revoked": "ops"} {
		rec.Keys[name] = strings.TrimSpace(string(r.run("keys", "add", name, "--role", role)))
	}
	r.run("keys", "revoke", "revoked")
	// This ticket is in the first checkpoint, and not in the journal.
	require.NoError(r.t, r.sql(1, windowSale(windowPassenger, "morning", tomorrow, 7, 1, 2)))

	node := r.serve("--hold-time", century)
	r.sellAndTravel(rec.Orders)
	rec.Replays = append(rec.Replays, replay{Name: "first timetable", To: r.position()})

	r.importFeed("feed2")
	rec.Replays = append(rec.Replays, replay{Name: "second timetable", To: timeNow()})
	r.position() // waits until the node has the new timetable
	r.run("verify")
	r.leaveOrdersOpen(rec.Orders)
	rec.Replays = append(rec.Replays, replay{Name: "after a later checkpoint", To: timeNow()})
	rec.Answers = r.answers(slices.Concat(gridCalls("consistent=true"), orderCalls(rec.Orders)))
	require.NoError(r.t, node.Terminate())

	node = r.serve("--hold-time", "3s")
	rec.Orders["lapsing"] = r.hold(acrossSources(thirdDay), lapsingPassenger).ID
	end := r.position()
	// A restore leaves a gap after the journal's last change. These keep it out of the recorded history.
	require.NoError(r.t, r.sql(1, windowSale(lastPassenger, "morning", thirdDay, 10, 1, 2)))
	require.NoError(r.t, r.sql(2, windowSale(lastPassenger, "added", thirdDay, 10, 1, 2)))
	r.run("cdc", "tail", "--to", r.position()) // waits for the journal, which would otherwise gain these changes after the upgrade
	require.NoError(r.t, node.Terminate())

	rec.Outputs = []output{
		r.output("cdc", "tail", "--to", end),
		r.output("cdc", "tail", "--to", end, "--train", "G103", "--date", today),
		r.output("cdc", "tail", "--to", end, "--id-type", "passport", "--document", "EX0000004"),
		r.output("report", today, "--days", "2", "--json"),
	}
	for i, each := range rec.Replays {
		rec.Replays[i].Answers = r.replayTo(each.To).answers(gridCalls(""))
	}
	return rec
}

// sellAndTravel leaves tickets in every status but held and expired, in both sources.
func (r *railway) sellAndTravel(orders map[string]string) {
	travelling := r.buy(leg("morning", today, 1, 3, "second"), paidPassenger, collectedPassenger, enteredPassenger, exitedPassenger)
	orders["travelling"] = travelling.ID
	r.moveTicket(travelling.Tickets[1], "collect", "gate", "{"+collectedPassenger.document()+"}")
	require.Equal(r.t, "ok", r.gate(enteredPassenger, "A", "entry"))
	require.Equal(r.t, "ok", r.gate(exitedPassenger, "A", "entry"))
	require.Equal(r.t, "ok", r.gate(exitedPassenger, "C", "exit"))

	altered := r.buy(leg("noon", today, 2, 3, "second"), refundedPassenger, changedPassenger)
	orders["altered"] = altered.ID
	r.moveTicket(altered.Tickets[0], "refund", "sales", "")
	r.moveTicket(altered.Tickets[1], "change", "sales", leg("morning", tomorrow, 2, 3, "second"))

	orders["cancelled"] = r.hold(acrossSources(tomorrow), cancelledPassenger).ID
	r.cancel(orders["cancelled"])
	orders["sleeper"] = r.buy(leg("night", today, 2, 3, "hard_sleeper"), sleeperPassenger).ID

	// The second feed takes a stop from "noon" and drops "withdrawn". Their runs with tickets are kept.
	require.NoError(r.t, r.sql(2, windowSale(windowPassenger, "noon", today, 9, 1, 2)+
		windowSale(windowPassenger, "onward", today, 1, 1, 2)+
		windowSale(cancelledRunPassenger, "noon", tomorrow, 1, 1, 3)+
		windowSale(withdrawnRunPassenger, "withdrawn", today, 1, 1, 2)))
	require.NoError(r.t, r.sql(2, `
		DELETE FROM seatgrid.tickets WHERE trip_id = 'onward' AND status = 'paid';
		UPDATE seatgrid.runs SET status = 'cancelled' WHERE trip_id IN ('noon', 'withdrawn') AND service_date = '`+tomorrow+`'`))
}

func (r *railway) leaveOrdersOpen(orders map[string]string) {
	business := leg("morning", tomorrow, 1, 3, "business")
	orders["sold out"] = r.buy(business, firstBusinessPassenger, secondBusinessPassenger).ID
	orders["waitlisted"] = r.requireOrder(newOrder(business, true, waitingPassenger), "waitlisted").ID
	orders["held"] = r.requireOrder(repeatableOrder(), "held").ID
	orders["held across sources"] = r.hold(acrossSources(tomorrow), heldAcrossPassenger).ID
	orders["to be cancelled"] = r.hold(acrossSources(today), leavingPassenger).ID
}

func repeatableOrder() call {
	c := newOrder(leg("added", tomorrow, 1, 2, "second"), false, heldPassenger)
	c.IdempotencyKey = "cart-81"
	return c
}

// position returns where both sources stand now.
func (r *railway) position() string {
	reply := r.send(r.t, lookup(paidPassenger, "gate", "consistent=true"))
	return testcluster.Decode[struct{ Position string }](r.t, reply, http.StatusOK).Position
}

func timeNow() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") }

func lookup(p passenger, key, freshness string) call {
	return post("/v1/tickets/lookup?"+freshness, key, "{"+p.document()+"}")
}

// gridCalls returns the reads that both a node and a scratch grid answer.
func gridCalls(freshness string) []call {
	calls := []call{
		get("/v1/timetable", ""),
		get("/v1/journeys?from=A&to=D&date="+today+"&class=second&"+freshness, ""),
		get("/v1/runs/noon/"+today+"?"+freshness, ""),
		get("/v1/runs/noon/"+tomorrow+"?"+freshness, ""),
		get("/v1/runs/morning/"+tomorrow+"?"+freshness, ""),
		lookup(paidPassenger, "revoked", freshness),
	}
	for _, date := range []string{today, tomorrow} {
		for _, places := range []string{"from=河口&to=C", "from=A&to=B", "from=B&to=D", "from=C&to=D"} {
			calls = append(calls, get("/v1/availability?"+places+"&date="+date+"&"+freshness, ""))
		}
	}
	for p := paidPassenger; p < lapsingPassenger; p++ {
		calls = append(calls, lookup(p, "gate", freshness))
	}
	return calls
}

func orderCalls(orders map[string]string) (calls []call) {
	for _, name := range slices.Sorted(maps.Keys(orders)) {
		calls = append(calls, get("/v1/orders/"+orders[name], "sales"))
	}
	return append(calls, get("/v1/orders/"+orders["held"], "gate")) // which that role may not
}
