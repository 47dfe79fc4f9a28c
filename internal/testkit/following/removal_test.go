package following

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

// traces lists what a database could keep of a visitor: objects and slots.
const traces = `
	SELECT concat_ws(' ',
		(SELECT string_agg(nspname, ' ' ORDER BY oid) FROM pg_namespace),
		(SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_trigger),
		(SELECT count(*) FROM pg_replication_slots WHERE database = current_database()))`

func TestFollowingCanStartAndStopUnderRunningNodesAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	r := newRailway(t, theirServer(t), legacy.Sharded, testcluster.Options{})
	require.NoError(t, r.app.Fill(t.Context(), 100, 1))
	readTraces := func() (found []string) {
		for _, db := range r.app.Databases {
			var text string
			require.NoError(t, db.Pool.QueryRow(t.Context(), traces).Scan(&text))
			found = append(found, text)
		}
		return found
	}
	before := readTraces()
	r.AddNode()
	r.AwaitHealthy()

	r.follow(0)
	assert.NotEqual(t, before, readTraces(), "each database has a slot")

	r.mustRun("follow", "stop")
	assert.Equal(t, before, readTraces())
	r.execEverywhere(`DROP PUBLICATION seatgrid; DROP OWNED BY ` + legacy.Reader)
	testcluster.Await(t, func(t *assert.CollectT) {
		reply := testcluster.Call(t, http.MethodGet, r.address(r.Nodes[0].URL, r.everyRide()[0]), "", nil)
		row := testcluster.Decode[workload.Answer](t, reply, http.StatusOK).Trains[0]
		require.Equal(t, map[string]int{"first": 4, "second": 20, "sleeper": 6, "standing": 12}, row.Remaining)
	})
}
