package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/testkit/process"
)

type suite struct {
	name string
	run  func(*bench)
}

var suites = []suite{
	{"query", (*bench).query},
	{"nodes", (*bench).nodes},
	{"cdc", (*bench).cdc},
	{"failover", (*bench).failover},
	{"start", (*bench).start},
	{"lookup", (*bench).lookup},
	{"calls", (*bench).calls},
	{"watch", (*bench).watch},
	{"realtime", (*bench).realtime},
	{"overload", (*bench).overload},
	{"selling", (*bench).selling},
	{"follow", (*bench).follow},
}

// inputs is the railway to measure, and where it is kept.
type inputs struct {
	Feed   string `type:"path" help:"A GTFS feed (default the sample network)."`
	Plan   string `type:"path" help:"The feed's sales plan."`
	Server string `placeholder:"URL" help:"A throwaway Postgres, as its superuser, that keeps the filled databases between runs. By default a private one."`
	Days   int    `kong:"-"`
}

// bench is one run of the command.
type bench struct {
	Suites  []string `arg:"" optional:"" help:"Any of query, nodes, cdc, failover, start, lookup, calls, watch, realtime, overload, selling and follow (default all)."`
	inputs  `embed:""`
	Tickets int           `default:"100000" help:"Tickets sold. The start and lookup suites use twice as many."`
	Rounds  int           `default:"5"`
	Round   time.Duration `default:"3s" help:"The length of one round."`
	Seed    uint64        `help:"By default a fresh one."`
	NoPeers bool          `help:"Leave Redis and Postgres out of the query suite, and our own table out of the follow suite."`

	ctx      context.Context
	dir      string
	binary   string
	random   *rand.Rand
	cleanups []func()
}

// failure carries an error up to main, past the deferred clean-ups.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			fmt.Fprintln(os.Stderr, "bench:", cause.error)
			os.Exit(1)
		default:
			panic(cause)
		}
	}()
	if spec := os.Getenv(peerVariable); spec != "" {
		servePeer(ctx, spec)
		return
	}
	b := &bench{ctx: ctx}
	kong.Parse(b, kong.Name("bench"))
	b.scoped(b.run)
}

// scoped runs f, and then the clean-ups that f registered, the latest first.
func (b *bench) scoped(f func()) {
	defer func(outer int) {
		for len(b.cleanups) > outer {
			last := b.cleanups[len(b.cleanups)-1]
			b.cleanups = b.cleanups[:len(b.cleanups)-1]
			last()
		}
	}(len(b.cleanups))
	f()
}

func (b *bench) cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

func (b *bench) sample() (feed, plan string) {
	feed = filepath.Join(b.dir, "sample")
	check(sample.Write(feed))
	return feed, filepath.Join(feed, "plan.yaml")
}

// postgres starts a private server.
func (b *bench) postgres() *postgres.Server {
	server := must(postgres.Start(b.ctx, postgres.Options{Settings: map[string]string{"shared_buffers": "2GB", "max_wal_size": "8GB"}}))
	b.cleanup(func() { _ = server.Stop() })
	return server
}

func (b *bench) run() {
	chosen := suites
	if len(b.Suites) > 0 {
		chosen = nil
		for _, name := range b.Suites {
			i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
			if i < 0 {
				check(fmt.Errorf("there is no suite %q; see --help", name))
			}
			chosen = append(chosen, suites[i])
		}
	}
	b.Seed = cmp.Or(b.Seed, rand.Uint64N(1e9))
	b.random = rand.New(rand.NewPCG(b.Seed, 0))
	b.dir = must(os.MkdirTemp("", "seatgrid-bench"))
	b.cleanup(func() { os.RemoveAll(b.dir) })
	if b.Feed == "" {
		b.Feed, b.Plan = b.sample()
	}
	b.Days = days
	b.binary = must(process.Build(b.ctx, b.dir))
	if b.Server == "" {
		b.Server = b.postgres().URL("postgres")
	}
	fmt.Printf("%s, %d cores, seed %d; %d rounds of %s; each figure is a median with its range\n", runtime.Version(), runtime.NumCPU(), b.Seed, b.Rounds, b.Round)
	for _, s := range chosen {
		b.scoped(func() { s.run(b) })
	}
}
