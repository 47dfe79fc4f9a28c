package replica

import (
	"time"

	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	sweepEvery = 5 * time.Minute
	// clockMargin lets the nodes' railway clocks differ a little.
	clockMargin = 10 * time.Minute
	// keptFor is how long after its end a ride stays in memory.
	keptFor = index.Linger + clockMargin
)

// expiry says what had ended by some time. A run that the timetable does not know counts as ended
// from the day before its date: nobody can ask for it.
type expiry struct {
	*compute.Railway
	by rail.Instant
}

func (e expiry) ride(run rail.RunID, to rail.Stop) bool {
	// No zone's day starts a whole day early. This spares nearly every ticket the load of its trip.
	if e.Railway == nil || rail.InstantOf((run.Date()-1).UTC()) >= e.by {
		return false
	}
	trip, ok := e.Run(run)
	return !ok || e.Arrives(trip, run.Date(), min(max(to, 1), rail.Stop(len(trip.Calls)))) < e.by
}

func (e expiry) run(run rail.RunID) bool { return e.ride(run, rail.MaxStops) }

func (c *Config) horizon() listener.Horizon {
	h := listener.Horizon{Now: c.Now()}
	if railway := c.Railway(); railway != nil {
		// Two days cover time zones, and a later timetable whose trips take longer.
		h.FirstDay = rail.DateOf(h.Now.Add(-keptFor-railway.LongestTrip()).Time()) - 2
	}
	h.Ended = h.Now.Add(-keptFor)
	return h
}

// sweeper takes finished runs and rides out of memory, a partition at a time.
type sweeper struct {
	next    grid.Partition
	started rail.Instant
}

func (s *sweeper) sweep(r *Replica) {
	now, railway := r.config.Now(), r.config.Railway()
	if railway == nil || s.next == 0 && now < s.started.Add(sweepEvery) {
		return
	}
	if s.next == 0 {
		s.started = now
	}
	for began := time.Now(); time.Since(began) < 5*time.Millisecond; {
		r.sweep(s.next, expiry{railway, now.Add(-keptFor)})
		if s.next = (s.next + 1) % grid.Partitions; s.next == 0 {
			return
		}
	}
}

func (r *Replica) sweep(p grid.Partition, over expiry) {
	r.step.Lock()
	defer r.step.Unlock()
	current := func(c *grid.Copy) bool { return c.Present() && c.Edition.Version == over.Edition.Version }
	var expired []rail.Ticket
	r.shelf.View(func(copies *grid.Copies) {
		if c := &copies[p]; current(c) {
			expired = Index(c).Expired(over.ride)
		}
	})
	r.shelf.Update(func(copies *grid.Copies) {
		if c := &copies[p]; current(c) {
			for _, t := range expired {
				Index(c).Remove(t.Document, t.ID)
			}
			Index(c).Shrink()
			Runs(c).Sweep(over.by, over.run)
		}
	})
}
