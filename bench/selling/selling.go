// Package selling measures the allocator beside a transaction for each order, and its choice of
// seats beside first fit.
package selling

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/postgres"
	"github.com/seatgrid/seatgrid/internal/sample"
	"github.com/seatgrid/seatgrid/store"
	"github.com/seatgrid/seatgrid/timetable"
)

const (
	rounds    = 5
	hotTrains = 4
	days      = 40
	class     = "second"
)

// Demands, as the seat-legs asked for over those that the trains have.
var demands = []float64{1, 3}

// seller decides every order, and returns when all are durable.
type seller func(ctx context.Context, orders []order) error

// bench is one node on a database that waits for its disk.
type bench struct {
	*node.Node
	url    string
	tt     *timetable.Timetable
	trains []*timetable.Trip
	// day is the last that a round has used.
	day timetable.Date
	// passengers is how many there have been.
	passengers int
}

// Run starts a private Postgres and a node, and prints the comparisons.
func Run(ctx context.Context, out io.Writer) (err error) {
	server, err := postgres.Start(ctx, postgres.Options{Durable: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	b := new(bench)
	if b.url, err = server.CreateDatabase(ctx, "selling"); err != nil {
		return err
	}
	if err := b.start(ctx); err != nil {
		return err
	}
	defer b.Close()
	if err := b.compareSpeed(ctx, out); err != nil {
		return err
	}
	b.compareSeating(out)
	return nil
}

func (b *bench) start(ctx context.Context) error {
	urls := []string{b.url}
	if err := store.Migrate(ctx, urls); err != nil {
		return err
	}
	cluster, err := store.Open(ctx, urls)
	if err != nil {
		return err
	}
	defer cluster.Close()
	tt, err := sample.Timetable(1)
	if err != nil {
		return err
	}
	b.day = timetable.DateOf(time.Now().In(tt.Zone))
	if _, err := cluster.Publish(ctx, tt, b.day, days, nil); err != nil {
		return err
	}
	config := node.Defaults()
	config.HTTP, config.Log = "127.0.0.1:0", slog.New(slog.DiscardHandler)
	if config.Cluster, err = node.FreeClusterAddress(); err != nil {
		return err
	}
	if b.Node, err = node.Start(ctx, urls, config); err != nil {
		return err
	}
	if err := b.AwaitReady(ctx); err != nil {
		b.Close()
		return err
	}
	b.tt = b.Railway().Timetable
	for i := range b.tt.Trips {
		if _, ok := b.tt.Trips[i].Consist.Class(class); ok {
			b.trains = append(b.trains, &b.tt.Trips[i])
		}
	}
	slices.SortStableFunc(b.trains, func(x, y *timetable.Trip) int { return seatsOf(y)*len(y.Calls) - seatsOf(x)*len(x.Calls) })
	b.trains = b.trains[:hotTrains]
	return nil
}

func (b *bench) compareSpeed(ctx context.Context, out io.Writer) error {
	// The baseline gets the number of connections that suits it best.
	var connections int
	var best float64
	for _, n := range []int{4, 16, 48} {
		rate, err := b.round(ctx, 0, demands[0], b.baseline(n))
		if err != nil {
			return err
		}
		if rate > best {
			connections, best = n, rate
		}
	}
	if _, err := b.round(ctx, 0, demands[0], b.product); err != nil {
		return err
	}
	fmt.Fprintf(out, "Tickets a second on %d hot trains of %d seats and %d stops, with fsync on, until every order is decided.\n",
		hotTrains, seatsOf(b.trains[0]), len(b.trains[0].Calls))
	fmt.Fprintf(out, "Neither side goes through HTTP. The baseline uses FOR UPDATE SKIP LOCKED on %d connections.\n", connections)
	for _, demand := range demands {
		fmt.Fprintf(out, "\ndemand %g× the seat-legs\n%-8s %10s %10s %7s\n", demand, "round", "seatgrid", "baseline", "ratio")
		var rates [2][]float64
		for round := range uint64(rounds) {
			for side, sell := range []seller{b.product, b.baseline(connections)} {
				rate, err := b.round(ctx, round, demand, sell)
				if err != nil {
					return err
				}
				rates[side] = append(rates[side], rate)
			}
			printRates(out, fmt.Sprint(round+1), rates[0][round], rates[1][round])
		}
		printRates(out, "median", median(rates[0]), median(rates[1]))
	}
	return nil
}

func printRates(out io.Writer, name string, product, baseline float64) {
	fmt.Fprintf(out, "%-8s %10.0f %10.0f %7.2f\n", name, product, baseline, product/baseline)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// round sells a new day's hot trains, and returns the tickets a second.
func (b *bench) round(ctx context.Context, seed uint64, demand float64, sell seller) (float64, error) {
	b.day++
	orders := b.draw(seed, demand)
	if err := b.stockBaseline(ctx); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := sell(ctx, orders); err != nil {
		return 0, err
	}
	took := time.Since(began)
	var tickets float64
	err := b.Cluster.First().Pool.QueryRow(ctx, `SELECT count(*) FROM seatgrid.tickets WHERE service_date = $1`, b.day.UTC()).Scan(&tickets)
	return tickets / took.Seconds(), err
}
