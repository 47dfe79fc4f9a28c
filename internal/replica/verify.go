package replica

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Steps is how many rounds a rebuild takes, each for a share of the partitions. Verify and Replay
// call progress after each. More rounds would hold less memory beside the serving copies, and read
// the journal more often.
const Steps = 4

// Verify compares every copy in the cluster with the source's tables, and with repair replaces
// those that differ. It stores the tables as a new checkpoint, from which every node rebuilds its copies.
func (r *Replica) Verify(ctx context.Context, repair bool, report *wire.Audit, progress func()) error {
	if err := r.verifyDerived(ctx, repair, report); err != nil {
		return err
	}
	checkpoint, err := r.Listener.Snapshots.Checkpoint(ctx)
	if err != nil {
		return err
	}
	allDiffered, err := r.rebuildEverywhere(ctx, checkpoint, repair, report, progress)
	if err != nil {
		return err
	}
	if allDiffered {
		// Every copy of some partition was wrong, so the stream itself may have missed something.
		// A replay must then not start before this checkpoint.
		checkpoint.Diverged = true
		if err := r.journal.FinishCheckpoint(ctx, checkpoint); err != nil {
			return err
		}
	}
	return r.verifyTickets(ctx, repair, report)
}

// Replay rebuilds every copy in the cluster from a checkpoint and the journal, and reports how they
// differ. With swap, the rebuilt ones replace those that differ.
func (r *Replica) Replay(ctx context.Context, start state.Checkpoint, swap bool, report *wire.Audit, progress func()) error {
	_, err := r.rebuildEverywhere(ctx, start, swap, report, progress)
	return err
}

// rebuildEverywhere has every node rebuild its copies from a checkpoint and compare them with those
// that it serves. It reports whether all the copies of some partition differed.
func (r *Replica) rebuildEverywhere(ctx context.Context, checkpoint state.Checkpoint, swap bool, report *wire.Audit, progress func()) (allDiffered bool, err error) {
	nodes := r.nodes()
	report.Checkpoints = append(report.Checkpoints, wire.Checkpoint{
		Source: int(r.Source.Number) + 1,
		Stamp:  wire.Stamp{AsOf: checkpoint.Position.AsOf(), Position: wire.Position(checkpoint.Position.Token(r.Source.Number))},
	})
	var (
		merging sync.Mutex
		// A partition is in compared if any of its copies was, and in agreed if any of those was right.
		compared, agreed grid.PartitionSet
	)
	for round := range grid.Partition(Steps) {
		request := rebuildRequest{Source: r.Source.Number, Checkpoint: checkpoint, Swap: swap}
		for p := round; p < grid.Partitions; p += Steps {
			request.Partitions.Add(p)
		}
		group, ctx := errgroup.WithContext(ctx)
		for _, node := range nodes {
			group.Go(func() error {
				reply, err := rpc.CallJSON[rebuildReply](ctx, r.config.Grid, node, rpc.MethodRebuild, request)
				merging.Lock()
				defer merging.Unlock()
				compared = compared.With(reply.Compared)
				agreed = agreed.With(reply.Compared.Without(reply.Differing))
				report.Copies += reply.Compared.Len()
				report.Add(reply.Count, reply.Differences...)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return false, err
		}
		progress()
	}
	if n := grid.Partitions - compared.Len(); n > 0 {
		return false, fmt.Errorf("%d partitions of source %d have no copy to compare; try again once `seatgrid status` is healthy", n, r.Source.Number+1)
	}
	return agreed != compared, nil
}

// nodes returns every node that this one knows of, itself included.
func (r *Replica) nodes() []grid.Address {
	g := r.config.Grid
	nodes := slices.Concat(slices.Collect(maps.Keys(g.Peers())), g.Holdings().Members, []grid.Address{g.Address()})
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
