package control_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// The cases share a cluster. Each has trains and passengers of its own, and the later ones move the clock.
func TestADisruptedDay(t *testing.T) {
	t.Parallel()
	r := startRailway(t, 2, 2, "CANCEL ABCD 0", "SKIP ABCD 1", "CLOSE ABCD 0", "FEED ABCD 1", "LATE ABCD 1", "NIGHT ABCD 0", "PLAIN ABCD 0")
	for _, c := range []struct {
		name string
		test func(*testing.T, railway)
	}{
		{"bad requests change nothing", testBadRequests},
		{"cancelling and reinstating", testCancelling},
		{"a skipped stop", testSkipping},
		{"closed seats", testClosing},
		{"an operator outranks a feed, which expires", testFeed},
		{"a late train", testLateTrain},
		{"an override at a gate", testOverride},
		{"a train that is late past midnight", testLateOvernight},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, railway{r.Cluster, t, r.calls}) })
	}
}

func testBadRequests(t *testing.T, r railway) {
	for body, cause := range map[string]string{
		`{}`:                                         "give at least one",
		`{"status": "late"}`:                         "status takes",
		`{"delays": [{"stop": 5}]}`:                  "from 1 to 4",
		`{"skipped_stops": [0]}`:                     "from 1 to 4",
		`{"closed": [{"coach": 9}]}`:                 "no coach 9",
		`{"consist": "gold"}`:                        "long, short",
		`{"status": "cancelled", "why": 1}`:          "why is not a field",
		`{"delays": [{"stop": 1, "minutes": 9999}]}`: "limit of 2880",
		`{"status": "cancelled", "closed": [{"coach": 2, "seat": 0}]}`: "no seat 0",
	} {
		assert.Contains(t, testcluster.Decode[wire.Problem](t, r.tryPatch("PLAIN", "", body), http.StatusBadRequest).Detail, cause)
	}
	const cancel = `{"status": "cancelled"}`
	r.requireRefused(r.tryPatch("PLAIN", "?dryrun=true", cancel), http.StatusBadRequest, "bad_request")
	r.requireRefused(r.tryPatch("NONE", "", cancel), http.StatusNotFound, "no_such_run")
	r.requireRefused(r.call(state.RoleSales, http.MethodPatch, "/v1/runs/PLAIN/"+firstDay, cancel), http.StatusForbidden, "forbidden")
	assert.Len(t, r.rows("PLAIN", "A", "D"), 1)
	assert.Empty(t, r.log("PLAIN").Entries)
}

func (r railway) log(trip string) wire.RunLog {
	reply := r.call(state.RoleControl, http.MethodGet, "/v1/run-log?trip_id="+trip+"&service_date="+firstDay, nil)
	return testcluster.Decode[wire.RunLog](r.t, reply, http.StatusOK)
}

func testCancelling(t *testing.T, r railway) {
	ticket := r.sell("CANCEL", 1, 2, 1)
	dry := testcluster.Decode[wire.RunPatchResult](t, r.tryPatch("CANCEL", "?dry_run=true", `{"status": "cancelled"}`), http.StatusOK)
	assert.Equal(t, []wire.TicketID{ticket}, dry.Affected)
	assert.Len(t, r.rows("CANCEL", "A", "D"), 1)

	assert.NotEmpty(t, r.patch("CANCEL", `{"status": "cancelled", "reason": "flood", "by": "Wu"}`).Position)
	assert.Empty(t, r.rows("CANCEL", "A", "D"))
	assert.Equal(t, "cancelled", r.ticketOf(1).TrainStatus)
	assert.Equal(t, "train_cancelled", r.enter(1, "A").Reason)
	log := r.log("CANCEL")
	require.Len(t, log.Entries, 1)
	assert.Equal(t, "desk (Wu)", log.Entries[0].By)
	assert.Equal(t, "flood", log.Entries[0].Reason)
	assert.Equal(t, "cancelled", log.Current.Status)

	r.patch("CANCEL", `{"status": "open"}`)
	assert.Empty(t, r.ticketOf(1).TrainStatus)
	assert.True(t, r.enter(1, "A").Admit)
}

func (r railway) trySale(trip string, seat rail.Seat, from, to rail.Stop) error {
	run, found := r.run(trip)
	arguments := r.TicketArguments(testcluster.Sale{Run: run, Seat: seat, From: from, To: to, Passenger: 99})
	_, err := r.Store.Sources[found.Source].Pool.Exec(r.t.Context(), testcluster.InsertTicket, arguments...)
	return err
}

func testSkipping(t *testing.T, r railway) {
	boarding := r.sell("SKIP", 2, 2, 2)
	r.sell("SKIP", 3, 3, 1)
	unpaid := r.requireHeld(r.order("SKIP", 4, 1, 2))
	assert.ElementsMatch(t, []wire.TicketID{boarding, unpaid.Tickets[0].ID}, r.patch("SKIP", `{"skipped_stops": [2]}`).Affected)

	assert.Empty(t, r.rows("SKIP", "A", "B"))
	assert.Empty(t, r.rows("SKIP", "B", "D"))
	assert.Len(t, r.rows("SKIP", "A", "C"), 1)
	r.requireRefused(r.order("SKIP", 5, 2, 3), http.StatusConflict, "stop_skipped")
	r.requireRefused(r.call(state.RoleSales, http.MethodPost, "/v1/orders/"+string(unpaid.ID)+"/pay", nil), http.StatusConflict, "not_held")
	assert.ErrorContains(t, r.trySale("SKIP", 9, 1, 2), "skips stop 2")
	assert.Equal(t, "stop_skipped", r.ticketOf(2).TrainStatus)
	assert.Equal(t, "stop_skipped", r.enter(2, "B").Reason)
	assert.True(t, r.enter(3, "A").Admit)

	r.patch("SKIP", `{"skipped_stops": []}`)
	assert.True(t, r.enter(2, "B").Admit)
}

func testClosing(t *testing.T, r railway) {
	held := r.requireHeld(r.order("CLOSE", 6, 1, 4)) // the allocator now remembers the run's seats
	r.call(state.RoleSales, http.MethodPost, "/v1/orders/"+string(held.ID)+"/cancel", nil)
	ticket := r.sell("CLOSE", 7, 2, 1)

	result := r.patch("CLOSE", `{"closed": [{"coach": 2}, {"coach": 3, "class": "Second", "seat": 1}]}`)
	assert.Equal(t, []wire.TicketID{ticket}, result.Reseated)
	assert.Equal(t, wire.Counts{"first": 2, "second": 2}, r.rows("CLOSE", "A", "D")[0].Remaining)
	assert.ErrorContains(t, r.trySale("CLOSE", 3, 1, 2), "is closed")
	for passenger := 8; passenger < 10; passenger++ {
		assert.Equal(t, 3, r.requireHeld(r.order("CLOSE", passenger, 1, 4)).Tickets[0].Coach)
	}
	r.requireRefused(r.order("CLOSE", 10, 1, 4), http.StatusConflict, "sold_out")

	r.patch("CLOSE", `{"closed": []}`)
	assert.Equal(t, 5, r.rows("CLOSE", "A", "D")[0].Remaining["second"])
}

func testFeed(t *testing.T, r railway) {
	run, trip := r.run("FEED")
	report := func(feed rail.FeedReport) {
		feed.Expires = rail.InstantOf(at(7, 10))
		_, err := control.WriteFeed(t.Context(), r.Store, []control.FeedUpdate{{Run: run, Source: trip.Source, Feed: feed}})
		require.NoError(t, err)
	}
	departs := func() time.Time { return r.rows("FEED", "B", "C")[0].ExpectedDeparts.UTC() }

	report(rail.FeedReport{Cancelled: true})
	assert.Empty(t, r.rows("FEED", "B", "C"))
	r.requireRefused(r.order("FEED", 11, 1, 2), http.StatusConflict, "train_cancelled")
	r.patch("FEED", `{"status": "open"}`)
	assert.Len(t, r.rows("FEED", "B", "C"), 1)

	report(rail.FeedReport{Delays: []rail.StopDelay{{}, {Arrival: 60, Departure: 300}, {}, {}}})
	assert.Equal(t, at(9, 5), departs())
	r.patch("FEED", `{"delays": [{"stop": 1, "minutes": 0}]}`)
	assert.Zero(t, departs())
	r.patch("FEED", `{"delays": []}`)
	assert.Equal(t, at(9, 5), departs())
	r.SetNow(at(7, 10))
	assert.Zero(t, departs())
}

func testLateTrain(t *testing.T, r railway) {
	r.sell("LATE", 12, 2, 1)
	r.SetNow(at(9, 0))
	assert.Empty(t, r.rows("LATE", "A", "D"))
	assert.Equal(t, "train_left", r.enter(12, "A").Reason)

	r.patch("LATE", `{"delays": [{"stop": 3, "minutes": 60}, {"stop": 1, "minutes": 90}]}`)
	r.requireHeld(r.order("LATE", 13, 1, 2))
	for _, ride := range []wire.Ride{r.rows("LATE", "A", "D")[0].Ride, r.ticketOf(12).Ride} {
		assert.Equal(t, at(8, 0), ride.Departs.UTC())
		assert.Equal(t, at(9, 30), ride.ExpectedDeparts.UTC())
		assert.Equal(t, at(12, 0), ride.ExpectedArrives.UTC())
	}
	assert.Equal(t, "late", r.ticketOf(12).TrainStatus)
	assert.True(t, r.enter(12, "A").Admit)

	r.SetNow(at(9, 31))
	assert.Empty(t, r.rows("LATE", "A", "D"))
	r.requireRefused(r.order("LATE", 14, 1, 2), http.StatusConflict, "departed")
}

func testOverride(t *testing.T, r railway) {
	ticket := r.sell("PLAIN", 15, 2, 1)
	const path = "/v1/gates/override?consistent=true"
	override := wire.GateOverride{GateCheck: wire.GateCheck{Document: document(15), Station: "A", Direction: wire.Entry}}
	r.requireRefused(r.call(state.RoleGate, http.MethodPost, path, override), http.StatusBadRequest, "bad_request")

	override.Reason = "held at the platform"
	verdict := testcluster.Decode[wire.Verdict](t, r.call(state.RoleGate, http.MethodPost, path, override), http.StatusOK)
	assert.True(t, verdict.Admit)
	assert.Equal(t, "train_left", verdict.Overridden)
	assert.Equal(t, "entered", r.ticketOf(15).Status)
	entries := r.log("PLAIN").Entries
	require.Len(t, entries, 1)
	assert.Equal(t, &wire.LoggedOverride{Station: "A", Direction: wire.Entry, Refusal: "train_left", TicketText: ticket.Text()}, entries[0].Override)
}

func testLateOvernight(t *testing.T, r railway) {
	r.sell("NIGHT", 16, 2, 1)
	r.patch("NIGHT", `{"delays": [{"stop": 1, "minutes": 1080}]}`)
	r.SetNow(at(25, 0))
	rows := r.rows("NIGHT", "A", "D")
	require.Len(t, rows, 2)
	assert.Equal(t, firstDay, rows[0].ServiceDate)
	r.requireHeld(r.order("NIGHT", 17, 1, 4))
	assert.True(t, r.enter(16, "A").Admit)
}

func TestChangesSurviveImportsAndRestarts(t *testing.T) {
	t.Parallel()
	r := startRailway(t, 1, 2, "G1 ACD 0", "G2 AB 0")
	r.patch("G1", `{"delays": [{"stop": 2, "minutes": 20}], "skipped_stops": [2], "closed": [{"coach": 3}]}`)
	requireChanged := func(trip string, stopOfC int) {
		t.Helper()
		assert.Empty(t, r.rows(trip, "A", "C"))
		row := r.rows(trip, "A", "D")[0]
		assert.Zero(t, row.ExpectedDeparts)
		assert.Equal(t, 20*time.Minute, row.ExpectedArrives.Sub(row.Arrives))
		assert.Equal(t, 4, row.Remaining["second"])
		log := r.log(trip)
		assert.Equal(t, []int{stopOfC}, *log.Current.SkippedStops)
		assert.Len(t, log.Entries, 1)
	}

	r.Import(network(t, "G1 ABCD 0", "G2 AB 0")) // a stop is added before C
	requireChanged("G1", 3)
	r.Import(network(t, "G1 ABCD 1", "G2 AB 0")) // the run moves to another source
	requireChanged("G1", 3)
	r.Import(network(t, "G2 AB 0")) // it is dropped, and comes back
	r.Import(network(t, "G1 ACD 1", "G2 AB 0"))
	requireChanged("G1", 2)
	r.Import(network(t, "G7 ACD 1", "G2 AB 0")) // it is renamed
	requireChanged("G7", 2)

	r.RequireVerified(t) // which stores a checkpoint
	r.Stop(r.Nodes[0])
	r.AddNode()
	r.AwaitHealthy()
	requireChanged("G7", 2)
}
