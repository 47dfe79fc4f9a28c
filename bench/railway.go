package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

const (
	days = 15
	// changesPerSecond is the load of the rounds "with writes".
	changesPerSecond = 2000
)

// The railway's clock starts the day before the window, so every run is on sale.
var (
	clockStart = time.Date(2031, 3, 2, 4, 0, 0, 0, time.UTC)
	firstDay   = rail.DateOf(clockStart) + 1
)

// railway is some sources with the feed imported and tickets sold.
type railway struct {
	*bench
	urls    []string
	store   *source.Cluster
	tt      *timetable.Timetable
	tickets int
	key     string
}

// database returns the URL of a database on the server, which it creates if need be.
func (b *bench) database(name string) string {
	admin := must(pgx.Connect(b.ctx, b.Server))
	defer admin.Close(b.ctx)
	var exists bool
	check(admin.QueryRow(b.ctx, `SELECT count(*) > 0 FROM pg_database WHERE datname = $1`, name).Scan(&exists))
	if !exists {
		must(admin.Exec(b.ctx, `CREATE DATABASE `+pgx.Identifier{name}.Sanitize()))
	}
	address := must(url.Parse(b.Server))
	address.Path = name
	return address.String()
}

func (b *bench) railway(sources, tickets int) *railway {
	var urls []string
	for source := range sources {
		urls = append(urls, b.database(fmt.Sprintf("bench_%04x_%d_%d_of_%d", uint16(xxhash.Sum64String(filepath.Base(b.Feed))), tickets, source+1, sources)))
	}
	return b.railwayIn(urls, tickets)
}

// railwayIn opens the given databases, and fills them unless an earlier run has.
func (b *bench) railwayIn(urls []string, tickets int) *railway {
	r := &railway{bench: b, urls: urls, tickets: tickets}
	check(source.Migrate(b.ctx, r.urls))
	r.store = must(source.Open(b.ctx, r.urls))
	b.cleanup(func() {
		r.forgetStream()
		r.store.Close()
	})
	if _, err := importer.New(r.store).Catalog(b.ctx, nil); errors.Is(err, importer.ErrNoTimetable) {
		r.fill()
	}
	r.forgetStream()
	r.tt = must(importer.New(r.store).Catalog(b.ctx, nil)).Timetable
	r.key = must(state.RegistryOf(r.store).AddKey(b.ctx, fmt.Sprint("bench-", time.Now().UnixNano()), state.RoleOps))
	return r
}

func (r *railway) fill() {
	fmt.Fprintf(os.Stderr, "selling %d tickets…\n", r.tickets)
	salesPlan := plan.Default()
	if r.Plan != "" {
		salesPlan = must(plan.Read(r.Plan))
	}
	tt := must(timetable.Build(must(gtfs.Read(r.Feed, nil)), salesPlan, len(r.urls)))
	must(importer.New(r.store).ImportTimetable(r.ctx, tt, firstDay, r.Days, nil))
	check(simulate.Fill(r.ctx, r.store, simulate.FillOptions{Tickets: r.tickets, Seed: 1, Exclusive: true}))
	r.exec(`VACUUM (FREEZE, ANALYZE) seatgrid.tickets, seatgrid.runs`)
}

// forgetStream leaves the sources as if no node had ever run.
func (r *railway) forgetStream() {
	ctx := context.WithoutCancel(r.ctx)
	for _, source := range r.store.Sources {
		must(source.DropSlot(ctx))
		must(source.Pool.Exec(ctx, `TRUNCATE seatgrid.journal, seatgrid.checkpoints, seatgrid.nodes CASCADE`))
	}
}

// exec runs a statement on every source.
func (r *railway) exec(sql string, arguments ...any) {
	for _, source := range r.store.Sources {
		must(source.Pool.Exec(r.ctx, sql, arguments...))
	}
}

// passengers is how many people hold the filled tickets.
func (r *railway) passengers() int { return r.tickets * 2 / 3 }

func (r *railway) queries(n int) []workload.Query {
	queries := make([]workload.Query, n)
	for i := range queries {
		queries[i] = workload.Draw(r.random, r.tt, firstDay, days)
	}
	return queries
}

// checkAnswers compares a sample of a server's answers with SQL.
func (r *railway) checkAnswers(base string, n int) {
	for _, q := range r.queries(n) {
		check(workload.Check(r.ctx, r.store, r.tt, base, q, rail.InstantOf(clockStart)))
	}
}

// withWrites runs f while tickets change, and reports the rate that the writer reached.
func (r *railway) withWrites(f func()) {
	ctx, stop := context.WithCancel(r.ctx)
	var (
		writing sync.WaitGroup
		totals  simulate.Totals
		err     error
	)
	seed := r.random.Uint64()
	began := time.Now()
	writing.Go(func() {
		totals, err = simulate.Run(ctx, r.store, simulate.Options{Rate: changesPerSecond, Seed: seed, Workers: 8, Now: func() time.Time { return clockStart }})
	})
	defer func() {
		stop()
		writing.Wait()
		check(err)
		fmt.Printf("  (the writer made %.0f changes a second)\n", float64(totals.Changes())/time.Since(began).Seconds())
	}()
	f()
}

// together runs f for each index at once, and passes the first failure on.
func together(n int, f func(i int)) {
	var all sync.WaitGroup
	failures := make([]error, n)
	for i := range n {
		all.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failed, ok := cause.(failure)
					if !ok {
						panic(cause)
					}
					failures[i] = failed.error
				}
			}()
			f(i)
		})
	}
	all.Wait()
	check(errors.Join(failures...))
}
