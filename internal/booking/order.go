package booking

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Order returns an order with the tickets of all its legs.
func (s *Service) Order(ctx context.Context, id orderdb.ID) (*orderdb.Order, error) {
	if id.IsPart() {
		return nil, ErrNoOrder
	}
	order, err := s.readOrRestore(ctx, id)
	if err != nil || !order.IsHead() {
		return order, err
	}
	if order.Reason == orderdb.DatabaseRefused {
		parts, _ := s.readParts(ctx, order) // the outcome stands even if its detail cannot be read
		for _, part := range parts {
			order.Detail = cmp.Or(order.Detail, part.Detail)
		}
	}
	if order.Status == orderdb.Rejected {
		return order, nil
	}
	if order.Status == orderdb.Queued {
		// A head is in no run's queue, so it shows the place of its first part.
		ctx, cancel := context.WithTimeout(ctx, orderdb.OtherSourceTimeout)
		defer cancel()
		if first, err := s.read(ctx, partID(&order.Entry, 0)); err == nil {
			order.Place = first.Place
		}
		return order, nil
	}
	return s.alignParts(ctx, order)
}

// Await returns an order once it has left its queue, or as it is when the timeout is over.
func (s *Service) Await(ctx context.Context, id orderdb.ID, timeout time.Duration) (*orderdb.Order, error) {
	decided, stop := s.waiters.watch(id)
	defer stop()
	deadline := time.Now().Add(timeout)
	for {
		order, err := s.Order(ctx, id)
		if err != nil || order.Status != orderdb.Queued {
			return order, err
		}
		left := time.Until(deadline)
		if left <= 0 || !decided.Wait(ctx, min(left, orderdb.PollEvery)) {
			return order, nil
		}
	}
}

// Pay pays for a held order, and returns it. Paying again succeeds and changes nothing. If the order's
// tickets can no longer be used, Pay cancels it and refuses.
func (s *Service) Pay(ctx context.Context, id orderdb.ID) (*orderdb.Order, error) {
	order, err := s.Order(ctx, id)
	if err != nil {
		return nil, err
	}
	if order.Status == orderdb.Held {
		status := orderdb.Paid
		reason := whyUnusable(order.Tickets, len(order.Legs)*order.Documents.Len())
		if reason != "" {
			status = orderdb.Cancelled
		}
		order, err = s.moveAndRead(ctx, id, status, reason)
		if err != nil {
			return nil, err
		}
	}
	switch order.Status {
	case orderdb.Paid:
		return order, nil
	case orderdb.Expired:
		return nil, refused(reasonExpired, "the order has expired; place a new one")
	}
	detail := "only a held order can be paid for, and this one is " + string(order.Status)
	if order.Reason != "" {
		detail += " (" + string(order.Reason) + ")"
	}
	return nil, refused(reasonNotHeld, detail)
}

// whyUnusable says why held tickets are no longer worth paying for, or returns no reason. Another
// program may have cancelled their run, skipped a stop of theirs, or ended or deleted some of the expected number.
func whyUnusable(tickets []orderdb.SoldTicket, expected int) orderdb.Reason {
	onCancelledRun := func(t orderdb.SoldTicket) bool { return t.RunCancelled }
	atSkippedStop := func(t orderdb.SoldTicket) bool {
		skipped := t.Disruption.Disruption().Skipped
		return slices.Contains(skipped, t.From) || slices.Contains(skipped, t.To)
	}
	ended := func(t orderdb.SoldTicket) bool { return !t.Ticket().Status.Live() }
	switch {
	case slices.ContainsFunc(tickets, onCancelledRun):
		return orderdb.TrainCancelled
	case slices.ContainsFunc(tickets, atSkippedStop):
		return orderdb.StopSkipped
	case len(tickets) < expected || slices.ContainsFunc(tickets, ended):
		return orderdb.TicketGone
	}
	return ""
}

// Cancel ends an unpaid order, and returns it. An order that has already ended is returned as it is.
func (s *Service) Cancel(ctx context.Context, id orderdb.ID) (*orderdb.Order, error) {
	if id.IsPart() || !s.hasSource(id.Source()) {
		return nil, ErrNoOrder
	}
	order, err := s.moveAndRead(ctx, id, orderdb.Cancelled, "")
	if err != nil {
		return nil, err
	}
	if order.Status == orderdb.Paid {
		return nil, refused(reasonAlreadyPaid, "the order is paid for; refund its tickets")
	}
	return order, nil
}

func (s *Service) hasSource(number rail.Source) bool { return int(number) < len(s.sources) }

// read returns one row of seatgrid.orders. Each call gets its own copy, and may change it.
func (s *Service) read(ctx context.Context, id orderdb.ID) (*orderdb.Order, error) {
	if !s.hasSource(id.Source()) {
		return nil, ErrNoOrder
	}
	order, err := s.sources[id.Source()].reads.Call(ctx, id)
	if err == nil && order == nil {
		return nil, ErrNoOrder
	}
	return order, err
}

// move takes a row to a status if its present status allows that, and otherwise does nothing.
func (s *Service) move(ctx context.Context, id orderdb.ID, status orderdb.Status, reason orderdb.Reason) error {
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	moved, err := s.sources[id.Source()].store.MoveOrder(ctx, id, status, reason, s.terms())
	if moved != "" && !id.IsPart() {
		s.metrics.outcomes.WithLabelValues(string(moved)).Inc()
		s.announceDecided(id)
	}
	return err
}

func (s *Service) moveAndRead(ctx context.Context, id orderdb.ID, status orderdb.Status, reason orderdb.Reason) (*orderdb.Order, error) {
	if err := s.move(ctx, id, status, reason); err != nil {
		return nil, err
	}
	return s.Order(ctx, id)
}
