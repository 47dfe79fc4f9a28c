package node

import (
	"context"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// openBooking creates the booking service, and gives it its view of the grid. It starts nothing.
func (n *Node) openBooking() (err error) {
	barriers := make([]source.Barrier, len(n.Cluster.Sources))
	for i, source := range n.Cluster.Sources {
		barriers[i].Source = source
	}
	latest := func(ctx context.Context, source rail.Source) (rail.Position, error) {
		return barriers[source].Position(ctx)
	}
	n.Booking, err = booking.New(booking.Config{
		Settings: n.config.Selling, WaitlistCutoff: n.config.WaitlistCutoff, Cluster: n.Cluster, Railway: n.railway.Load, Now: n.Now,
		Node: func() string { return string(n.Grid.Address()) },
		Tickets: func(ctx context.Context, railway *compute.Railway, source rail.Source, documents []rail.DocumentHash, wantLatest bool, visit func(rail.Ticket)) error {
			// Tickets do not depend on how far the window is open.
			fresh := grid.Freshness{Edition: rail.Edition{Version: railway.Edition.Version}}
			if wantLatest {
				fresh.Latest = latest
			}
			return index.FindMany(ctx, n.Grid, source, documents, fresh, visit)
		},
		Cancelled: func(ctx context.Context, railway *compute.Railway, rides []timetable.Ride, wantLatest bool) ([]rail.RunID, error) {
			var fresh grid.Freshness
			if wantLatest {
				fresh.Latest = latest
			}
			return n.cancelledRuns(ctx, railway, rides, fresh)
		},
		SoldElsewhere: func(railway *compute.Railway, run rail.RunID) bool { return railway.SoldElsewhere(n.Grid, run) },
		Tell: func(ctx context.Context, news booking.Notice) {
			n.broadcast(ctx, notice{news, n.API.Limiter.TakeUnsent()})
		},
		Metrics: n.metrics, Log: n.config.Log,
	})
	n.Grid.Handle(rpc.MethodNotice, n.serveNotice)
	return err
}

// cancelledRuns returns the runs of these rides that the grid has as cancelled.
func (n *Node) cancelledRuns(ctx context.Context, railway *compute.Railway, rides []timetable.Ride, fresh grid.Freshness) ([]rail.RunID, error) {
	var count compute.Count
	count.Start(railway, n.Now(), fresh)
	count.Fresh.Edition.LastDay = 0 // these runs have tickets, so they are open already
	count.AddRides(rides)
	count.IgnoreFollowed()
	if err := count.Ask(ctx, n.Grid); err != nil {
		return nil, err
	}
	var cancelled []rail.RunID
	for i := range rides {
		if count.Remaining(i).Cancelled() {
			cancelled = append(cancelled, rides[i].Run)
		}
	}
	return cancelled, nil
}

func (n *Node) startSelling() {
	n.localTasks.start(n.Booking.Run)
	n.clusterTasks.start(n.Booking.Allocate)
	n.repeat(pace.Chore{Name: "share rate limits", Every: spentEvery, Timeout: noticeTimeout, Do: n.shareRateLimits})
}

// applied tells watchers and waitlists of a batch of changes.
func (n *Node) applied(source rail.Source, batch cdc.Batch) {
	n.API.Applied(source, batch)
	if !n.Booking.HasWaitlist(source) {
		return
	}
	var (
		change cdc.Change
		runs   []rail.RunID
		seen   = map[rail.RunID]bool{0: true} // zero stands for no run
	)
	_ = batch.Each(func(_ rail.Position, changes cdc.Changes) error { // the replica reports damage
		return changes.Each(&change, func(c *cdc.Change) {
			for _, run := range [...]rail.RunID{c.Before.Run, c.After.Run, c.Run.ID} {
				if !seen[run] {
					seen[run] = true
					runs = append(runs, run)
				}
			}
		})
	})
	if len(runs) > 0 {
		n.Booking.Touched(source, runs)
	}
}
