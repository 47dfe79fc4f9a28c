package main

import (
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	hotTrains = 4
	hotClass  = "second"
	// spareDays are left unsold for the orders through HTTP.
	spareDays = 30
)

// demands are the seat-legs asked for, over those that the trains have.
var demands = []float64{1, 3}

// sale is the sample network on a Postgres that waits for its disk.
type sale struct {
	*railway
	trains []*timetable.Trip
	// day is the last that a round has used.
	day rail.Date
	// buyers is how many passengers there have been.
	buyers int
}

func (b *bench) selling() {
	server := must(postgres.Start(b.ctx, postgres.Options{Durable: true}))
	b.cleanup(func() { _ = server.Stop() })
	defer func(was inputs) { b.inputs = was }(b.inputs)
	b.Feed, b.Plan = b.sample()
	b.Server = server.URL("postgres")
	b.Days = 4 + 2*len(demands)*b.Rounds + spareDays
	s := &sale{railway: b.railway(1, 0), day: firstDay - 1}
	for i := range s.tt.Trips {
		if _, ok := s.tt.Trips[i].Consist.Class(hotClass); ok {
			s.trains = append(s.trains, &s.tt.Trips[i])
		}
	}
	slices.SortStableFunc(s.trains, func(x, y *timetable.Trip) int { return seatsOf(y)*len(y.Calls) - seatsOf(x)*len(x.Calls) })
	s.trains = s.trains[:hotTrains]
	b.scoped(s.allocation)
	s.seating()
	s.intake()
}

// allocation compares the allocator with a transaction for each order. Neither goes through HTTP.
func (s *sale) allocation() {
	config := node.Defaults()
	config.HTTP = "127.0.0.1:0"
	config.Cluster = must(ports.FreeClusterAddress())
	config.Now = clockStart
	config.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	n := must(node.Start(s.ctx, s.urls, config))
	s.cleanup(n.Drain) // a node that is only closed stays listed as lost, and the next would never be healthy
	check(n.AwaitReady(s.ctx))
	product := s.queue(n.Booking)

	// The baseline gets the number of connections that suits it best.
	connections, best := 0, 0.0
	for _, candidate := range []int{4, 16, 48} {
		if rate := s.round(demands[0], s.baseline(candidate)); rate > best {
			connections, best = candidate, rate
		}
	}
	s.round(demands[0], product)
	for _, demand := range demands {
		alternate(fmt.Sprintf("%d hot trains of %d seats and %d stops, demand %g× their seat-legs, fsync on: tickets/s",
			hotTrains, seatsOf(s.trains[0]), len(s.trains[0].Calls), demand), s.Rounds,
			contender{"seatgrid", func() float64 { return s.round(demand, product) }},
			contender{fmt.Sprintf("SKIP LOCKED on %d connections", connections), func() float64 { return s.round(demand, s.baseline(connections)) }})
	}
}

// round sells a new day's hot trains, and returns the tickets a second until every order is decided.
func (s *sale) round(demand float64, sell func([]order)) float64 {
	s.day++
	orders := s.draw(demand)
	s.stockBaseline()
	took := seconds(func() { sell(orders) })
	var tickets float64
	check(s.store.First().Pool.QueryRow(s.ctx, `SELECT count(*) FROM seatgrid.tickets WHERE service_date = $1`, s.day.UTC()).Scan(&tickets))
	return tickets / took
}
