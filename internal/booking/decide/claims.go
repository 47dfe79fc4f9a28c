package decide

import (
	"maps"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Claims keeps concurrent batches from seating one passenger on two trains at the same time. Postgres
// cannot enforce that, because the trains may be in different sources.
//
// A claim is a lock on a passenger for the time of a ride. A batch takes it before it reads the
// passenger's tickets, and releases it after its commit, so of two batches the later one always sees
// what the earlier one sold:
//
//	batch A, source 1                  batch B, source 2
//	claims Li for 08:00–10:00
//	reads Li's tickets: none           cannot claim Li for 09:00–11:00, and leaves the order queued
//	commits the ticket, and releases
//	                                   claims Li, and reads Li's tickets: 08:00–10:00
//	                                   rejects the order as an overlapping ride
//
// No batch ever waits for a claim, so there is no deadlock. The zero Claims is ready, and is safe for
// concurrent use.
type Claims struct {
	mu sync.Mutex
	// held has no empty entry. Two periods of one passenger overlap only if they have the same owner.
	held map[rail.DocumentHash][]claimedPeriod
}

// period is the time that a passenger spends on one ride.
type period struct{ departs, arrives rail.Instant }

func periodOf(ride *timetable.Ride) period { return period{ride.Departs, ride.Arrives} }

func (p period) overlaps(ride *timetable.Ride) bool {
	return p.departs < ride.Arrives && ride.Departs < p.arrives
}

type claimedPeriod struct {
	period
	owner *Claim
}

// bookedPeriod is a ride that a passenger has a seat for.
type bookedPeriod struct {
	period
	// ticket is nil for a sale whose ticket has not been read back.
	ticket *rail.TicketID
}

// Sales is the rides that one batch has sold, by passenger.
type Sales map[rail.DocumentHash][]bookedPeriod

// nobody is the document of a ticket that names no passenger, which another program may have sold.
var nobody rail.DocumentHash

// Claim is the passengers of one batch. Needs, AddTicket and AddSales may be called concurrently with
// each other, between RunBatch.Claim and RunBatch.Decide.
type Claim struct {
	claims *Claims

	mu sync.Mutex
	// booked has a key for every claimed passenger, with the rides that they had before this batch.
	booked map[rail.DocumentHash][]bookedPeriod
	sold   Sales
}

// Open returns an empty claim, which the caller must release.
func (cs *Claims) Open() *Claim {
	return &Claim{claims: cs, booked: map[rail.DocumentHash][]bookedPeriod{}, sold: Sales{}}
}

// add claims all of an order's passengers. If another batch has one of them, it claims none and reports false.
func (c *Claim) add(o *resolvedOrder) bool {
	all, documents := c.claims, o.order.Documents
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.held == nil {
		all.held = map[rail.DocumentHash][]claimedPeriod{}
	}
	conflicts := func(p claimedPeriod) bool { return p.owner != c && p.overlaps(&o.ride) }
	for i := range documents.Len() {
		if slices.ContainsFunc(all.held[documents.At(i)], conflicts) {
			return false
		}
	}
	claimed := claimedPeriod{periodOf(&o.ride), c}
	for i := range documents.Len() {
		document := documents.At(i)
		if document == nobody {
			continue
		}
		c.booked[document] = nil
		if !slices.Contains(all.held[document], claimed) {
			all.held[document] = append(all.held[document], claimed)
		}
	}
	return true
}

// Passengers returns the claimed passengers, whose tickets the caller must add before deciding.
func (c *Claim) Passengers() []rail.DocumentHash { return slices.Collect(maps.Keys(c.booked)) }

// Needs reports whether a ticket for this ride would matter, because the batch has an order for the
// passenger at the same time.
func (c *Claim) Needs(passenger rail.DocumentHash, ride *timetable.Ride) bool {
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	return slices.ContainsFunc(c.claims.held[passenger], func(p claimedPeriod) bool { return p.owner == c && p.overlaps(ride) })
}

// AddTicket records a live ticket of a claimed passenger.
func (c *Claim) AddTicket(passenger rail.DocumentHash, ticket rail.TicketID, ride *timetable.Ride) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.booked[passenger] = append(c.booked[passenger], bookedPeriod{periodOf(ride), &ticket})
}

// AddSales records what an earlier batch sold to the claimed passengers, for when its tickets cannot be read.
func (c *Claim) AddSales(sales Sales) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for passenger, booked := range c.booked {
		c.booked[passenger] = append(booked, sales[passenger]...)
	}
}

// overlaps reports whether one of an order's passengers is on another train at the time. The ticket
// that a change replaces does not count.
func (c *Claim) overlaps(o *resolvedOrder) bool {
	replaces := o.order.Replaces
	inTheWay := func(p bookedPeriod) bool {
		replaced := replaces != nil && p.ticket != nil && *p.ticket == *replaces
		return !replaced && p.overlaps(&o.ride)
	}
	for i := range o.partySize() {
		document := o.order.Documents.At(i)
		if slices.ContainsFunc(c.booked[document], inTheWay) || slices.ContainsFunc(c.sold[document], inTheWay) {
			return true
		}
	}
	return false
}

func (c *Claim) sell(o *resolvedOrder) {
	for i := range o.partySize() {
		if document := o.order.Documents.At(i); document != nobody {
			c.sold[document] = append(c.sold[document], bookedPeriod{period: periodOf(&o.ride)})
		}
	}
}

// Sales returns the rides that the batch has decided to sell.
func (c *Claim) Sales() Sales { return c.sold }

// Release lets other batches have the passengers. Call it once the batch has committed or failed.
func (c *Claim) Release() {
	all := c.claims
	all.mu.Lock()
	defer all.mu.Unlock()
	for passenger := range c.booked {
		others := slices.DeleteFunc(all.held[passenger], func(p claimedPeriod) bool { return p.owner == c })
		if len(others) == 0 {
			delete(all.held, passenger)
		} else {
			all.held[passenger] = others
		}
	}
}
