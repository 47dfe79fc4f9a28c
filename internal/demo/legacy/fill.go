package legacy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	ordersPerTransaction = 2000
	largestParty         = 3
)

// Fill sells exactly so many paid tickets, spread over all the runs and shards. It must come before
// any Seller's first step, and sellers leave its tickets and their seats alone.
func (a *App) Fill(ctx context.Context, tickets int, seed uint64) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	pending := map[home][]*order{}
	flush := func(h home) {
		orders := pending[h]
		delete(pending, h)
		group.Go(func() error {
			var batch pgx.Batch
			a.tables.insert(&batch, orders)
			return a.commit(groupCtx, h, &batch)
		})
	}

	rng := rand.New(rand.NewPCG(seed, 0))
	sold := 0
	// Each pass gives every run a random share of what is left, until nothing is left or nothing fits.
	for before := -1; sold < tickets && sold > before; {
		before = sold
		for i := 0; i < len(a.runs) && sold < tickets && groupCtx.Err() == nil; i++ {
			fairShare := float64(tickets-sold) / float64(len(a.runs)-i)
			share := min(int(fairShare*rng.ExpFloat64())+1, tickets-sold)
			for _, o := range a.fillRun(rng, a.runs[i], share, sold) {
				sold += len(o.tickets)
				pending[o.home] = append(pending[o.home], o)
				if len(pending[o.home]) == ordersPerTransaction {
					flush(o.home)
				}
			}
		}
	}
	for h := range pending {
		flush(h)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if sold < tickets {
		return fmt.Errorf("only %d of %d tickets fit on the trains; sell more days or fewer tickets", sold, tickets)
	}
	for _, db := range a.Databases {
		if _, err := db.Pool.Exec(ctx, `ANALYZE`); err != nil {
			return fmt.Errorf("%s: %w", db.Name, err)
		}
	}
	return nil
}

// fillRun makes orders for up to so many tickets on a run, each on a seat of its own. The passengers
// take them in turn, from firstPassenger.
func (a *App) fillRun(rng *rand.Rand, run rail.RunID, tickets, firstPassenger int) (orders []*order) {
	const rideTries = 20
	trip, _ := a.Timetable.Run(run)
	filled := a.inventory.filled[run]
	tickets = min(tickets, seatCount(trip)-filled)
	sold := 0
	for misses := 0; sold < tickets && misses < rideTries; {
		r, ok := a.drawRide(rng, run)
		if !ok {
			misses++
			continue
		}
		misses = 0
		o := a.newOrder(rng.IntN(buyers), r)
		for range min(1+rng.IntN(largestParty), tickets-sold) {
			a.addTicket(o, nthSeat(trip, filled+sold), rail.Paid, (firstPassenger+sold)%a.Passengers)
			sold++
		}
		orders = append(orders, o)
	}
	a.inventory.filled[run] = filled + sold
	return orders
}

// drawRide draws two stops of a run. It reports false if the application cannot sell that ride.
func (a *App) drawRide(rng *rand.Rand, run rail.RunID) (ride, bool) {
	trip, _ := a.Timetable.Run(run)
	one, other := rng.IntN(len(trip.Calls)), rng.IntN(len(trip.Calls)-1)
	if other >= one {
		other++
	}
	r := ride{Ride{run, rail.Stop(min(one, other) + 1), rail.Stop(max(one, other) + 1)}, trip}
	return r, a.sells(r)
}

func (a *App) sells(r ride) bool {
	return r.From < r.To && r.trip.Calls[r.From-1].Board && r.trip.Calls[r.To-1].Alight && a.tables.canName(r)
}
