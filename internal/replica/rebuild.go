package replica

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// alignTimeout bounds the wait for a serving copy and the rebuilt one to reach the same position.
	alignTimeout = 20 * time.Second
	alignEvery   = 10 * time.Millisecond
)

type rebuildRequest struct {
	Source     rail.Source
	Checkpoint state.Checkpoint
	Partitions grid.PartitionSet
	// Swap replaces each serving copy that differs from the rebuilt one.
	Swap bool
}

type rebuildReply struct {
	// Compared is the requested partitions that the node holds. Differing is a subset of it.
	Compared, Differing grid.PartitionSet
	// Count is the number of differences, of which Differences holds the first few.
	Count       int
	Differences []wire.Difference
}

func (s Set) serveRebuild(ctx context.Context, request rebuildRequest) (rebuildReply, error) {
	r, err := s.of(request.Source)
	if err != nil {
		return rebuildReply{}, err
	}
	return r.rebuild(ctx, request)
}

// rebuild makes this node's copies again from a checkpoint and the journal, beside the serving ones,
// and compares each pair at one position. A swap at that position takes no answer back in time.
func (r *Replica) rebuild(ctx context.Context, request rebuildRequest) (reply rebuildReply, err error) {
	r.rebuilding.Lock()
	defer r.rebuilding.Unlock()
	held := request.Partitions.Within(r.copies.Warm())
	rebuilt, err := loadCheckpoint(ctx, r.journal, request.Checkpoint, held)
	if err != nil {
		return reply, err
	}
	for p := range held.All() {
		// Cover most of the way now, because compare holds up the stream while it covers the rest.
		if err := catchUp(ctx, rebuilt, r.Position(), r.fetch); err != nil {
			return reply, err
		}
		if err := r.compareWhenAligned(ctx, p, rebuilt, request.Swap, &reply); err != nil {
			return reply, err
		}
		rebuilt[p] = grid.Copy{} // it is either serving now or not needed, so catchUp must leave it alone
	}
	return reply, nil
}

// compareWhenAligned waits for a serving copy that is behind the checkpoint, or between two parts of
// a transaction.
func (r *Replica) compareWhenAligned(ctx context.Context, p grid.Partition, rebuilt *grid.Copies, swap bool, reply *rebuildReply) error {
	notAligned := fmt.Errorf("partition %d does not reach the checkpoint; the stream may be stalled", p)
	waiting, cancel := context.WithTimeout(ctx, alignTimeout)
	defer cancel()
	return pace.Retry(waiting, pace.Backoff{First: alignEvery}, func() error {
		done, err := r.compare(ctx, p, rebuilt, swap, reply)
		if err == nil && !done {
			return notAligned
		}
		return pace.Permanent(err)
	})
}

// compare stops the serving copies from changing, brings the rebuilt ones to the same position, and
// compares one pair. Queries go on meanwhile. It reports false if the two cannot meet yet.
func (r *Replica) compare(ctx context.Context, p grid.Partition, rebuilt *grid.Copies, swap bool, reply *rebuildReply) (done bool, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	var serving grid.Copy
	r.copies.View(func(copies *grid.Copies) { serving = copies[p] })
	if !serving.Warm() {
		return true, nil // it has moved to another node
	}
	if err := catchUp(ctx, rebuilt, serving.Position, r.fetch); err != nil {
		return false, err
	}
	want := &rebuilt[p]
	if want.Position != serving.Position || want.Position.Part != 0 {
		return false, nil
	}
	reply.Compared.Add(p)
	r.diff(&serving, want, func(d wire.Difference) {
		d.Node = string(r.config.Grid.Address())
		d.Source = int(r.Source.Number) + 1
		d.Partition = int(p)
		reply.Differing.Add(p)
		reply.Count++
		if reply.Count <= wire.MaxDifferences {
			reply.Differences = append(reply.Differences, d)
		}
	})
	if swap && reply.Differing.Has(p) {
		want.AsOf = serving.AsOf // they stand at one position, so they are equally fresh
		want.FollowedAsOf = serving.FollowedAsOf
		r.copies.Update(func(copies *grid.Copies) { copies[p] = *want })
	}
	return true, nil
}

// diff reports how a serving copy differs from the rebuilt one. It ignores rides that are about to
// be swept out of memory, or have just been, because either copy may or may not still hold those.
func (r *Replica) diff(serving, want *grid.Copy, report func(wire.Difference)) {
	railway := r.config.Railway()
	if railway != nil && railway.Edition.Version != want.Edition.Version {
		railway = nil // another version's trips say nothing of these runs
	}
	ignored := expiry{railway: railway, by: r.config.Now().Add(clockMargin - index.Linger)}
	describe := func(run rail.RunID, what string) wire.Difference {
		d := wire.Difference{ServiceDate: run.Date().String(), What: what}
		if railway != nil {
			if trip, ok := railway.Run(run); ok {
				d.TripID = trip.ID
			}
		}
		return d
	}
	if serving.Edition != want.Edition {
		report(wire.Difference{What: "its timetable version or sale window differs"})
	}
	if !reflect.DeepEqual(serving.Followed, want.Followed) {
		report(wire.Difference{What: "its record of the followed databases differs"})
	}
	Runs(serving).Diff(Runs(want), ignored.runEnded, func(run rail.RunID, what string) { report(describe(run, what)) })
	Index(serving).Diff(Index(want), ignored.rideEnded, func(t rail.Ticket, what string) {
		d := describe(t.Run, what)
		d.SetTicket(wire.TicketID(t.ID))
		report(d)
	})
}
