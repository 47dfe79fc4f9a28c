package legacy

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// amend changes tx.ticket or its order, and adds the statements to tx. It reports false, and changes
// nothing, if the ticket does not allow that kind of change.
func (s *Seller) amend(tx *transaction, kind Kind) bool {
	t := tx.ticket
	tables := s.app.tables
	switch kind {
	case Shorten:
		return s.shorten(tx)
	case Close:
		t.order.closed = true
		for _, each := range t.order.tickets {
			tx.freed = append(tx.freed, each.reservation)
		}
		tables.updateOrder(&tx.batch, t.order)
		return true
	case Delete:
		tx.leaveOrder()
		tables.deleteTicket(&tx.batch, t)
		return true
	}
	if !s.amendTicket(tx, kind) {
		return false
	}
	tables.updateTicket(&tx.batch, t)
	return true
}

// amendTicket is amend for the kinds that end in an update of the ticket's row.
func (s *Seller) amendTicket(tx *transaction, kind Kind) bool {
	t := tx.ticket
	switch kind {
	case Pay:
		if t.status != rail.Held {
			return false
		}
		t.status = rail.Paid
	case Refund:
		if t.status == rail.Held {
			t.status = rail.Expired
		} else {
			t.status = rail.Refunded
		}
		tx.leaveOrder()
	case Hide:
		t.hidden = true
		tx.leaveOrder()
	case HandOver:
		t.passenger = s.rng.IntN(s.app.Passengers)
	case Reseat:
		seat, ok := s.reserve(t.order.ride)
		if !ok {
			return false
		}
		tx.freed = append(tx.freed, t.reservation)
		t.sitAt(seat)
	case Rebook:
		return s.rebook(tx)
	}
	return true
}

func (s *Seller) shorten(tx *transaction) bool {
	o := tx.ticket.order
	shorter := o.ride
	shorter.To--
	if !s.app.sells(shorter) {
		return false
	}
	o.ride = shorter // the last leg stays reserved, which only keeps it from being sold again
	s.app.tables.updateOrder(&tx.batch, o)
	return true
}

func (s *Seller) rebook(tx *transaction) bool {
	r, ok := s.drawRide()
	if !ok {
		return false
	}
	seat, ok := s.reserve(r)
	if !ok {
		return false
	}
	t := tx.ticket
	tx.leaveOrder()
	t.order = s.app.newOrder(t.order.buyer, r)
	s.app.tables.insert(&tx.batch, []*order{t.order}) // still empty: the ticket's row exists already
	t.order.tickets = []*ticket{t}
	t.sitAt(seat)
	tx.rides = append(tx.rides, r.Ride)
	tx.keep = append(tx.keep, t.order)
	return true
}

// leaveOrder takes the ticket out of the seller's memory of its order, and gives up its seat.
func (tx *transaction) leaveOrder() {
	o := tx.ticket.order
	o.tickets = slices.DeleteFunc(o.tickets, func(t *ticket) bool { return t == tx.ticket })
	tx.freed = append(tx.freed, tx.ticket.reservation)
}

func (t *ticket) sitAt(r reservation) {
	t.reservation = r
	t.seat = nthSeat(t.order.trip, r.n)
}
