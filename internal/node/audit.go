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

// Verify compares every copy with Postgres.
func (n *Node) Verify(ctx context.Context, repair bool, progress func(done, total int)) (wire.Audit, error) {
	return n.audit(ctx, n.Replicas, repair, progress, func(r *replica.Replica, report *wire.Audit, step func()) error {
		return r.Verify(ctx, repair, report, step)
	})
}

// Replay rebuilds every copy from the journal.
func (n *Node) Replay(ctx context.Context, from []rail.Position, dryRun bool, progress func(done, total int)) (wire.Audit, error) {
	starts, err := cdc.ReplayStarts(ctx, n.Cluster.Sources, from)
	if err != nil {
		return wire.Audit{}, err
	}
	return n.audit(ctx, n.Replicas, !dryRun, progress, func(r *replica.Replica, report *wire.Audit, step func()) error {
		return r.Replay(ctx, starts[r.Source.Number], !dryRun, report, step)
	})
}

func (n *Node) audit(ctx context.Context, replicas replica.Set, mend bool, progress func(done, total int), each func(*replica.Replica, *wire.Audit, func()) error) (wire.Audit, error) {
	report, done := wire.Audit{Differences: []wire.Difference{}}, 0
	for _, r := range replicas {
		before := report.Differing
		err := each(r, &report, func() {
			done++
			progress(done, len(replicas)*replica.Steps)
		})
		interrupted := errors.Is(ctx.Err(), context.Canceled) // by its caller, which is no cause for an alert
		n.audits.note(r.Source.Number, report.Differing-before, err != nil && !interrupted)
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

// caretaker is the listener's slow chore. Only reading the tables can find a change that the stream
// missed, or damaged memory; the same read is the next checkpoint.
func (n *Node) caretaker(r *replica.Replica) func(context.Context) error {
	var due time.Time
	return func(ctx context.Context) error {
		if !r.Listener.Leading() {
			due = time.Time{}
			return nil
		}
		shared := n.settings.Load().config
		if n.clockConfirmed() {
			if err := cdc.Prune(ctx, r.Source, shared.Retention); err != nil {
				return err
			}
		}
		if due.IsZero() { // a new listener carries on the last one's schedule
			checkpoints, err := state.JournalOf(r.Source).Checkpoints(ctx)
			if err != nil || len(checkpoints) == 0 {
				return err
			}
			age := r.Source.Clock.Now().Sub(checkpoints[len(checkpoints)-1].Position.AsOf())
			due = time.Now().Add(shared.VerifyEvery - max(age, 0))
		}
		if time.Now().Before(due) {
			return nil
		}
		_, err := n.audit(ctx, replica.Set{r}, true, func(int, int) {}, func(r *replica.Replica, report *wire.Audit, step func()) error {
			return r.Verify(ctx, true, report, step)
		})
		if due = time.Now().Add(shared.VerifyEvery); err != nil {
			due = time.Now().Add(shared.VerifyEvery / 4)
		}
		return err
	}
}
