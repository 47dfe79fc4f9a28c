package node

import (
	"context"
	"errors"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Verify compares every copy with the sources, and the sources with the databases that are followed.
func (n *Node) Verify(ctx context.Context, repair bool, progress func(done, total int)) (wire.Audit, error) {
	report, err := n.verify(ctx, n.Replicas, repair, progress)
	if err != nil {
		return report, err
	}
	err = n.verifyFollowed(ctx, func(string) bool { return true }, repair, &report)
	report.Mended = repair && err == nil && report.Differing > 0 && report.Unmended == 0
	return report, err
}

func (n *Node) verify(ctx context.Context, replicas replica.Set, repair bool, progress func(done, total int)) (wire.Audit, error) {
	return n.compareCopies(ctx, replicas, repair, progress, func(r *replica.Replica, report *wire.Audit, step func()) error {
		return r.Verify(ctx, repair, report, step)
	})
}

// Replay rebuilds every copy from the journal.
func (n *Node) Replay(ctx context.Context, from []rail.Position, dryRun bool, progress func(done, total int)) (wire.Audit, error) {
	starts, err := cdc.ReplayStarts(ctx, n.Cluster.Sources, from)
	if err != nil {
		return wire.Audit{}, err
	}
	return n.compareCopies(ctx, n.Replicas, !dryRun, progress, func(r *replica.Replica, report *wire.Audit, step func()) error {
		return r.Replay(ctx, starts[r.Source.Number], !dryRun, report, step)
	})
}

// comparison checks the copies of one source, and adds to report. It calls step as it makes progress.
type comparison func(r *replica.Replica, report *wire.Audit, step func()) error

// compareCopies runs a comparison on each source in turn, and counts the outcome in the metrics.
func (n *Node) compareCopies(ctx context.Context, replicas replica.Set, mend bool, progress func(done, total int), compare comparison) (wire.Audit, error) {
	report := wire.Audit{Differences: []wire.Difference{}}
	done := 0
	for _, r := range replicas {
		before := report.Differing
		err := compare(r, &report, func() {
			done++
			progress(done, len(replicas)*replica.Steps)
		})
		interrupted := errors.Is(ctx.Err(), context.Canceled) // by its caller, which is no cause for an alert
		n.verifyMetrics.note(r.Source.Number, report.Differing-before, err != nil && !interrupted)
		if err != nil {
			return report, err
		}
	}
	report.Mended = mend && report.Differing > 0 && report.Unmended == 0
	if report.Differing > 0 {
		n.config.Log.Error("copies differed from their source, or it holds bad rows", "differences", report.Differing, "mended", report.Mended, "first", report.Differences[0])
	}
	return report, nil
}

// periodicVerify verifies and repairs one source's copies at the interval of --verify-every, while this
// node is that source's listener. Only reading the tables can find a change that the stream missed, or
// damaged memory. The same read becomes the next checkpoint.
type periodicVerify struct {
	node    *Node
	replica *replica.Replica
	// due is when to verify next. It is zero until this node, as listener, has looked that up.
	due time.Time
}

// tick prunes the journal, and verifies if that is due.
func (v *periodicVerify) tick(ctx context.Context) error {
	n, r := v.node, v.replica
	if !r.Listener.Streaming() {
		v.due = time.Time{}
		return nil
	}
	shared := n.settings.Load().config
	if n.clockConfirmed() {
		if err := cdc.Prune(ctx, r.Source, shared.Retention); err != nil {
			return err
		}
	}
	if v.due.IsZero() { // a new listener carries on the last one's schedule
		checkpoints, err := state.JournalOf(r.Source).Checkpoints(ctx)
		if err != nil || len(checkpoints) == 0 {
			return err
		}
		age := r.Source.Clock.Now().Sub(checkpoints[len(checkpoints)-1].Position.AsOf())
		v.due = time.Now().Add(shared.VerifyEvery - max(age, 0))
	}
	if time.Now().Before(v.due) {
		return nil
	}
	if _, err := n.verify(ctx, replica.Set{r}, true, func(int, int) {}); err != nil {
		v.due = time.Now().Add(shared.VerifyEvery / 4)
		return err
	}
	v.due = time.Now().Add(shared.VerifyEvery)
	return nil
}
