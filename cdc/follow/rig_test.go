package follow_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/setup"
	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// rig is a cluster beside a railway's application, which has a server of its own.
type rig struct {
	*testcluster.Cluster
	t      *testing.T
	server *postgres.Server
	app    *legacy.App
	seller *legacy.Seller
	// rides are those that the seller has touched lately.
	rides []legacy.Ride
}

// newRig returns once a first load is done.
func newRig(t *testing.T, shape legacy.Shape, options testcluster.Options, databases ...string) *rig {
	r := &rig{t: t, server: pgtest.Server(t, pgtest.Options{})}
	options.Days = 2
	r.Cluster = testcluster.Start(t, options)
	var urls []string
	for _, name := range databases {
		url, err := r.server.CreateDatabase(t.Context(), name)
		require.NoError(t, err)
		urls = append(urls, url)
	}
	var err error
	r.app, err = legacy.Install(t.Context(), urls, legacy.Options{Shape: shape, Timetable: r.Timetable, First: r.First, Days: r.Days + 1})
	require.NoError(t, err)
	t.Cleanup(r.app.Close)
	require.NoError(t, r.app.Fill(t.Context(), 500, 1))
	r.seller = r.app.Seller(1)
	r.seller.Runs = nil
	for run := range r.Timetable.Runs(r.First+1, r.First+1) {
		r.seller.Runs = append(r.seller.Runs, run)
	}
	r.seller.Runs = r.seller.Runs[:3]
	r.sell(10)
	r.set(r.app.Mapping())
	r.requireRight()
	return r
}

func (r *rig) set(text string) {
	m, err := mapping.Parse("mapping.yaml", []byte(text))
	require.NoError(r.t, err)
	_, err = setup.Set(r.t.Context(), r.Store, m, "mapping.yaml", []byte(text))
	require.NoError(r.t, err)
}

// sell makes changes of every kind, the last of which is a sale.
func (r *rig) sell(changes int) {
	r.rides = nil
	for i := range changes {
		step := r.seller.Step
		if i == changes-1 {
			step = func(ctx context.Context) (legacy.Change, error) { return r.seller.Do(ctx, legacy.Sell) }
		}
		change, err := step(r.t.Context())
		require.NoError(r.t, err)
		r.rides = append(r.rides, change.Rides...)
	}
}

// exec runs SQL in the first database, as its owner.
func (r *rig) exec(sql string) {
	r.t.Helper()
	_, err := r.app.Databases[0].Pool.Exec(r.t.Context(), sql)
	require.NoError(r.t, err)
}

// holds reports whether a condition holds in the first database.
func (r *rig) holds(t require.TestingT, sql string) (yes bool) {
	require.NoError(t, r.app.Databases[0].Pool.QueryRow(r.t.Context(), sql).Scan(&yes))
	return yes
}

func (r *rig) await(sql string) {
	r.t.Helper()
	testcluster.Await(r.t, func(t *assert.CollectT) { assert.True(t, r.holds(t, sql), sql) })
}

// ask makes a consistent read of a ride.
func (r *rig) ask(t require.TestingT, ride legacy.Ride) testcluster.Reply {
	url := r.Nodes[0].URL + r.Query(ride.Run, ride.From, ride.To).Path() + "&consistent=true"
	return testcluster.Call(t, http.MethodGet, url, "", nil)
}

// remaining waits for a consistent read to succeed, and returns its count.
func (r *rig) remaining(ride legacy.Ride) map[string]int {
	r.t.Helper()
	var answer workload.Answer
	testcluster.Await(r.t, func(t *assert.CollectT) {
		answer = testcluster.Decode[workload.Answer](t, r.ask(t, ride), http.StatusOK)
	})
	trip, _ := r.Timetable.Run(ride.Run)
	for _, row := range answer.Trains {
		if row.TripID == trip.ID && row.ServiceDate == ride.Run.Date().String() {
			return row.Remaining
		}
	}
	require.FailNow(r.t, "the answer lacks the ride")
	return nil
}

// requireRight requires the first answer that is given about each recent ride to equal the railway's own tables.
func (r *rig) requireRight() {
	r.t.Helper()
	want, err := r.app.Remaining(r.t.Context(), r.rides...)
	require.NoError(r.t, err)
	for i, ride := range r.rides {
		require.Equal(r.t, want[i], r.remaining(ride))
	}
}

// requireSameRows requires verify to find every ticket as the railway has it.
func (r *rig) requireSameRows() {
	r.t.Helper()
	differences, err := r.Nodes[0].Follower.Verify(r.t.Context(), func(string) bool { return true }, false)
	require.NoError(r.t, err)
	require.Empty(r.t, differences)
}

func (r *rig) status(t require.TestingT) []mirror.Status {
	statuses, err := mirror.Statuses(r.t.Context(), r.Store)
	require.NoError(t, err)
	return statuses
}

// awaitFault waits for the first database's fault to name a cause.
func (r *rig) awaitFault(cause string) {
	r.t.Helper()
	testcluster.Await(r.t, func(t *assert.CollectT) { assert.Contains(t, r.status(t)[0].Fault, cause) })
}

// tickets counts the followed tickets in all sources.
func (r *rig) tickets(t require.TestingT, condition string) (count int) {
	for _, db := range r.Store.Sources {
		var n int
		require.NoError(t, db.Pool.QueryRow(r.t.Context(), `SELECT count(*) FROM seatgrid.followed_tickets WHERE `+condition).Scan(&n))
		count += n
	}
	return count
}
