package decide

import (
	"maps"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Claims keeps one source's concurrent batches from seating a passenger on two trains at the same time.
// The batches of other sources, which may run on other nodes, reach it through [Claim.GiveWayTo].
//
// A claim is a lock on a passenger for the time of a ride. A batch takes it before it reads the
// passenger's tickets, and releases it after its commit, so of two batches the later one always sees
// what the earlier one sold:
//
//	batch A                            batch B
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

func (p period) overlaps(ride *timetable.Ride) bool { return p.meets(periodOf(ride)) }

func (p period) meets(other period) bool {
	return p.departs < other.arrives && other.departs < p.arrives
}

func (p period) of(passenger rail.DocumentHash) orderdb.PassengerRide {
	return orderdb.PassengerRide{Passenger: passenger, Departs: p.departs, Arrives: p.arrives}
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

// nobody is the document of a ticket that names no passenger, which another program may have sold.
var nobody rail.DocumentHash

// Claim is the passengers of one batch. Needs, ClashesWith, GiveWayTo, AddTicket and AddSales may be
// called concurrently with each other, between RunBatch.Claim and RunBatch.Decide.
type Claim struct {
	claims *Claims

	mu sync.Mutex
	// booked has a key for every claimed passenger, with the rides that they had before this batch.
	booked map[rail.DocumentHash][]bookedPeriod
	// sold is the rides that this batch has decided to sell.
	sold map[rail.DocumentHash][]bookedPeriod
	// rivals is the times for which batches of other sources have claimed these passengers.
	rivals map[rail.DocumentHash][]period
}

// Open returns an empty claim, which the caller must release.
func (cs *Claims) Open() *Claim {
	return &Claim{claims: cs, booked: map[rail.DocumentHash][]bookedPeriod{}, sold: map[rail.DocumentHash][]bookedPeriod{}}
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
	return c.covers(periodOf(ride).of(passenger))
}

func (c *Claim) covers(ride orderdb.PassengerRide) bool {
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	return slices.ContainsFunc(c.claims.held[ride.Passenger], func(p claimedPeriod) bool {
		return p.owner == c && p.meets(period{ride.Departs, ride.Arrives})
	})
}

// Rides returns all that the batch has claimed.
func (c *Claim) Rides() (rides orderdb.PassengerRides) {
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	for passenger := range c.booked {
		for _, claimed := range c.claims.held[passenger] {
			if claimed.owner == c {
				rides = rides.Append(claimed.of(passenger))
			}
		}
	}
	return rides
}

// ClashesWith reports whether another batch has claimed one of this one's passengers for the same time.
func (c *Claim) ClashesWith(theirs orderdb.PassengerRides) bool {
	for ride := range theirs.All() {
		if c.covers(ride) {
			return true
		}
	}
	return false
}

// GiveWayTo makes the batch leave undecided the orders that clash with another batch's claim.
func (c *Claim) GiveWayTo(theirs orderdb.PassengerRides) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rivals == nil {
		c.rivals = map[rail.DocumentHash][]period{}
	}
	for ride := range theirs.All() {
		c.rivals[ride.Passenger] = append(c.rivals[ride.Passenger], period{ride.Departs, ride.Arrives})
	}
}

func (c *Claim) givesWay(o *resolvedOrder) bool {
	for i := range o.partySize() {
		if slices.ContainsFunc(c.rivals[o.order.Documents.At(i)], periodOf(&o.ride).meets) {
			return true
		}
	}
	return false
}

// AddTicket records a live ticket of a claimed passenger.
func (c *Claim) AddTicket(passenger rail.DocumentHash, ticket rail.TicketID, ride *timetable.Ride) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.booked[passenger] = append(c.booked[passenger], bookedPeriod{periodOf(ride), &ticket})
}

// AddSales records what an earlier batch sold to the claimed passengers, for when its tickets cannot be read.
func (c *Claim) AddSales(sales orderdb.PassengerRides) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for sale := range sales.All() {
		if booked, claimed := c.booked[sale.Passenger]; claimed {
			c.booked[sale.Passenger] = append(booked, bookedPeriod{period: period{sale.Departs, sale.Arrives}})
		}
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
func (c *Claim) Sales() (sales orderdb.PassengerRides) {
	for passenger, periods := range c.sold {
		for _, sold := range periods {
			sales = sales.Append(sold.of(passenger))
		}
	}
	return sales
}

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
