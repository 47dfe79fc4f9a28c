package following

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	days       = 2
	passengers = 60
)

// The trains are small, so that seats change hands often.
const salesPlan = `
consists:
  small:
    - {coaches: [1], class: first, seats: 4, row: "AC DF"}
    - {coaches: [2, 3], class: second, seats: 10, row: "ABC DF"}
    - {coaches: [4], class: sleeper, seats: 6, berths: [lower, middle, upper]}
    - {class: standing, seats: 12, numbered: false}
trains:
  - {match: "G*", consist: small, source: 1}
  - {match: "*", consist: small, source: 2}
`

// A day train, a night train whose later stops are on the next day, and one that calls at A twice.
var trips = []string{"day G1 ABCDE 08:00", "night Z2 EDCBA 22:00", "loop L3 ABCAD 10:00"}

// railway is an application in two databases, and a cluster with two sources that can follow it.
type railway struct {
	*testcluster.Cluster
	t   *testing.T
	app *legacy.App
}

// newRailway starts no node and sets no mapping.
func newRailway(t *testing.T, server *postgres.Server, shape legacy.Shape, options testcluster.Options) *railway {
	var theirs []string
	for _, suffix := range []string{"_1", "_2"} {
		url, err := server.CreateDatabase(t.Context(), string(shape)+suffix)
		require.NoError(t, err)
		theirs = append(theirs, url)
	}
	parsed, err := plan.Parse("plan.yaml", []byte(salesPlan))
	require.NoError(t, err)
	options.Sources, options.Now = 2, testdb.Day0.UTC()
	options.Days = days + 1 // so that the last night train can be boarded after midnight
	options.Timetable = testfeed.Timetable(t, testdb.Day0, parsed, options.Sources, trips...)
	r := &railway{Cluster: testcluster.Prepare(t, options), t: t}
	r.app, err = legacy.Install(t.Context(), theirs, legacy.Options{Shape: shape, Timetable: r.Timetable, First: r.First, Days: days, Passengers: passengers})
	require.NoError(t, err)
	t.Cleanup(r.app.Close)
	return r
}

// theirServer starts a server for the application. A consistent read waits until that server has flushed
// its WAL, which the short delay makes quick even while another test's transaction is open.
func theirServer(t *testing.T) *postgres.Server {
	return pgtest.Server(t, pgtest.Options{Settings: map[string]string{"shared_buffers": "32MB", "wal_writer_delay": "5ms"}})
}

func forBothShapes(t *testing.T, test func(*testing.T, *postgres.Server, legacy.Shape)) {
	t.Parallel()
	server := theirServer(t)
	for _, shape := range legacy.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			test(t, server, shape)
		})
	}
}

// command runs seatgrid against the cluster, and returns all that it printed.
func (r *railway) command(args ...string) (string, error) {
	command := exec.CommandContext(r.t.Context(), testcluster.Binary(r.t), args...)
	command.Env = append(os.Environ(), "SEATGRID_DB="+strings.Join(r.URLs, ","), "SEATGRID_KEY="+r.Keys[state.RoleOps])
	if len(r.Nodes) > 0 {
		command.Env = append(command.Env, "SEATGRID_SERVER="+r.Nodes[0].URL)
	}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (r *railway) mustRun(args ...string) string {
	r.t.Helper()
	output, err := r.command(args...)
	require.NoError(r.t, err, output)
	return output
}

func (r *railway) mappingFile() string {
	file := filepath.Join(r.t.TempDir(), "mapping.yaml")
	require.NoError(r.t, os.WriteFile(file, []byte(r.app.Mapping()), 0o600))
	return file
}

// follow takes the steps of the manual, and waits for the first load.
func (r *railway) follow(nodes int) {
	r.mustRun("follow", "check", r.mappingFile())
	r.mustRun("follow", "set", r.mappingFile())
	for range nodes {
		r.AddNode()
	}
	r.AwaitHealthy()
	// Until the load is complete a node may refuse, but its first answer must be right.
	for _, ride := range r.everyRide() {
		if ride.From == 1 && ride.To == 2 {
			var answer workload.Answer
			testcluster.Await(r.t, func(t *assert.CollectT) {
				reply := testcluster.Call(t, http.MethodGet, r.address(r.Nodes[0].URL, ride), "", nil)
				answer = testcluster.Decode[workload.Answer](t, reply, http.StatusOK)
			})
			r.requireRight(answer, ride, "the first load")
		}
	}
}

// everyRide returns each run's rides between two different stations.
func (r *railway) everyRide() (rides []legacy.Ride) {
	for _, run := range r.app.Seller(0).Runs {
		trip, _ := r.Timetable.Run(run)
		for from := range trip.Calls {
			for to := from + 1; to < len(trip.Calls); to++ {
				if trip.Calls[from].Station != trip.Calls[to].Station {
					rides = append(rides, legacy.Ride{Run: run, From: rail.Stop(from + 1), To: rail.Stop(to + 1)})
				}
			}
		}
	}
	return rides
}

func (r *railway) address(base string, ride legacy.Ride) string {
	return base + r.Query(ride.Run, ride.From, ride.To).Path() + "&consistent=true"
}

// requireCount requires a node's consistent answer about a ride's stations to equal the application's tables.
func (r *railway) requireCount(base string, ride legacy.Ride, after string) {
	r.t.Helper()
	trip, _ := r.Timetable.Run(ride.Run)
	if trip.Calls[ride.From-1].Station == trip.Calls[ride.To-1].Station {
		ride.To-- // nobody can ask from a station to itself
	}
	answer, err := workload.Ask(r.t.Context(), r.address(base, ride))
	require.NoError(r.t, err, "after %s", after)
	r.requireRight(answer, ride, after)
}

// requireRight requires an answer to show a ride's run, and each of its rows to equal the application's tables.
func (r *railway) requireRight(answer workload.Answer, ride legacy.Ride, after string) {
	r.t.Helper()
	var shown []legacy.Ride
	for _, row := range answer.Trains {
		run, _, _ := r.Timetable.FindRun(row.TripID, row.Ride().Day)
		shown = append(shown, legacy.Ride{Run: run, From: row.FromStop, To: row.ToStop})
	}
	require.True(r.t, slices.ContainsFunc(shown, func(s legacy.Ride) bool { return s.Run == ride.Run }), "%+v is not among %+v", ride, shown)
	want, err := r.app.Remaining(r.t.Context(), shown...)
	require.NoError(r.t, err)
	for i, row := range answer.Trains {
		require.Equal(r.t, want[i], row.Remaining, "%+v after %s", row.Ride(), after)
	}
}

// requireEveryCount asks about each leg of every run, and each ride from its first stop, of each node in turn.
func (r *railway) requireEveryCount(after string) {
	r.t.Helper()
	for i, ride := range r.everyRide() {
		if ride.From == 1 || ride.To == ride.From+1 {
			r.requireCount(r.Nodes[i%len(r.Nodes)].URL, ride, after)
		}
	}
}
