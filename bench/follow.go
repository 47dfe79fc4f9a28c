package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

const (
	followedDatabases = 2
	followedSellers   = 8
	// followRounds is the most rounds of a figure, because the suite's set-up alone takes minutes.
	followRounds = 3
)

// follower is a cluster beside the sharded legacy application.
type follower struct {
	*cluster
	app *legacy.App
	// theirs is the application's own server, so that its CPU time can be told from ours.
	theirs  *postgres.Server
	sellers []*legacy.Seller
	rounds  int
}

func (b *bench) follow() {
	f := b.newFollower()
	f.firstLoad()
	if !b.NoPeers {
		f.queryRate()
	}
	f.catchUp()
	f.cost()
	for len(f.members) < 3 {
		f.add()
	}
	f.visible()
	f.checkCounts()
}

func (b *bench) newFollower() *follower {
	f := &follower{rounds: min(b.Rounds, followRounds)}
	f.theirs = b.postgres()
	var urls []string
	for i := range followedDatabases {
		urls = append(urls, must(f.theirs.CreateDatabase(b.ctx, fmt.Sprint("sales_", i+1))))
	}

	// Our side is of no use to a later run, whose application has new databases, so --server does not keep it.
	f.cluster = b.railwayIn([]string{b.postgres().URL("postgres")}, 0).serve(0)

	fmt.Fprintf(os.Stderr, "selling %d tickets in the legacy application…\n", b.Tickets)
	f.app = must(legacy.Install(b.ctx, urls, legacy.Options{
		Shape: legacy.Sharded, Timetable: f.tt, First: firstDay, Days: days, Passengers: max(b.Tickets*2/3, 1),
	}))
	b.cleanup(f.app.Close)
	check(f.app.Fill(b.ctx, b.Tickets, 1))
	for _, db := range f.app.Databases {
		must(db.Pool.Exec(b.ctx, `VACUUM FREEZE`)) // or the first reader would pay for setting hint bits
	}
	f.sellers = f.app.Sellers(followedSellers, b.Seed)
	return f
}

// caughtUp waits until every node has all that the application has committed.
func (f *follower) caughtUp() {
	wide := batches(f.queries(10))[0].body
	for _, base := range f.bases() {
		f.await(5*time.Millisecond, func() error {
			_, err := request{path: "/v1/availability/batch?consistent=true", body: wide}.send(f.ctx, base, http.StatusOK)
			return err
		})
	}
}

// copyToNowhere runs the mapping's query on every shard, in both databases at once, and discards the rows.
func (f *follower) copyToNowhere() {
	parts := must(mapping.Parse("mapping.yaml", []byte(f.app.Mapping()))).Parts
	together(followedDatabases, func(i int) {
		conn := must(pgx.Connect(f.ctx, f.app.Databases[i].ReaderURL.String()))
		defer conn.Close(f.ctx)
		for _, part := range parts {
			must(conn.PgConn().CopyTo(f.ctx, io.Discard, "COPY ("+part.Query+") TO STDOUT"))
		}
	})
}

// firstLoad times one load: from the moment that the mapping is set, until a node answers from it.
func (f *follower) firstLoad() {
	plain := seconds(f.copyToNowhere)
	check(f.app.FollowFrom(f.ctx, f.store))
	before := f.theirCPU()
	load := seconds(func() {
		f.add()
		f.caughtUp()
	})
	fmt.Printf("\nfirst load of %d followed tickets, once, with the start of one node\n", f.Tickets)
	report("seconds", load)
	report("seconds for COPY of the query to nowhere", plain)
	report("÷ COPY", load/plain)
	report("CPU seconds of their server", f.theirCPU()-before)
	f.checkCounts()
}

// queryRate compares the node with one that has as many tickets in seatgrid's own table.
func (f *follower) queryRate() {
	f.scoped(func() {
		own := f.bench.railway(1, f.Tickets).serve(1).settled()
		requests := f.load(availability(f.queries(drawn)))
		measure := func(c, other *cluster) func() float64 {
			return func() (rate float64) {
				base := c.settled().bases()[0]
				if c == f.cluster {
					f.caughtUp()
				}
				other.paused(func() { rate = requests.rate(base) })
				return rate
			}
		}
		followed, inOwnTable := measure(f.cluster, own), measure(own, f.cluster)
		followed() // each builds its ride index on first use
		inOwnTable()
		alternate("availability, 1 node, idle: requests/s", f.rounds, contender{"followed tickets", followed}, contender{"tickets in our own table", inOwnTable})
	})
}

// withSales runs measure while the application makes changesPerSecond transactions a second, and
// returns how many it made.
func (f *follower) withSales(measure func()) int64 {
	ctx, stop := context.WithCancel(f.ctx)
	var (
		selling   sync.WaitGroup
		committed int64
		err       error
	)
	defer stop()
	selling.Go(func() { committed, err = legacy.Run(ctx, legacy.Load{Rate: changesPerSecond}, f.sellers...) })
	measure()
	stop()
	selling.Wait()
	check(err)
	return committed
}

// checkCounts compares a sample of a node's answers with the application's tables.
func (f *follower) checkCounts() {
	f.caughtUp()
	var rows []workload.Row
	var rides []legacy.Ride
	for _, q := range f.queries(checked / 10) {
		for _, row := range must(workload.Ask(f.ctx, f.bases()[0]+q.Path()+"&consistent=true")).Trains {
			run, _, _ := f.tt.FindRun(row.TripID, row.Ride().Day)
			rows = append(rows, row)
			rides = append(rides, legacy.Ride{Run: run, From: row.FromStop, To: row.ToStop})
		}
	}
	for i, want := range must(f.app.Remaining(f.ctx, rides...)) {
		if !maps.Equal(want, rows[i].Remaining) {
			check(fmt.Errorf("%+v: the answer has %v and the application has %v", rows[i].Ride(), rows[i].Remaining, want))
		}
	}
}
