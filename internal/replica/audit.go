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

// rounds is how many parts a rebuild takes. More of them hold less memory beside the serving
// copies, and read the journal more often.
const rounds = 4

// Verify compares every copy in the cluster with the source's tables, and with repair mends it.
func (r *Replica) Verify(ctx context.Context, repair bool, report *wire.Audit, progress func()) error {
	if err := r.verifyDerived(ctx, repair, report); err != nil {
		return err
	}
	checkpoint, err := r.Listener.Snapshots.Checkpoint(ctx)
	if err != nil {
		return err
	}
	unanimous, err := r.audit(ctx, checkpoint, repair, report, progress)
	if err != nil {
		return err
	}
	if unanimous {
		// Every copy of some partition was wrong, so the stream itself may have missed something.
		checkpoint.Diverged = true
		if err := state.JournalOf(r.Source).FinishCheckpoint(ctx, checkpoint); err != nil {
			return err
		}
	}
	return r.verifyTickets(ctx, repair, report)
}

// Replay rebuilds every copy in the cluster from a checkpoint and the journal.
func (r *Replica) Replay(ctx context.Context, start state.Checkpoint, swap bool, report *wire.Audit, progress func()) error {
	_, err := r.audit(ctx, start, swap, report, progress)
	return err
}

// Steps is how often Verify and Replay call progress.
const Steps = rounds

// audit has every node rebuild its copies. It reports whether all copies of some partition differed.
func (r *Replica) audit(ctx context.Context, checkpoint state.Checkpoint, swap bool, report *wire.Audit, progress func()) (unanimous bool, err error) {
	g, nodes := r.config.Grid, r.nodes()
	report.Checkpoints = append(report.Checkpoints, wire.Checkpoint{
		Source: int(r.Source.Number) + 1,
		Stamp:  wire.Stamp{AsOf: checkpoint.Position.AsOf(), Position: wire.Position(checkpoint.Position.Token(r.Source.Number))},
	})
	var (
		merging          sync.Mutex
		compared, agreed grid.PartitionSet
	)
	for round := range grid.Partition(rounds) {
		request := rebuildRequest{Source: r.Source.Number, Checkpoint: checkpoint, Swap: swap}
		for p := round; p < grid.Partitions; p += rounds {
			request.Partitions.Add(p)
		}
		group, ctx := errgroup.WithContext(ctx)
		for _, node := range nodes {
			group.Go(func() error {
				reply, err := rpc.CallJSON[rebuildReply](ctx, g, node, rpc.MethodRebuild, request)
				merging.Lock()
				defer merging.Unlock()
				compared, agreed = compared.With(reply.Compared), agreed.With(reply.Compared.Without(reply.Differing))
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
