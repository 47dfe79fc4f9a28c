package decide

import (
	"math"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// Conditions are the same for every run of one batch.
type Conditions struct {
	Railway *compute.Railway
	Now     rail.Instant
	// WaitlistCutoff is how long before a departure its waitlist closes.
	WaitlistCutoff time.Duration
	// WaitlistLimit is the most orders on one run's waitlist.
	WaitlistLimit int
}

func (c *Conditions) rules() Rules {
	return Rules{Timetable: c.Railway.Timetable, Now: c.Now, WaitlistCutoff: c.WaitlistCutoff}
}

// RunBatch is one run's part in a batch. It is used once: Claim, and then Decide.
type RunBatch struct {
	Conditions Conditions
	Run        rail.RunID
	// SoldElsewhere says that the railway's own databases sell the run's train.
	SoldElsewhere bool
	// Stock loses the seats that Decide gives out. If the decisions are not written, it must be loaded again.
	Stock *Stock
	// Waitlisted is the whole waitlist, and Queued the front of the queue. Both are in order of arrival.
	Waitlisted, Queued []*orderdb.Pending

	// resolved is the orders that Decide will decide: the waitlist first, and then the queue.
	resolved    []resolvedOrder
	blocked     bool
	awaitsLocks bool
}

// resolvedOrder is a pending order whose leg has been looked up in the timetable.
type resolvedOrder struct {
	order *orderdb.Pending
	// refusal is set if no number of free seats would help. The fields below then mean nothing.
	refusal orderdb.Reason
	ride    timetable.Ride
	class   rail.Class
	// withheld is the seats that quotas keep from this ride.
	withheld []timetable.Block
}

func (o *resolvedOrder) partySize() int { return o.order.Documents.Len() }

func (b *RunBatch) resolve(order *orderdb.Pending) resolvedOrder {
	if order.Refusal != "" {
		return resolvedOrder{order: order, refusal: orderdb.DatabaseRefused}
	}
	timetableChanged := resolvedOrder{order: order, refusal: orderdb.TimetableChanged}
	if b.Stock.trip == nil {
		return timetableChanged
	}
	rules, leg := b.Conditions.rules(), &order.Legs[0]
	class, hasClass := b.Stock.trip.Consist.Class(leg.Class)
	ride, err := rules.Timetable.Ride(leg.Run, leg.From, leg.To)
	if err != nil || !hasClass || stationsOf(rules.Timetable, &ride) != leg.Stations {
		return timetableChanged
	}
	going := running.Resolve(&b.Stock.disruption, b.Stock.cancelled, rules.Now)
	going.Adjust(&ride)
	refusal, withheld := rules.Refusal(&ride, Circumstances{
		Running:       going,
		RunCancelled:  b.Stock.cancelled,
		SoldElsewhere: b.SoldElsewhere,
		OnWaitlist:    order.Status == orderdb.Waitlisted,
	})
	return resolvedOrder{order: order, refusal: refusal, ride: ride, class: class, withheld: withheld}
}

// remaining counts the seats that an order could have, exactly as an availability query does.
func (b *RunBatch) remaining(o *resolvedOrder) int {
	if o.refusal != "" {
		return 0
	}
	return b.Stock.seats.Remaining(o.class, o.ride.From, o.ride.To, o.withheld)
}

func (b *RunBatch) fits(o *resolvedOrder) bool { return b.remaining(o) >= o.partySize() }

// StockSuffices reports whether the batch can be decided from the remembered seats, without reading the
// run's tickets. That holds only if they surely seat every order, because a refusal, a waitlist and a
// quota all depend on seats that other programs may have freed since.
func (b *RunBatch) StockSuffices() bool {
	stock := b.Stock
	if stock.railway != b.Conditions.Railway || stock.trip == nil || stock.trip.Rationed() || len(b.Waitlisted) > 0 {
		return false
	}
	passengers := 0
	for _, order := range b.Queued {
		resolved := b.resolve(order)
		passengers += resolved.partySize()
		if b.remaining(&resolved) < passengers {
			return false
		}
	}
	return true
}

// Claim claims the passengers of every order that may get seats. It stops at the first order with a
// passenger whom another batch is seating, so that no later order overtakes that one.
func (b *RunBatch) Claim(claim *Claim) {
	// A sale normally only lowers the counts, so an order that does not fit now never will in this batch.
	// Under a quota, though, selling part of a kept seat can open its other legs to more rides.
	countsMayRise := false
	b.resolved = make([]resolvedOrder, 0, len(b.Waitlisted)+len(b.Queued))
	for _, order := range slices.Concat(b.Waitlisted, b.Queued) {
		resolved := b.resolve(order)
		if b.fits(&resolved) || countsMayRise && resolved.refusal == "" {
			if !claim.add(&resolved) {
				b.blocked = true
				return
			}
			countsMayRise = b.Stock.trip.Rationed()
		}
		b.resolved = append(b.resolved, resolved)
	}
}

// Blocked reports whether some orders are left for a later batch, because of a claim or a lock.
func (b *RunBatch) Blocked() bool { return b.blocked || b.awaitsLocks }

// AwaitsLocks reports whether Decide passed over an order that only avoided seats could satisfy. Whether
// those are sold is not known until their transaction ends.
func (b *RunBatch) AwaitsLocks() bool { return b.awaitsLocks }

// Decide appends a decision for each order whose status changes. A waitlisted order that still does not
// fit keeps its place, and does not hold up a later one that fits.
func (b *RunBatch) Decide(decisions []orderdb.Decision, claim *Claim) []orderdb.Decision {
	var (
		stock          = b.Stock
		rules          = b.Conditions.rules()
		kept           = stock.keptBlocks(b.Run, rules.Now)
		waitlistLength = len(b.Waitlisted)
		waiting        = waitingPassengers{}
		onSale         []rail.Seat // reused from order to order
	)
	stock.firstClosing = math.MaxInt64
	stock.keptAtDecision = len(kept)
	for i := range b.resolved {
		o := &b.resolved[i]
		decision := orderdb.Decision{Order: o.order, Status: orderdb.Rejected, Reason: o.refusal}
		fits := b.fits(o)
		if fits && claim.givesWay(o) {
			b.blocked = true
			break // so that no later order overtakes it
		}
		switch {
		case o.refusal == orderdb.WaitlistClosed:
			decision.Status = orderdb.Expired // it was on the waitlist, and its time is up
		case o.refusal != "":
		case fits && claim.overlaps(o):
			decision.Reason = orderdb.OverlappingRide
		case fits:
			onSale = stock.seats.OnSale(onSale[:0], o.class, o.ride.From, o.ride.To, o.withheld)
			onSale = stock.dropAvoided(onSale)
			if len(onSale) < o.partySize() {
				b.awaitsLocks = true
				continue
			}
			decision = b.hold(o, onSale, kept)
			claim.sell(o)
		default:
			onWaitlist := o.order.Status == orderdb.Waitlisted
			decision.Reason = rules.Shortage(&o.ride, o.order.Waitlist)
			if decision.Reason == "" && !onWaitlist && waiting.has(o) {
				decision.Reason = orderdb.AlreadyWaitlisted
			}
			if decision.Reason == "" && !onWaitlist && waitlistLength >= b.Conditions.WaitlistLimit {
				decision.Reason = orderdb.WaitlistFull
			}
			if decision.Reason != "" {
				break
			}
			waiting.add(o)
			stock.firstClosing = min(stock.firstClosing, rules.waitlistClosesAt(&o.ride))
			if onWaitlist {
				continue
			}
			decision.Status = orderdb.Waitlisted
			waitlistLength++
		}
		decisions = append(decisions, decision)
	}
	return decisions
}

// hold chooses an order's seats among those on sale, and takes them from the stock.
func (b *RunBatch) hold(o *resolvedOrder, onSale []rail.Seat, kept []timetable.Block) orderdb.Decision {
	stock := b.Stock
	party := seating.Party{Size: o.partySize(), Wishes: o.order.Wishes, From: o.ride.From, To: o.ride.To, Kept: kept}
	seats := stock.layout.Choose(&stock.seats, onSale, party)
	for _, seat := range seats {
		stock.seats.Take(seat, party.From, party.To)
	}
	fare, hasFare := b.Conditions.Railway.Fare(stock.trip, o.class, party.From, party.To)
	return orderdb.Decision{Order: o.order, Status: orderdb.Held, Trip: stock.trip, Seats: seats, Fare: fare, HasFare: hasFare}
}
