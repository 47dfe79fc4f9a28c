package replica

import (
	"context"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// refresh passes a batch's AsOf on to the copies that stand at its end. A copy that the batch has
// not reached, or that belongs to another history, stands elsewhere and goes on ageing.
func refresh(copies *grid.Copies, batch cdc.Batch) {
	for p := range copies {
		if c := &copies[p]; c.Position == batch.End {
			c.AsOf = max(c.AsOf, batch.AsOf)
		}
	}
}

// maxPendingMarks covers a journal that is as far behind as an answer may be by default.
const maxPendingMarks = int(15 * time.Second / listener.HeartbeatEvery)

// journalMarks finds how fresh the journal is, for a node that cannot reach the listener. No stored
// time can prove that, so the node commits marks of its own and watches the journal pass them.
type journalMarks struct {
	barrier  source.Barrier
	pending  []sentMark // oldest first
	lastSent clock.Instant
}

type sentMark struct {
	position rail.Position
	sent     clock.Instant
}

// send commits a mark, at most as often as the listener does.
func (m *journalMarks) send(ctx context.Context) error {
	now := clock.Now()
	if now < m.lastSent.Add(listener.HeartbeatEvery) {
		return nil
	}
	m.lastSent = now
	position, err := m.barrier.Position(ctx)
	if err != nil {
		return err
	}
	if len(m.pending) == maxPendingMarks {
		m.pending = slices.Delete(m.pending, 0, 1)
	}
	m.pending = append(m.pending, sentMark{position, now})
	return nil
}

// passedBy returns when the latest mark that a position covers was sent, or zero if it covers none.
// It forgets the marks before that one.
func (m *journalMarks) passedBy(end rail.Position) clock.Instant {
	for i, mark := range slices.Backward(m.pending) {
		if end.Covers(mark.position) {
			m.pending = slices.Delete(m.pending, 0, i)
			return mark.sent
		}
	}
	return 0
}

// dropFutureCopies drops the copies whose positions are in the future, once the listener has moved
// the journal's times back to the present. The loader then replaces them. Left alone, they would wait
// until the stream reached their time, because only then does the chain show the break.
func (r *Replica) dropFutureCopies(ctx context.Context) error {
	var future bool
	latest := r.Source.LatestTime()
	r.copies.View(func(copies *grid.Copies) {
		future = slices.ContainsFunc(copies[:], func(c grid.Copy) bool { return c.Warm() && c.Position.Time > latest })
	})
	if !future {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	head, err := r.journal.Head(ctx)
	if err != nil || head.Time > latest {
		return err
	}
	r.update(func(copies *grid.Copies) {
		for p := range copies {
			if copies[p].Position.Time > latest {
				copies[p] = grid.Copy{}
			}
		}
	})
	return nil
}
