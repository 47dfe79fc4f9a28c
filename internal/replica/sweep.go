package replica

import (
	"time"

	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

const (
	sweepEvery = 5 * time.Minute
	// sweepSlice is how long the loader sweeps before it returns to its other work.
	sweepSlice = 5 * time.Millisecond
	// clockMargin lets the nodes' railway clocks differ a little.
	clockMargin = 10 * time.Minute
	// keptFor is how long after its end a ride stays in memory.
	keptFor = index.Linger + clockMargin
)

// expiry says which rides had ended by some time.
type expiry struct {
	// railway may be nil, and then nothing counts as ended.
	railway *compute.Railway
	// running may be nil, and then every ride ends as timetabled.
	running *running.Table
	by      rail.Instant
}

// rideEnded reports whether a run had reached a stop. A run that the timetable does not know counts
// as ended from the day before its date, because nobody can ask for it.
func (e expiry) rideEnded(run rail.RunID, to rail.Stop) bool {
	if e.railway == nil {
		return false
	}
	// In no time zone does a day begin a whole day before it does in UTC. This test settles nearly
	// every ticket without looking up its trip.
	if rail.InstantOf((run.Date() - 1).UTC()) >= e.by {
		return false
	}
	trip, known := e.railway.Run(run)
	if !known {
		return true
	}
	stop := min(max(to, 1), rail.Stop(len(trip.Calls)))
	return e.railway.Arrives(trip, run.Date(), stop)+rail.Instant(max(e.running.Of(run).ArrivalDelay(stop), 0)) < e.by
}

func (e expiry) runEnded(run rail.RunID) bool { return e.rideEnded(run, rail.MaxStops) }

// horizon says what a checkpoint that is taken now may leave out.
func (c *Config) horizon() listener.Horizon {
	h := listener.Horizon{Now: c.Now()}
	if railway := c.Railway(); railway != nil {
		// Two days cover time zones, and a later timetable whose trips take longer.
		latest := time.Duration(c.Running().LongestDelay()) * time.Second
		h.FirstDay = rail.DateOf(h.Now.Add(-keptFor-railway.LongestTrip()-latest).Time()) - 2
	}
	h.Ended = h.Now.Add(-keptFor)
	return h
}

// sweeper takes finished runs and rides out of memory, a few partitions at a time.
type sweeper struct {
	// next is the partition to sweep next. It is zero between two passes over them all.
	next grid.Partition
	// started is when the latest pass began, by the railway's clock.
	started rail.Instant
}

// sweep goes on with the present pass, or begins one if it is due.
func (s *sweeper) sweep(r *Replica) {
	now := r.config.Now()
	railway := r.config.Railway()
	if railway == nil {
		return
	}
	if s.next == 0 {
		if now < s.started.Add(sweepEvery) {
			return
		}
		s.started = now
	}
	began := time.Now()
	for time.Since(began) < sweepSlice {
		r.sweep(s.next, expiry{railway: railway, running: r.config.Running(), by: now.Add(-keptFor)})
		s.next = (s.next + 1) % grid.Partitions
		if s.next == 0 {
			return
		}
	}
}

// sweep cleans one copy. It finds the expired tickets first, so that queries wait only for their removal.
func (r *Replica) sweep(p grid.Partition, over expiry) {
	r.changing.Lock()
	defer r.changing.Unlock()
	sameVersion := func(c *grid.Copy) bool { return c.Present() && c.Edition.Version == over.railway.Edition.Version }
	var expired []rail.Ticket
	r.copies.View(func(copies *grid.Copies) {
		if c := &copies[p]; sameVersion(c) {
			expired = Index(c).Expired(over.rideEnded)
		}
	})
	r.copies.Update(func(copies *grid.Copies) {
		if c := &copies[p]; sameVersion(c) {
			for _, t := range expired {
				Index(c).Remove(t.Document, t.ID)
			}
			Index(c).Shrink()
			Runs(c).Sweep(over.by, over.runEnded)
		}
	})
}
