package faults_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// pastTheGuards lets a transaction do what Postgres otherwise refuses to runs and their tables.
const pastTheGuards = `SET LOCAL session_replication_role = replica; SET LOCAL seatgrid.importing = 'on';`

// names waits until every node's status is not healthy for a cause, and returns that source's status.
func (r *rig) names(cause string) (source wire.SourceStatus) {
	r.t.Helper()
	for _, n := range r.Nodes {
		testcluster.Await(r.t, func(t *assert.CollectT) {
			status := n.Status(r.t.Context())
			require.False(t, status.Healthy)
			require.Contains(t, status.Verdict, cause)
			source = status.Sources[r.source.Number]
		})
	}
	return source
}

// verifyNames requires a verify to name a cause.
func (r *rig) verifyNames(cause string, repair bool) wire.Audit {
	r.t.Helper()
	report, err := r.Nodes[0].Verify(r.t.Context(), repair, func(int, int) {})
	require.NoError(r.t, err)
	var found []string
	for _, d := range report.Differences {
		require.Empty(r.t, d.Node, "the copies agree with Postgres: %v", d)
		found = append(found, d.What)
	}
	require.Contains(r.t, strings.Join(found, "\n"), cause)
	return report
}

func TestOverlappingTicketsAreCountedAndNamed(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	r.exec(`ALTER TABLE seatgrid.tickets DROP CONSTRAINT seat_is_sold_once`)
	first := r.Sell(testcluster.Sale{Run: r.run, From: 1, To: 3})
	second := r.Sell(testcluster.Sale{Run: r.run, From: 1, To: 2, Passenger: 1})
	both := fmt.Sprintf("tickets %d and %d ", first, second)
	r.answers()

	r.AddNode() // its copies come from the first node
	r.answers()
	source := r.names(both)
	assert.Equal(t, []int{1, 1}, []int{source.OverlappingSeats, source.BadRuns})
	metrics := testcluster.Call(t, http.MethodGet, r.Nodes[0].URL+"/metrics", r.Keys[state.RoleOps], nil)
	assert.Contains(t, string(metrics.Body), `seatgrid_overlapping_seats{source="1"} 1`)
	report := r.verifyNames(both, true) // which compares with a checkpoint
	assert.False(t, report.Mended)
	assert.Equal(t, 1, report.Unmended)
	r.migrate()

	r.exec(`UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, first)
	r.settles()
	r.RequireAnswers(t, r.Query(r.run, 1, 2), r.Query(r.run, 2, 3))
	require.Equal(t, 1, r.snapshots())
}

func TestATicketThatMakesNoSenseStopsNothing(t *testing.T) {
	t.Parallel()
	r := shared(t)
	r.exec(`ALTER TABLE seatgrid.tickets DROP CONSTRAINT status_is_known, DROP CONSTRAINT stops_are_in_order`)
	r.start(1)
	r.sell()
	for _, bad := range []struct{ change, cause string }{
		{`status = 'lost'`, "has an unknown status"},
		{`to_stop = 300`, "names a seat or stop that its run lacks"},
		{`from_stop = 3`, "names a seat or stop that its run lacks"},
		{`seat = 999, seat_index = 9999`, "names a seat or stop that its run lacks"},
		{`seat = -1, seat_index = -1`, "names a seat or stop that its run lacks"},
	} {
		t.Log(bad.change)
		// The oracle knows no bad seats, so they lie off the ride that it checks.
		id := r.Sell(testcluster.Sale{Run: r.run, Seat: 9, From: 2, To: 3, Passenger: passengers})
		r.exec(fmt.Sprintf(`ALTER TABLE seatgrid.tickets DISABLE TRIGGER place_ticket; UPDATE seatgrid.tickets SET %s WHERE id = %d;
			ALTER TABLE seatgrid.tickets ENABLE ALWAYS TRIGGER place_ticket`, bad.change, id))
		r.answers()
		cause := fmt.Sprintf("ticket %d %s", id, bad.cause)
		r.names(cause)
		if bad.change == `status = 'lost'` {
			assert.False(t, r.verifyNames(cause, true).Mended)
		}
		r.exec(`UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, id)
		r.AwaitHealthy()
	}
	r.settles()
}

func TestWhatAnImportWroteIsNamedAndRepaired(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	r.sell()
	r.sell()
	trip, _ := r.Timetable.Run(r.run)

	t.Log("one run with tickets and one without")
	r.exec(pastTheGuards + fmt.Sprintf(`DELETE FROM seatgrid.runs WHERE id IN (%d, %d)`, r.run, r.other))
	r.answers()
	source := r.names("the run is missing")
	assert.Equal(t, 2, source.BadRuns)
	assert.Contains(t, strings.Join(source.BadRows, "\n"), "trip "+trip.ID+" on "+r.run.Date().String())
	assert.False(t, r.verifyNames("the run is missing", false).Mended)
	r.migrate()
	assert.True(t, r.verifyNames("the run is missing", true).Mended)
	r.settles()

	t.Log("a run's shape, its stations and its coaches")
	r.exec(pastTheGuards + fmt.Sprintf(`UPDATE seatgrid.runs SET stops = 300 WHERE id = %d;
		TRUNCATE seatgrid.shapes; DELETE FROM seatgrid.coaches WHERE coach = 1`, r.run))
	r.names("was altered")
	report := r.verifyNames("other stops or seats", true)
	assert.True(t, report.Mended)
	assert.Equal(t, 3, report.Differing)
	r.settles()

	t.Log("the edition")
	r.exec(pastTheGuards + `DELETE FROM seatgrid.edition`)
	r.names("seatgrid.edition")
	assert.True(t, r.verifyNames("seatgrid.edition", true).Mended)
	r.settles()
	require.Equal(t, 1, r.snapshots())
}
