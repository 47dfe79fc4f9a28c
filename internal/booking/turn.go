package booking

import (
	"math"
	"slices"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// turn is one run's part in a batch. It decides in memory, and does no I/O.
type turn struct {
	queue           *queue
	queued, waiting []*orderdb.Pending

	railway *compute.Railway
	now     rail.Instant
	// waitlistFrom is the latest departure whose waitlist is closed.
	waitlistFrom  rail.Instant
	waitlistLimit int

	// wants is the orders to decide: the waitlist, then the queue.
	wants []want
	// blocked says that wants stops short, at a passenger whom another batch is seating.
	blocked bool
}

// want is an order placed in the timetable.
type want struct {
	*orderdb.Pending
	ride     timetable.Ride
	class    rail.Class
	withheld []timetable.Block
	// refusal is set if no number of free seats would help.
	refusal orderdb.Reason
}

func (t *turn) want(order *orderdb.Pending) want {
	stock, leg, w := &t.queue.stock, &order.Legs[0], want{Pending: order, refusal: orderdb.TimetableChanged}
	if stock.trip == nil {
		return w
	}
	var err error
	var hasClass, open bool
	w.class, hasClass = stock.trip.Consist.Class(leg.Class)
	if w.ride, err = t.railway.Ride(leg.Run, leg.From, leg.To); err != nil || !hasClass || stationsOf(t.railway.Timetable, &w.ride) != leg.Stations {
		return w
	}
	switch w.withheld, open = t.railway.Sale(nil, stock.trip, leg.Run.Date(), leg.From, leg.To, t.now); {
	case stock.cancelled:
		w.refusal = orderdb.TrainCancelled
	case order.Status == orderdb.OrderWaitlisted && w.ride.Departs <= t.waitlistFrom:
		w.refusal = orderdb.WaitlistClosed
	case w.ride.Departs < t.now:
		w.refusal = orderdb.Departed
	case !open:
		w.refusal = orderdb.NotOnSale
	default:
		w.refusal = ""
	}
	return w
}

// remaining is the very count that availability shows.
func (t *turn) remaining(w *want) int {
	if w.refusal != "" {
		return 0
	}
	return t.queue.stock.seats.Remaining(w.class, w.ride.From, w.ride.To, w.withheld)
}

func (t *turn) fits(w *want) bool { return t.remaining(w) >= w.Documents.Len() }

// ample reports whether the remembered seats will do. They must surely seat every order, because a
// refusal, a waitlist and a quota all depend on seats that others may have freed since.
func (t *turn) ample() bool {
	stock := &t.queue.stock
	if !stock.recent() || stock.railway != t.railway || stock.trip == nil || stock.trip.Rationed() || len(t.waiting) > 0 {
		return false
	}
	passengers := 0
	for _, order := range t.queued {
		passengers += order.Documents.Len()
		if w := t.want(order); t.remaining(&w) < passengers {
			return false
		}
	}
	return true
}

// claim fills wants, and claims the passengers who may get seats.
func (t *turn) claim(c *claim) {
	// Selling a seat only takes from other rides, unless a quota then reuses its other legs.
	reuses := false
	t.wants = make([]want, 0, len(t.waiting)+len(t.queued))
	for _, order := range slices.Concat(t.waiting, t.queued) {
		w := t.want(order)
		if t.fits(&w) || reuses && w.refusal == "" {
			if t.blocked = !c.add(&w); t.blocked {
				return
			}
			reuses = t.queue.stock.trip.Rationed()
		}
		t.wants = append(t.wants, w)
	}
}

// decide appends what becomes of each order. One on the waitlist that does not fit keeps its place,
// and does not hold up a later one that does.
func (t *turn) decide(decisions []orderdb.Decision, c *claim) []orderdb.Decision {
	stock, waiting := &t.queue.stock, len(t.waiting)
	kept := stock.kept(t.queue.run, t.now)
	stock.closes, stock.blocks = math.MaxInt64, len(kept)
	var onSale []rail.Seat
	for i := range t.wants {
		w := &t.wants[i]
		d := orderdb.Decision{Order: w.Pending, Status: orderdb.OrderRejected, Reason: w.refusal}
		switch fits := t.fits(w); {
		case w.refusal == orderdb.WaitlistClosed:
			d.Status = orderdb.OrderExpired
		case w.refusal != "":
		case fits && c.overlaps(w):
			d.Reason = orderdb.OverlappingRide
		case fits:
			party := seating.Party{w.Documents.Len(), w.Wishes, w.ride.From, w.ride.To, kept}
			onSale = stock.seats.OnSale(onSale[:0], w.class, party.From, party.To, w.withheld)
			d.Status, d.Trip, d.Seats = orderdb.OrderHeld, stock.trip, stock.layout.Choose(&stock.seats, stock.unshunned(onSale, party.Size), party)
			d.Fare, d.HasFare = t.railway.Fare(stock.trip, w.class, party.From, party.To)
			for _, seat := range d.Seats {
				stock.seats.Take(seat, party.From, party.To)
			}
			c.sell(w)
		case !w.Waitlist:
			d.Reason = orderdb.SoldOut
		case w.ride.Departs <= t.waitlistFrom:
			d.Reason = orderdb.WaitlistClosed
		case w.Status == orderdb.OrderQueued && waiting >= t.waitlistLimit:
			d.Reason = orderdb.WaitlistFull
		default:
			d.Status, stock.closes = orderdb.OrderWaitlisted, min(stock.closes, t.now+w.ride.Departs-t.waitlistFrom)
			if w.Status == orderdb.OrderWaitlisted {
				continue
			}
			waiting++
		}
		decisions = append(decisions, d)
	}
	return decisions
}
