package compute

import (
	"sync/atomic"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/input/trainglob"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// seller says whose databases hold a trip's tickets.
type seller uint8

const (
	soldHere seller = iota
	// soldElsewhere is a followed trip, and stillLoading is one that some database has yet to load.
	soldElsewhere
	stillLoading
)

// sellers is the seller of each trip, by TripIndex, under one set of globs.
type sellers struct {
	trainsDigest uint64
	byTrip       []seller
}

// sellerCache keeps the last sellers of each source, because matching globs is far too slow for a query.
type sellerCache [rail.MaxSources]atomic.Pointer[sellers]

func (r *Railway) sellerOf(source rail.Source, followed *grid.Followed, trip timetable.TripIndex) seller {
	cached := r.sellers[source].Load()
	if cached == nil || cached.trainsDigest != followed.TrainsDigest {
		cached = r.findSellers(followed)
		r.sellers[source].Store(cached)
	}
	return cached.byTrip[trip]
}

func (r *Railway) findSellers(followed *grid.Followed) *sellers {
	found := &sellers{trainsDigest: followed.TrainsDigest, byTrip: make([]seller, len(r.Trips))}
	for _, database := range followed.Databases {
		wanted, loaded := newMatcher(database.Trains), newMatcher(database.LoadedTrains)
		for i := range r.Trips {
			if _, ok := loaded.Find(r.Trips[i].Train); ok {
				found.byTrip[i] = max(found.byTrip[i], soldElsewhere)
			} else if _, ok := wanted.Find(r.Trips[i].Train); ok {
				found.byTrip[i] = stillLoading
			}
		}
	}
	return found
}

// newMatcher takes globs that were checked when their mapping was stored.
func newMatcher(globs []string) *trainglob.Matcher {
	words := make([]input.Word, len(globs))
	for i, glob := range globs {
		words[i].Text = glob
	}
	return trainglob.NewMatcher([]trainglob.Pattern{trainglob.Parse(words, new(input.Faults))})
}

// SoldElsewhere reports whether the railway's own databases sell a run's train, as far as this
// node's copies have come.
func (r *Railway) SoldElsewhere(g *grid.Grid, run rail.RunID) bool {
	trip, ok := r.TripOfRun(run)
	if !ok {
		return false
	}
	source := r.Trips[trip].Source
	followed := g.Copies(source).Followed()
	return followed != nil && (followed.Everything || r.sellerOf(source, followed, trip) != soldHere)
}

// admitFollowed refuses the items whose counts the railway's databases may have changed since the
// read allows, and returns the others. It overwrites which.
func admitFollowed(r *grid.Read, copies *grid.Copies, which []int32, railway func() *Railway) []int32 {
	admitted := which[:0]
	for _, i := range which {
		it := &r.Items[i]
		if outcome := judgeFollowed(r, it, &copies[it.Partition()], railway); outcome == grid.Answered {
			admitted = append(admitted, i)
		} else {
			r.Refuse(i, outcome)
		}
	}
	return admitted
}

func judgeFollowed(r *grid.Read, it *grid.Item, c *grid.Copy, railway func() *Railway) grid.Outcome {
	run, ask := rail.RunID(it.Arg[0]), it.Arg[1]
	if c.Followed == nil || ask&askSourceOnly != 0 {
		return grid.Answered
	}
	if !c.Followed.Everything && ask&askNothing == 0 {
		current := railway()
		if current == nil || current.Edition.Version != r.Fresh.Edition.Version {
			return grid.Behind
		}
		trip, ok := current.TripOfRun(run)
		if !ok {
			return grid.Faulted
		}
		switch current.sellerOf(it.Source, c.Followed, trip) {
		case soldHere:
			return grid.Answered
		case stillLoading:
			return grid.FollowedStale
		case soldElsewhere:
		}
	}
	outcome := r.JudgeFollowed(it.Source, c)
	if outcome == grid.Answered && run.Date() > c.Followed.Edition.LastDay {
		return c.Followed.Wait() // the day has only just opened, and rows may have been waiting for that
	}
	return outcome
}

// IgnoreFollowed lets the rides that have been added be answered however little the copies have of
// the railway's databases. It suits a caller that only asks whether their runs are cancelled.
func (c *Count) IgnoreFollowed() {
	for i := range c.Items {
		c.Items[i].Arg[1] |= askSourceOnly
	}
}

// unplacedClaims is where a run counts the followed rows that may belong to it and could not be placed.
var unplacedClaims = seatLeg{rail.UnplacedClaim(0).Seat, uint8(rail.UnplacedClaim(0).From - 1)}

func (s *Seats) inexact() bool { return s.extra.all()[unplacedClaims] > 0 }

// Exact reports whether every ticket that may belong to the run has been counted. If not, fewer
// seats may be left than the counts say. The answer then has one more byte after its counts.
func (r Remaining) Exact() bool { return len(r)%2 == 0 }
