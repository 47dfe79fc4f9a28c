package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// ticketsPerCopy is roughly the size of one transaction.
const ticketsPerCopy = 10_000

// FillOptions says what Fill sells.
type FillOptions struct {
	Tickets int
	Seed    uint64
	// Passengers 0 to Passengers-1 take the tickets in turn. The default is two thirds of Tickets.
	Passengers int
	// Exclusive promises that nobody else uses the databases yet, so tickets may skip their trigger and foreign key.
	Exclusive bool
	Progress  func(done, total int64)
}

// Fill sells exactly so many live tickets, on open runs that have none yet. Some runs sell out, or
// nearly. A sale by someone else on one of those runs meanwhile can make it fail.
func Fill(ctx context.Context, cluster *source.Cluster, options FillOptions) (err error) {
	loads, err := unsoldRuns(ctx, cluster)
	if err != nil {
		return err
	}
	if err := allot(loads, options.Tickets, rand.New(rand.NewPCG(options.Seed, 0))); err != nil {
		return err
	}
	if options.Passengers <= 0 {
		options.Passengers = max(options.Tickets*2/3, 1)
	}
	if options.Exclusive {
		for _, source := range cluster.Sources {
			defer func() { err = errors.Join(err, source.Mend(context.WithoutCancel(ctx))) }()
			if _, err := source.Pool.Exec(ctx, `
				ALTER TABLE seatgrid.tickets DISABLE TRIGGER place_ticket, DROP CONSTRAINT IF EXISTS tickets_run_id_fkey`); err != nil {
				return fmt.Errorf("%s: %w", source.Name, err)
			}
		}
	}
	if err := copyLoads(ctx, cluster, loads, options); err != nil {
		return err
	}
	for _, source := range cluster.Sources {
		if _, err := source.Pool.Exec(ctx, `ANALYZE seatgrid.tickets (run_id, status), seatgrid.runs (id, service_date)`); err != nil {
			return fmt.Errorf("%s: %w", source.Name, err)
		}
	}
	return nil
}

// load is what one run sells.
type load struct {
	run     rail.RunID
	trip    *timetable.Trip
	tickets int
	packed  int // seats sold from end to end; 0 on an ordinary run
}

func seatsOf(trip *timetable.Trip) int {
	last := trip.Consist.Classes[len(trip.Consist.Classes)-1]
	return int(last.First) + last.Seats
}

func (l *load) legs() int { return len(l.trip.Calls) - 1 }
func (l *load) room() int { return seatsOf(l.trip)*l.legs() - l.tickets }

// unsoldRuns returns the candidates in order of source and id.
func unsoldRuns(ctx context.Context, cluster *source.Cluster) ([]load, error) {
	catalog, err := importer.New(cluster).Catalog(ctx, nil)
	if err != nil {
		return nil, err
	}
	var loads []load
	for _, source := range cluster.Sources {
		var id rail.RunID
		rows, _ := source.Pool.Query(ctx, `
			SELECT id FROM seatgrid.runs r
			WHERE status = 'open' AND service_date BETWEEN $1 AND $2 AND NOT EXISTS (SELECT FROM seatgrid.tickets WHERE run_id = r.id)
			ORDER BY id`, catalog.Window.First.UTC(), catalog.Window.Last.UTC())
		if _, err := pgx.ForEachRow(rows, []any{&id}, func() error {
			if trip, ok := catalog.Timetable.Run(id); ok && !trip.Withdrawn {
				loads = append(loads, load{run: id, trip: trip})
			}
			return nil
		}); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
	}
	return loads, nil
}

// allot spends up to a third of the tickets on packing a few runs, and spreads the rest unevenly. Early dates sell best.
func allot(loads []load, tickets int, rng *rand.Rand) error {
	room, earliest := 0, rail.Date(1<<16)
	for i := range loads {
		room, earliest = room+loads[i].room(), min(earliest, loads[i].run.Date())
	}
	if tickets < 0 || tickets > room {
		return fmt.Errorf("cannot sell %d tickets: the runs without any have room for %d; import more days or sell fewer", tickets, room)
	}
	demand, order := make([]float64, len(loads)), make([]int, len(loads))
	for i := range loads {
		demand[i], order[i] = 0.01+rng.ExpFloat64()/(1+float64(loads[i].run.Date()-earliest)/7), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(demand[b], demand[a]) })

	left := tickets
	for rank, i := range order[:(len(order)+3)/4] {
		l := &loads[i]
		seats := seatsOf(l.trip)
		seats -= rank % 2 * rng.IntN(seats/25+1)
		if n := min(seats*5/4, seats*l.legs()); left-n >= tickets*2/3 {
			l.packed, l.tickets, left = seats, n, left-n
			demand[i] = 1e-9
		}
	}
	for left > 0 {
		order = slices.DeleteFunc(order, func(i int) bool { return loads[i].room() == 0 })
		var total, owed float64
		for _, i := range order {
			total += demand[i]
		}
		perDemand := float64(left) / total
		for _, i := range order {
			owed += demand[i] * perDemand
			share := int(owed + 0.5)
			owed -= float64(share)
			share = min(share, loads[i].room(), left)
			loads[i].tickets += share
			left -= share
		}
	}
	return nil
}

func copyLoads(ctx context.Context, cluster *source.Cluster, loads []load, options FillOptions) error {
	var mu sync.Mutex
	var done int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for passenger := 0; len(loads) > 0 && ctx.Err() == nil; {
		source, end, tickets := cluster.Sources[loads[0].trip.Source], 0, 0
		for ; end < len(loads) && tickets < ticketsPerCopy && loads[end].trip.Source == source.Number; end++ {
			tickets += loads[end].tickets
		}
		batch, firstPassenger := loads[:end], passenger
		loads, passenger = loads[end:], passenger+tickets
		group.Go(func() error {
			rows := make([][]any, 0, tickets)
			rng := rand.New(rand.NewPCG(options.Seed, uint64(firstPassenger)+1))
			for _, l := range batch {
				l.sell(rng, func(seat rail.Seat, from, to int) {
					place := l.trip.Consist.Locate(seat)
					document, name := Passenger((firstPassenger + len(rows)) % options.Passengers)
					rows = append(rows, []any{int64(l.run), int16(seat), l.trip.ID, l.run.Date().UTC(), l.trip.Consist.Classes[place.Class].Name,
						int16(place.Coach), int16(place.Number), int16(from), int16(to), document.Type, document.Number, name})
				})
			}
			sold, err := source.Pool.CopyFrom(ctx, pgx.Identifier{"seatgrid", "tickets"}, []string{"run_id", "seat_index",
				"trip_id", "service_date", "class", "coach", "seat", "from_stop", "to_stop", "id_type", "id_number", "name"}, pgx.CopyFromRows(rows))
			if err != nil {
				return fmt.Errorf("%s: %w", source.Name, err)
			}
			mu.Lock()
			defer mu.Unlock()
			if done += sold; options.Progress != nil {
				options.Progress(done, int64(options.Tickets))
			}
			return nil
		})
	}
	cancelled := context.Cause(ctx)
	return cmp.Or(group.Wait(), cancelled)
}

// sell yields the load's tickets, as back-to-back rides on seats chosen evenly along the train.
func (l *load) sell(rng *rand.Rand, yield func(seat rail.Seat, from, to int)) {
	all, legs, tickets := seatsOf(l.trip), l.legs(), l.tickets
	seats := max(cmp.Or(l.packed, min((tickets*4+4)/5, all)), (tickets+legs-1)/legs)
	var stops []int
	for seat := 0; seats > 0; seat++ {
		if rng.IntN(all-seat) >= seats {
			continue
		}
		rides := tickets / seats
		if rng.IntN(seats) < tickets%seats {
			rides++
		}
		tickets, seats = tickets-rides, seats-1
		stops = stops[:0]
		for stop := 1; len(stops) <= rides; stop++ {
			if rng.IntN(legs+2-stop) <= rides-len(stops) {
				stops = append(stops, stop)
			}
		}
		if l.packed > 0 {
			stops[0], stops[rides] = 1, legs+1
		}
		for i := range rides {
			yield(rail.Seat(seat), stops[i], stops[i+1])
		}
	}
}
