package booking

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// What a caller can ask for in vain.
var (
	ErrNoOrder  = errors.New("there is no order with that id")
	ErrNoTicket = errors.New("there is no ticket with that id")
)

// read returns a row that the caller may change, because each call has its own.
func (o *Service) read(ctx context.Context, id orderdb.OrderID) (*orderdb.Order, error) {
	if int(id.Source()) >= len(o.sources) {
		return nil, ErrNoOrder
	}
	order, err := o.sources[id.Source()].reads.call(ctx, id)
	if err == nil && order == nil {
		return nil, ErrNoOrder
	}
	return order, err
}

// Order returns an order with the tickets of all its legs.
func (o *Service) Order(ctx context.Context, id orderdb.OrderID) (*orderdb.Order, error) {
	if id.IsPart() {
		return nil, ErrNoOrder
	}
	order, err := o.readOrRestore(ctx, id)
	if err != nil || !order.IsHead() || order.Status == orderdb.OrderRejected {
		return order, err
	}
	if order.Status == orderdb.OrderQueued {
		ctx, cancel := context.WithTimeout(ctx, sourcePatience)
		defer cancel()
		if first, err := o.read(ctx, partID(&order.Entry, 0)); err == nil {
			order.Place = first.Place
		}
		return order, nil
	}
	return o.follow(ctx, order)
}

// Await is Order, once the order has left its queue or patience has run out.
func (o *Service) Await(ctx context.Context, id orderdb.OrderID, patience time.Duration) (*orderdb.Order, error) {
	decided, stop := o.waiters.watch(id)
	defer stop()
	for deadline := time.Now().Add(patience); ; {
		order, err := o.Order(ctx, id)
		if left := time.Until(deadline); err != nil || order.Status != orderdb.OrderQueued || left <= 0 || !decided.await(ctx, min(left, pollEvery)) {
			return order, err
		}
	}
}

// Pay pays for a held order. It returns the order as it then is, whatever its status.
func (o *Service) Pay(ctx context.Context, id orderdb.OrderID) (*orderdb.Order, error) {
	order, err := o.Order(ctx, id)
	if err != nil || order.Status != orderdb.OrderHeld {
		return order, err
	}
	if why := spoiled(order.Tickets, len(order.Legs)*order.Documents.Len()); why != "" {
		return o.conclude(ctx, id, orderdb.OrderCancelled, why)
	}
	return o.conclude(ctx, id, orderdb.OrderPaid, "")
}

// spoiled says why tickets that other programs may have touched are not worth paying for.
func spoiled(tickets []orderdb.SoldTicket, want int) orderdb.Reason {
	switch {
	case slices.ContainsFunc(tickets, func(t orderdb.SoldTicket) bool { return t.RunCancelled }):
		return orderdb.TrainCancelled
	case len(tickets) < want || slices.ContainsFunc(tickets, func(t orderdb.SoldTicket) bool { return !t.Ticket().Status.Live() }):
		return orderdb.TicketGone
	}
	return ""
}

// Cancel ends an unpaid order. It returns the order as it then is, whatever its status.
func (o *Service) Cancel(ctx context.Context, id orderdb.OrderID) (*orderdb.Order, error) {
	if id.IsPart() || int(id.Source()) >= len(o.sources) {
		return nil, ErrNoOrder
	}
	return o.conclude(ctx, id, orderdb.OrderCancelled, "")
}

func (o *Service) conclude(ctx context.Context, id orderdb.OrderID, status orderdb.OrderStatus, why orderdb.Reason) (*orderdb.Order, error) {
	if err := o.move(ctx, id, status, why); err != nil {
		return nil, err
	}
	return o.Order(ctx, id)
}

func (o *Service) move(ctx context.Context, id orderdb.OrderID, status orderdb.OrderStatus, why orderdb.Reason) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	moved, err := orderdb.In(o.sources[id.Source()].DB).MoveOrder(ctx, id, status, why, o.terms())
	if moved != "" && !id.IsPart() {
		o.metrics.outcomes.WithLabelValues(string(moved)).Inc()
		o.spread(0, id)
	}
	return err
}

// Ticket finds a ticket in any source. Its id only suggests one, because other programs choose their own.
func (o *Service) Ticket(ctx context.Context, id rail.TicketID) (*orderdb.OwnedTicket, error) {
	failure := ErrNoTicket
	for i := range o.sources {
		source := o.sources[(int(uint64(id)>>48)+i)%len(o.sources)]
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		ticket, err := orderdb.In(source.DB).OwnedTicket(query, id)
		if cancel(); ticket != nil {
			return ticket, nil
		} else if err != nil {
			failure = err
		}
	}
	return nil, failure
}

// Refund refunds a ticket. It returns the ticket as it then is, whatever its status.
func (o *Service) Refund(ctx context.Context, id rail.TicketID) (*orderdb.OwnedTicket, error) {
	ticket, err := o.Ticket(ctx, id)
	if err != nil {
		return nil, err
	}
	query, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := orderdb.In(o.sources[ticket.Source].DB).Refund(query, id); err != nil {
		return nil, err
	}
	return o.Ticket(ctx, id)
}

// MaxLegs is the most rides that one order may have.
const MaxLegs = 3
