package simulate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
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

// unsoldRuns returns the open runs in the sale window that have no ticket, in order of source and id.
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

// copyLoads writes the tickets in parallel transactions, each to one source.
func copyLoads(ctx context.Context, cluster *source.Cluster, loads []load, options FillOptions) error {
	var mu sync.Mutex
	var done int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for passenger := 0; len(loads) > 0 && ctx.Err() == nil; {
		source := cluster.Sources[loads[0].trip.Source]
		end, tickets := 0, 0
		for ; end < len(loads) && tickets < ticketsPerCopy && loads[end].trip.Source == source.Number; end++ {
			tickets += loads[end].tickets
		}
		batch := loads[:end]
		loads = loads[end:]
		firstPassenger := passenger
		passenger += tickets
		group.Go(func() error {
			rows := make([][]any, 0, tickets)
			rng := rand.New(rand.NewPCG(options.Seed, uint64(firstPassenger)+1))
			for _, l := range batch {
				l.sell(rng, func(seat rail.Seat, from, to int) {
					place := l.trip.Consist.Locate(seat)
					if shared, unnumbered := l.trip.Consist.UnnumberedSeat(place.Class, place.Coach); unnumbered {
						seat = shared
					}
					document, name := Passenger((firstPassenger + len(rows)) % options.Passengers)
					rows = append(rows, []any{int64(l.run), int16(seat), l.trip.ID, l.run.Date().UTC(), l.trip.Consist.Classes[place.Class].Name,
						place.CoachOrNil(), place.NumberOrNil(), int16(from), int16(to), document.Type, document.Number, name})
				})
			}
			sold, err := source.Pool.CopyFrom(ctx, pgx.Identifier{"seatgrid", "tickets"}, []string{"run_id", "seat_index",
				"trip_id", "service_date", "class", "coach", "seat", "from_stop", "to_stop", "id_type", "id_number", "name"}, pgx.CopyFromRows(rows))
			if err != nil {
				return fmt.Errorf("%s: %w", source.Name, err)
			}
			mu.Lock()
			defer mu.Unlock()
			done += sold
			if options.Progress != nil {
				options.Progress(done, int64(options.Tickets))
			}
			return nil
		})
	}
	// Wait cancels ctx, so whether the loop was cut short must be read first.
	cancelled := context.Cause(ctx)
	if err := group.Wait(); err != nil {
		return err
	}
	return cancelled
}
