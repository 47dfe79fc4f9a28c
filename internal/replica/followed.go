package replica

import (
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// applyFollowed applies a change of a followed database. The active copies stand at one position,
// so they can share the result.
func (a *applier) applyFollowed(c *cdc.Change) {
	var next *grid.Followed
	first := true
	for p := range a.active.All() {
		target := &a.copies[p]
		switch {
		case first && c.Op == cdc.DeleteFollowed:
			next = target.Followed.Without(c.Followed.Name)
		case first:
			next = target.Followed.With(c.Followed)
		}
		first = false
		target.SetFollowed(next)
	}
}

// maxProofs lets a follower that is up to this far behind still make the copies fresher.
const maxProofs = int(5 * time.Minute / listener.HeartbeatEvery)

// proofs dates the progress of followed databases, without comparing any clocks:
//
//	node      applies a batch that holds every commit of the source before its own instant N
//	follower  commits a mark P in the source, and then notes the WAL position of the railway's database
//	follower  reads that database up to there, and stores "complete up to P" with the tickets
//	node      finds that P lies beyond that batch, so P was made after N
//
// Every commit that the railway's database had finished before N is therefore in the copy.
// The proofs are oldest first.
type proofs []proof

type proof struct {
	end  rail.Position
	asOf clock.Instant
}

// note remembers the first batch that brings each AsOf.
func (ps *proofs) note(batch cdc.Batch) {
	// Each pull translates the same mark to a slightly different instant, which is no news.
	if n := len(*ps); batch.AsOf == 0 || n > 0 && batch.AsOf < (*ps)[n-1].asOf.Add(listener.HeartbeatEvery/2) {
		return
	}
	if len(*ps) == maxProofs {
		*ps = slices.Delete(*ps, 0, 1)
	}
	*ps = append(*ps, proof{batch.End, batch.AsOf})
}

// before returns the latest instant that is known to precede a mark, or zero.
func (ps proofs) before(mark rail.Position) clock.Instant {
	for _, p := range slices.Backward(ps) {
		// Time must agree too, because a restored database uses its LSNs again.
		if p.end.LSN < mark.LSN && p.end.Time <= mark.Time {
			return p.asOf
		}
	}
	return 0
}

// refreshFollowed dates the followed databases of every copy that has any.
func (ps proofs) refreshFollowed(copies *grid.Copies) {
	var (
		last *grid.Followed
		asOf clock.Instant
	)
	for p := range copies {
		c := &copies[p]
		if c.Followed == nil {
			continue
		}
		if c.Followed != last {
			last, asOf = c.Followed, ps.before(c.Followed.Complete)
		}
		c.FollowedAsOf = max(c.FollowedAsOf, asOf)
	}
}
