package booking

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// silentFor is how long batches stop waiting for another source that has kept one waiting in vain.
const silentFor = 5 * time.Second

var errNoGrid = errors.New("the grid cannot show the passengers' tickets")

// span is the time that a passenger spends on one ride.
type span struct {
	departs, arrives rail.Instant
	// A span is a ticket's, or a claim's.
	ticket rail.TicketID
	claim  *claim
}

func (s span) overlaps(ride *timetable.Ride) bool {
	return s.departs < ride.Arrives && ride.Departs < s.arrives
}

type spans map[rail.DocumentHash][]span

// claims keeps two batches from seating one passenger at overlapping times. A batch claims its
// passengers, then reads their tickets, and lets go after its commit: so of two batches, the later
// sees what the earlier sold.
type claims struct {
	mu   sync.Mutex
	held spans
	// unconfirmed is, by source, the closed claims whose sales the grid is not known to have.
	unconfirmed [rail.MaxSources][]*claim
	silentUntil [rail.MaxSources]time.Time
}

// claim is one batch's passengers.
type claim struct {
	all    *claims
	source rail.Source
	// rides has a key for each passenger, with the tickets they had. sold is what the batch adds.
	rides, sold spans
	written     bool
	closedAt    time.Time
}

func (cs *claims) open(source rail.Source) *claim {
	return &claim{all: cs, source: source, rides: spans{}, sold: spans{}}
}

// add claims an order's passengers, or reports false if another batch has one of them.
func (c *claim) add(w *want) bool {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	if c.all.held == nil {
		c.all.held = spans{}
	}
	for i := range w.Documents.Len() {
		if slices.ContainsFunc(c.all.held[w.Documents.At(i)], func(s span) bool { return s.claim != c && s.overlaps(&w.ride) }) {
			return false
		}
	}
	for i := range w.Documents.Len() {
		d, s := w.Documents.At(i), span{departs: w.ride.Departs, arrives: w.ride.Arrives, claim: c}
		if d == (rail.DocumentHash{}) {
			continue // a change of a ticket that names nobody
		}
		if c.rides[d] = nil; !slices.Contains(c.all.held[d], s) {
			c.all.held[d] = append(c.all.held[d], s)
		}
	}
	return true
}

// wants reports whether the batch has an order for a passenger at the time of a ride.
func (c *claim) wants(d rail.DocumentHash, ride *timetable.Ride) bool {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	return slices.ContainsFunc(c.all.held[d], func(s span) bool { return s.claim == c && s.overlaps(ride) })
}

func (c *claim) close() {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	for d := range c.rides {
		if c.all.held[d] = slices.DeleteFunc(c.all.held[d], func(s span) bool { return s.claim == c }); len(c.all.held[d]) == 0 {
			delete(c.all.held, d)
		}
	}
	if c.rides, c.closedAt = nil, time.Now(); c.written && len(c.sold) > 0 {
		c.all.unconfirmed[c.source] = append(c.all.unconfirmed[c.source], c)
	}
}

// overlaps reports whether one of an order's passengers is on another train at the time. The ticket
// that a change replaces does not count.
func (c *claim) overlaps(w *want) bool {
	clashes := func(s span) bool {
		return s.overlaps(&w.ride) && (s.claim != nil || w.Replaces == nil || s.ticket != *w.Replaces)
	}
	for i := range w.Documents.Len() {
		if d := w.Documents.At(i); slices.ContainsFunc(c.rides[d], clashes) || slices.ContainsFunc(c.sold[d], clashes) {
			return true
		}
	}
	return false
}

func (c *claim) sell(w *want) {
	for i := range w.Documents.Len() {
		if d := w.Documents.At(i); d != (rail.DocumentHash{}) {
			c.sold[d] = append(c.sold[d], span{departs: w.ride.Departs, arrives: w.ride.Arrives, claim: c})
		}
	}
}

// readRides gives a claim the tickets that are in the way of its orders, in every source and whoever sold
// them. A ticket on a cancelled run is in nobody's way. The batch's own source must show its latest.
// Another that cannot is taken as last seen, and so holds up no sale here.
func (b *batch) readRides(ctx context.Context, railway *compute.Railway, c *claim) (err error) {
	if len(c.rides) == 0 {
		return nil
	}
	documents := slices.Collect(maps.Keys(c.rides))
	var (
		reads sync.WaitGroup
		mu    sync.Mutex
	)
	note := func(d rail.DocumentHash, s ...span) {
		mu.Lock()
		defer mu.Unlock()
		c.rides[d] = append(c.rides[d], s...)
	}
	read := func(source rail.Source, latest bool, patience time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		var (
			tickets []rail.Ticket
			rides   []timetable.Ride
		)
		err := b.config.Tickets(ctx, railway, source, documents, latest, func(t rail.Ticket) {
			if ride, ok := railway.Ticketed(t); ok && t.Status != rail.Exited && c.wants(t.Document, &ride) {
				tickets, rides = append(tickets, t), append(rides, ride)
			}
		})
		// Few tickets are in the way of an order, so few batches ask this. A run that the grid cannot
		// answer for counts as running, so that it does not hold up the rest of the batch.
		var cancelled []rail.RunID
		if err == nil && len(rides) > 0 {
			cancelled, _ = b.config.Cancelled(ctx, railway, rides, latest)
		}
		for i, t := range tickets {
			if !slices.Contains(cancelled, t.Run) {
				note(t.Document, span{departs: rides[i].Departs, arrives: rides[i].Arrives, ticket: t.ID})
			}
		}
		return err
	}
	for source := range rail.Source(len(b.desks)) {
		reads.Go(func() {
			began := time.Now()
			if source == b.Number {
				if err = read(source, true, queryTimeout); err == nil {
					c.all.confirm(source, began)
				}
				return
			}
			silent, unconfirmed := c.all.state(source)
			if !silent {
				if read(source, true, sourcePatience) == nil {
					c.all.confirm(source, began)
					return
				}
				c.all.silence(source)
			}
			_ = read(source, false, sourcePatience/20) // what the grid has is all there is to know
			for _, sale := range unconfirmed {
				for _, d := range documents {
					note(d, sale.sold[d]...)
				}
			}
		})
	}
	if reads.Wait(); err != nil {
		return fmt.Errorf("%w: %w", errNoGrid, err)
	}
	return nil
}

// confirm notes that the grid has all that a source committed before a moment.
func (cs *claims) confirm(source rail.Source, before time.Time) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.silentUntil[source] = time.Time{}
	cs.unconfirmed[source] = slices.DeleteFunc(cs.unconfirmed[source], func(c *claim) bool { return c.closedAt.Before(before) })
}

func (cs *claims) silence(source rail.Source) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.silentUntil[source] = time.Now().Add(silentFor)
}

func (cs *claims) state(source rail.Source) (silent bool, unconfirmed []*claim) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return time.Now().Before(cs.silentUntil[source]), slices.Clone(cs.unconfirmed[source])
}
