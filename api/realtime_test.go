package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// realtimeMorning is the railway's clock in these tests. Their feed is in UTC, and its trains call hourly.
var realtimeMorning = time.Date(2031, 3, 3, 7, 0, 0, 0, time.UTC)

// startRealtimeNetwork has G1 reach C at 10:00, where G2 leaves at 10:30 and G3 at 09:50.
func startRealtimeNetwork(t *testing.T, configure func(*node.Config)) network {
	tt := testfeed.Timetable(t, rail.DateOf(realtimeMorning), plan.Default(), 2, "a G1 ABC 08:00 0", "b G2 CDE 10:30 0", "c G3 CE 09:50 0")
	return startNetwork(t, testcluster.Options{Nodes: 2, Sources: 2, Timetable: tt, Now: realtimeMorning, Configure: configure})
}

// board describes a station's departures, as one node gives them.
func (n network) board(t *testing.T, station string) string {
	t.Helper()
	board, err := n.client(t, len(n.Nodes)-1).Departures(t.Context(), client.BoardQuery{Station: station}, consistent)
	require.NoError(t, err)
	var lines []string
	for _, d := range board.Departures {
		line := fmt.Sprintf("%s to %s %s", d.Train, d.To, d.Status)
		if !d.ExpectedDeparts.IsZero() {
			line += d.ExpectedDeparts.Format(" 15:04")
		}
		lines = append(lines, fmt.Sprintf("%s (%d)", line, d.Remaining["first"]))
	}
	return strings.Join(lines, ", ")
}

func TestPostedTripUpdates(t *testing.T) {
	t.Parallel()
	n := startRealtimeNetwork(t, nil)
	post := func(age time.Duration, header string, updates ...string) client.RealtimeResult {
		t.Helper()
		header += fmt.Sprint(" timestamp: ", n.Now().Add(-age).Unix())
		result, err := n.client(t, 0).PostRealtime(t.Context(), testfeed.Realtime(t, header, updates...))
		require.NoError(t, err)
		return result
	}
	connections := func() (trains []string) {
		for _, journey := range n.journeys(t, client.JourneyQuery{From: "A", To: "E"}).Journeys {
			trains = append(trains, journey.Legs[1].Train)
		}
		return trains
	}
	n.sell(n.whole(t, "b", 0), 1, rail.Paid)
	const onTime = "G3 to E on_time (48), G2 to E on_time (47)"
	require.Equal(t, onTime, n.board(t, "C"))
	require.Equal(t, []string{"G2"}, connections())

	result := post(0, "", `trip {trip_id: "a"} delay: 900`, `trip {trip_id: "unheard-of"} delay: 60`)
	assert.Equal(t, "applied", result.Outcome)
	assert.Equal(t, [2]int{1, 1}, [2]int{result.Runs, result.UnknownTrips})
	assert.Equal(t, "G1 to C late 08:15 (48)", n.board(t, "A"))
	assert.Empty(t, connections(), "the connection is missed")

	post(0, "", `trip {trip_id: "c"} delay: 2700`)
	const changed = "G2 to E on_time (47), G3 to E late 10:35 (48)"
	assert.Equal(t, "G1 to C on_time (48)", n.board(t, "A"), "a full message replaces the one before")
	assert.Equal(t, changed, n.board(t, "C"))
	assert.Equal(t, []string{"G3"}, connections(), "the delay makes a quicker connection")

	const cancelB = `trip {trip_id: "b" schedule_relationship: CANCELED}`
	assert.Equal(t, "superseded", post(time.Minute, "", cancelB).Outcome)
	assert.Equal(t, "expired", post(time.Hour, "", cancelB).Outcome)
	whole := testfeed.Realtime(t, "", cancelB)
	_, err := n.client(t, 0).PostRealtime(t.Context(), whole[:len(whole)-1])
	requireProblem(t, err, http.StatusBadRequest, "bad_request")
	assert.Equal(t, http.StatusForbidden, n.sendAs(t, n.Keys[state.RoleSales], http.MethodPost, "/v1/realtime", string(whole)).Status)
	assert.Equal(t, changed, n.board(t, "C"))

	post(0, "incrementality: DIFFERENTIAL", cancelB, `trip {trip_id: "a"} stop_time_update {stop_id: "C" schedule_relationship: SKIPPED}`)
	assert.Equal(t, "G2 to E cancelled (0), G3 to E late 10:35 (48)", n.board(t, "C"))
	assert.Equal(t, "G1 to B on_time (48)", n.board(t, "A"))
	assert.Equal(t, "G1 to C not_stopping (0)", n.board(t, "B"), "it has nowhere left to take anyone")
	assert.Empty(t, connections())

	for trip, change := range map[string]string{"b": `{"status": "open"}`, "c": `{"delays": [{"stop": 1, "minutes": 5}]}`} {
		reply := n.sendAs(t, n.Keys[state.RoleOps], http.MethodPatch, "/v1/runs/"+trip+"/2031-03-03", change)
		require.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
	}
	assert.Equal(t, "G3 to E late 09:55 (48), G2 to E on_time (47)", n.board(t, "C"), "the operator outranks the feed, and the ticket stands")

	n.SetNow(n.Now().Add(11 * time.Minute))
	assert.Equal(t, "G1 to C on_time (48)", n.board(t, "A"), "the message has expired")
	n.RequireVerified(t)
}

func TestPolledTripUpdates(t *testing.T) {
	t.Parallel()
	var message atomic.Pointer[[]byte]
	serve := func(update string) { message.Store(new(testfeed.Realtime(t, "", update))) }
	serve(`trip {trip_id: "a"} delay: 600`)
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(*message.Load()) }))
	defer feed.Close()
	n := startRealtimeNetwork(t, func(c *node.Config) { c.Realtime.URL, c.Realtime.Every = feed.URL, time.Second })
	await := func(want string) {
		testcluster.Await(t, func(c *assert.CollectT) {
			board, err := n.client(t, 0).Departures(t.Context(), client.BoardQuery{Station: "A"}, consistent)
			require.NoError(c, err)
			require.Equal(c, want, board.Departures[0].ExpectedDeparts.Format("15:04"))
		})
	}
	await("08:10")

	poller := n.Listener(0)
	for _, member := range n.Nodes {
		metrics := testcluster.Call(t, http.MethodGet, member.URL+"/metrics", n.Keys[state.RoleOps], nil)
		assert.Equal(t, member == poller, strings.Contains(string(metrics.Body), "seatgrid_realtime_messages_total"), "one node fetches")
	}
	n.Stop(poller)
	serve(`trip {trip_id: "a"} delay: 1200`)
	await("08:20")
}
