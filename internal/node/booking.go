package node

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/api/limit"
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

const (
	// noticePatience is what a frozen node adds to an order, until the grid drops it.
	noticePatience = 250 * time.Millisecond
	// spentEvery is how far behind the other nodes' rate limits may be.
	spentEvery = 50 * time.Millisecond
)

// notice is what a node tells all the others.
type notice struct {
	booking.Notice
	Spent limit.Spent `json:"spent,omitempty"`
}

func (n *Node) openOffice() (err error) {
	barriers := make([]source.Barrier, len(n.Cluster.Sources))
	for i, source := range n.Cluster.Sources {
		barriers[i].Source = source
	}
	latest := func(ctx context.Context, source rail.Source) (rail.Position, error) {
		position, err := barriers[source].Position(ctx)
		return position, err
	}
	n.Booking, err = booking.New(booking.Config{
		Settings: n.config.Selling, WaitlistCutoff: n.config.WaitlistCutoff, Cluster: n.Cluster, Railway: n.railway.Load, Now: n.Now,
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
		Tell:    func(ctx context.Context, news booking.Notice) { n.tell(ctx, notice{news, n.API.Limiter.TakeUnsent()}) },
		Metrics: n.metrics, Log: n.config.Log,
	})
	n.Grid.Handle(rpc.MethodNotice, func(_ context.Context, payload []byte) ([]byte, error) {
		var heard notice
		err := json.Unmarshal(payload, &heard)
		n.Booking.ApplyRemote(heard.Notice)
		n.API.Limiter.ApplyRemote(heard.Spent)
		return nil, err
	})
	return err
}

func (n *Node) cancelledRuns(ctx context.Context, railway *compute.Railway, rides []timetable.Ride, fresh grid.Freshness) ([]rail.RunID, error) {
	var count compute.Count
	count.Start(railway, n.Now(), fresh)
	count.Fresh.Edition.LastDay = 0 // these runs have tickets, so they are open already
	count.AddRides(rides)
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
	n.work.start(n.Booking.Run)
	n.duties.start(n.Booking.Allocate)
	n.repeat(pace.Chore{Name: "share rate limits", Every: spentEvery, Timeout: noticePatience, Do: func(ctx context.Context) error {
		if spent := n.API.Limiter.TakeUnsent(); spent != nil {
			n.tell(ctx, notice{Spent: spent})
		}
		return nil
	}})
}

// tell ignores failure: a node that misses news finds it in Postgres.
func (n *Node) tell(ctx context.Context, told notice) {
	if len(n.otherNodes()) > 0 {
		payload, _ := json.Marshal(told)
		n.callOthers(ctx, rpc.MethodNotice, payload, noticePatience)
	}
}

// otherNodes returns the peers that answer.
func (n *Node) otherNodes() []grid.Address {
	peers := n.Grid.Peers()
	delete(peers, n.Grid.Address())
	return slices.Collect(maps.Keys(peers))
}

// callOthers calls every other node at once, and ignores their replies.
func (n *Node) callOthers(ctx context.Context, method rpc.Method, payload []byte, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var calls sync.WaitGroup
	for _, peer := range n.otherNodes() {
		calls.Go(func() { _, _ = n.Grid.Call(ctx, peer, method, payload) })
	}
	calls.Wait()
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
		seen   = map[rail.RunID]bool{0: true}
	)
	_ = batch.Each(func(_ rail.Position, changes cdc.Changes) error { // the replica reports damage
		return changes.Each(&change, func(c *cdc.Change) {
			for _, run := range [...]rail.RunID{c.Before.Run, c.After.Run, c.Run.ID} {
				if !seen[run] {
					seen[run], runs = true, append(runs, run)
				}
			}
		})
	})
	if len(runs) > 0 {
		n.Booking.Touched(source, runs)
	}
}
