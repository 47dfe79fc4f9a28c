package chaos

import (
	"context"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// following is a cluster beside an application with two databases. Faults strike the first
// database. The second shares a server with a source, and so meets that source's faults.
type following struct {
	*traffic
	app    *legacy.App
	server *postgres.Server
	link   *proxy.Proxy
	runs   []rail.RunID
	// histories has every state of each database. changing must be held to change a database or its history.
	histories [2]*history
	changing  sync.Mutex
}

func startFollowing(t *testing.T, shape legacy.Shape, seed uint64) *following {
	c := newCluster(t, 3)
	f := &following{traffic: &traffic{cluster: c, seed: seed, modes: []mode{plain, consistent, fresh}}}
	f.allowedCounts = f.countsOfAnyPair
	f.server = pgtest.Server(t, pgtest.Options{Settings: map[string]string{"shared_buffers": "32MB"}})
	second, err := c.servers[1].CreateDatabase(t.Context(), "sales")
	require.NoError(t, err)
	f.app, err = legacy.Install(t.Context(), []string{f.server.URL("postgres"), second},
		legacy.Options{Shape: shape, Timetable: c.Timetable, First: c.First, Days: c.Days})
	require.NoError(t, err)
	t.Cleanup(f.app.Close)
	f.link = f.putBehindProxy(f.app.Databases[0])
	f.putBehindProxy(f.app.Databases[1])

	// One train in each source, tomorrow, so that none leaves meanwhile.
	for source := range rail.Source(sources) {
		i := slices.IndexFunc(c.Timetable.Trips, func(trip timetable.Trip) bool { return trip.Source == source })
		trip, run := c.Run(timetable.TripIndex(i), 1)
		f.runs = append(f.runs, run)
		for _, stops := range [][2]rail.Stop{{1, rail.Stop(len(trip.Calls))}, {1, 2}} {
			f.searches = append(f.searches, f.search(c.Query(run, stops[0], stops[1])))
		}
	}
	f.histories = [2]*history{newHistory(), newHistory()}

	require.NoError(t, f.app.FollowFrom(t.Context(), c.Store))
	require.NoError(t, together(c.hosts, (*host).start))
	f.awaitAnswers()
	return f
}

// putBehindProxy gives a database an address that the nodes can reach from their own networks.
func (f *following) putBehindProxy(db *legacy.Database) *proxy.Proxy {
	link, err := proxy.Start(gateway()+":0", db.ReaderURL.Host)
	require.NoError(f.t, err)
	f.t.Cleanup(link.Close)
	db.ReaderURL, err = url.Parse(link.URL(db.ReaderURL.String()))
	require.NoError(f.t, err)
	return link
}

// awaitAnswers waits until every node gives consistent answers. Like all others, they are checked later.
func (f *following) awaitAnswers() {
	f.t.Helper()
	testcluster.Await(f.t, func(t *assert.CollectT) {
		for _, h := range f.running() {
			e := f.ask(h, f.searches[0], consistent, nil)
			require.Equal(t, http.StatusOK, e.reply.Status, "%s: %v %s", h.name, e.err, e.reply.Body)
		}
	})
}

// change runs a function that may change a database, and records what the database holds afterwards.
// It waits for a database that is down, since only that can tell whether a commit has survived.
func (f *following) change(do func() *legacy.Database) {
	f.changing.Lock()
	defer f.changing.Unlock()
	sent := time.Now()
	db := do()
	known := time.Now()
	h := f.histories[slices.Index(f.app.Databases, db)]
	ctx, cancel := context.WithTimeout(context.Background(), testcluster.Patience)
	defer cancel()
	claims, err := f.app.Claims(ctx, db, f.runs)
	for err != nil && pace.Sleep(ctx, 20*time.Millisecond) {
		claims, err = f.app.Claims(ctx, db, f.runs)
		known = time.Now()
	}
	assert.NoError(f.t, err)
	h.states = append(h.states, runState{claims: claims, sent: sent, known: known})
}

// startSelling sells until stop, which returns how many transactions are known to have committed.
func (f *following) startSelling() (stop func() int) {
	ctx, cancel := context.WithCancel(context.Background())
	seller := f.app.Seller(f.seed)
	seller.Runs = f.runs
	commits := 0
	var selling sync.WaitGroup
	selling.Go(func() {
		for pace.Sleep(ctx, readEvery) {
			f.change(func() *legacy.Database {
				change, err := seller.Step(context.Background())
				if err == nil {
					commits++
				}
				return change.Database
			})
		}
	})
	stop = func() int {
		cancel()
		selling.Wait()
		return commits
	}
	f.t.Cleanup(func() { stop() })
	return stop
}

// countsOfAnyPair returns the counts that a reply may show. The databases are followed apart, so
// any allowed state of one may meet any allowed state of the other.
func (f *following) countsOfAnyPair(ride timetable.Ride, floor, arrived time.Time) iter.Seq[map[string]int] {
	return func(yield func(map[string]int) bool) {
		asked := legacy.Ride{Run: ride.Run, From: ride.From, To: ride.To}
		for _, one := range slices.Backward(f.histories[0].allowed(floor, arrived)) {
			for _, other := range slices.Backward(f.histories[1].allowed(floor, arrived)) {
				if !yield(f.app.RemainingAfter(slices.Concat(one.claims, other.claims), asked)) {
					return
				}
			}
		}
	}
}

func TestChaosWhileFollowing(t *testing.T) {
	seed := uint64(setting(t, "SEATGRID_CHAOS_SEED", 1))
	total := setting(t, "SEATGRID_CHAOS_FAULTS", 3)
	shape := legacy.Shapes[(seed+1)%2]
	t.Logf("SEATGRID_CHAOS_FAULTS=%d SEATGRID_CHAOS_SEED=%d, %s", total, seed, shape)
	f := startFollowing(t, shape, seed)
	stopSelling, stopReading := f.startSelling(), f.start()
	defer func() {
		stopReading()
		commits := stopSelling()
		t.Logf("the application made %d commits", commits)
		assert.Positive(t, commits)
		assert.Len(t, f.report().answers, 4, "each kind of read must have been answered")
	}()

	random := rand.New(rand.NewPCG(seed, 2<<32))
	for done := range total {
		// Each kind first comes once, in order and briefly. Later ones may outlast the timeouts that start a failover.
		kind, hold := done, 300*time.Millisecond
		if done >= len(followingFaults) {
			kind, hold = random.IntN(len(followingFaults)), time.Duration(random.Int64N(int64(noticed)))
		}
		fault := followingFaults[kind]
		began := time.Now()
		require.NoError(t, fault.do(f, hold), fault.name)
		struck := time.Now()
		f.awaitAnswers()
		t.Logf("%s %s, for %.1f s; answering after %.1f s", began.Format(clockTime), fault.name, struck.Sub(began).Seconds(), time.Since(struck).Seconds())
	}
	stopSelling()
	f.awaitHealthy()
	f.askEverything()
	assert.Empty(t, f.verify().Differences)
}
