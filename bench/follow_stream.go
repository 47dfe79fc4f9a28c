package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/prometheus/procfs"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

func (f *follower) discarderOf(db *legacy.Database) *discarder {
	return f.discarderOn(must(pgconn.Connect(f.ctx, db.ReaderURL.String()+"&replication=database")))
}

// theirLSN returns the end of the application's WAL.
func (f *follower) theirLSN() uint64 {
	var text string
	check(f.app.Databases[0].Pool.QueryRow(f.ctx, `SELECT pg_current_wal_insert_lsn()::text`).Scan(&text))
	return uint64(must(pglogrepl.ParseLSN(text)))
}

// sellInEveryDatabase commits at least once in each, so that a reader knows that it has reached the end.
func (f *follower) sellInEveryDatabase() {
	sold := map[*legacy.Database]bool{}
	for len(sold) < followedDatabases {
		sold[must(f.sellers[0].Do(f.ctx, legacy.Sell)).Database] = true
	}
}

// catchUp times one node and the discarders over the same backlogs. The node's time includes
// finding that it was away, and connecting again.
func (f *follower) catchUp() {
	backlog := min(max(f.Tickets/50, 2000), 40_000)
	var plain float64
	alternate(fmt.Sprintf("catch-up on %d of their transactions, 1 node: transactions/s", backlog), f.rounds,
		contender{"seatgrid", func() float64 {
			f.caughtUp()
			f.paused(func() {
				f.endTheirWalsenders()
				var readers []*discarder
				for _, db := range f.app.Databases {
					readers = append(readers, f.discarderOf(db))
				}
				must(legacy.Run(f.ctx, legacy.Load{Changes: int64(backlog)}, f.sellers...))
				last := f.theirLSN()
				f.sellInEveryDatabase()
				plain = float64(backlog) / seconds(func() {
					together(len(readers), func(i int) {
						readers[i].gather = time.Millisecond
						readers[i].read(func(lsn uint64, _ time.Time) bool { return lsn <= last })
					})
				})
			})
			return float64(backlog) / seconds(f.caughtUp)
		}},
		contender{"a reader that discards pgoutput", func() float64 { return plain }},
	)
}

// theirCPU adds up the CPU time of the application's server, with that of its processes that have ended.
func (f *follower) theirCPU() float64 {
	var postmaster int
	must(fmt.Sscan(string(must(os.ReadFile(filepath.Join(f.theirs.DataDir(), "postmaster.pid")))), &postmaster))
	var total procfs.ProcStat
	for _, process := range must(procfs.AllProcs()) {
		stat, err := process.Stat()
		if err == nil && (stat.PID == postmaster || stat.PPID == postmaster) {
			total.UTime += stat.UTime + uint(stat.CUTime)
			total.STime += stat.STime + uint(stat.CSTime)
		}
	}
	return total.CPUTime()
}

// cost compares the CPU time of their server with and without a node that follows it.
func (f *follower) cost() {
	cores := func(during func()) float64 {
		before := f.theirCPU()
		took := seconds(during)
		return (f.theirCPU() - before) / took
	}
	wait := func() { time.Sleep(f.Round) }
	perTransaction := func() float64 {
		before := f.theirCPU()
		committed := f.withSales(wait)
		return (f.theirCPU() - before) / float64(committed) * 1e6
	}
	f.caughtUp()
	idle := cores(wait)
	costs := alternate(fmt.Sprintf("CPU of their server at %d transactions a second: µs a transaction", changesPerSecond), f.rounds,
		contender{"followed", func() float64 {
			f.caughtUp()
			return perTransaction()
		}},
		contender{"alone", func() (cost float64) {
			f.paused(func() {
				f.endTheirWalsenders()
				cost = perTransaction()
			})
			return cost
		}},
	)
	report("cores that following adds", (costs[0].quantile(0.5)-costs[1].quantile(0.5))*changesPerSecond/1e6)
	report("cores while nothing is sold", idle)
}

// endTheirWalsenders keeps them from decoding ahead into the socket of a node that stands still.
func (f *follower) endTheirWalsenders() {
	must(f.app.Databases[0].Pool.Exec(f.ctx, `SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots WHERE active`))
}

// probeSeller returns a seller with a run of its own, which the other sellers then leave alone.
func (f *follower) probeSeller() *legacy.Seller {
	probe := f.app.Seller(f.Seed)
	all := probe.Runs
	for i := len(all) / 2; ; i++ {
		probe.Runs = all[i : i+1]
		_, err := probe.Do(f.ctx, legacy.Sell)
		if errors.Is(err, legacy.ErrSoldOut) {
			continue
		}
		check(err)
		must(probe.Do(f.ctx, legacy.Close))
		others := slices.Delete(slices.Clone(all), i, i+1)
		for _, seller := range f.sellers {
			seller.Runs = others
		}
		return probe
	}
}

// delay sells an order and cancels it. It returns how long a node's count takes to move, from the
// reply to the second commit. That commit writes only the order's row, so the join is on the path.
func (f *follower) delay(probe *legacy.Seller, base string) time.Duration {
	sold := must(probe.Do(f.ctx, legacy.Sell)).Rides[0]
	address := base + f.pathOf(must(f.tt.Ride(sold.Run, sold.From, sold.To)))
	before := fmt.Sprint(must(workload.Ask(f.ctx, address+"&consistent=true")).Trains)
	time.Sleep(time.Duration(f.random.IntN(5000)) * time.Microsecond) // out of step with the follower
	must(probe.Do(f.ctx, legacy.Close))
	committed := time.Now()
	f.await(500*time.Microsecond, func() error {
		answer, err := workload.Ask(f.ctx, address)
		if err == nil && fmt.Sprint(answer.Trains) == before {
			err = errors.New("the change does not show")
		}
		return err
	})
	return time.Since(committed)
}

func (f *follower) visible() {
	const leastSamples = 200 // in a round, so that its p99 is not simply its slowest
	f.settled()
	probe := f.probeSeller()
	f.caughtUp()
	var all series
	began := time.Now()
	committed := f.withSales(func() {
		alternate("their commit to visible, 3 nodes, with sales: p99 in ms", f.rounds,
			contender{"seatgrid", func() float64 {
				var delays series
				for began := time.Now(); time.Since(began) < f.Round || len(delays) < leastSamples; {
					delays = append(delays, milliseconds(f.delay(probe, f.members[len(delays)%len(f.members)].URL)))
				}
				all = append(all, delays...)
				return delays.quantile(0.99)
			}},
			contender{"a reader that discards pgoutput", func() float64 { return f.discarderOf(f.app.Databases[0]).delays().quantile(0.99) }},
		)
	})
	reportLatency(fmt.Sprintf("all %d of seatgrid's", len(all)), all)
	report("transactions a second that the application reached", float64(committed)/time.Since(began).Seconds())
}
