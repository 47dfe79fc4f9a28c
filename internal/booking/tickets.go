package booking

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// findTicket looks for a ticket in every source. It refuses one from a railway's own database.
func (s *Service) findTicket(ctx context.Context, id rail.TicketID) (*orderdb.OwnedTicket, error) {
	failure := ErrNoTicket
	for number := range id.SourcesToSearch(len(s.sources)) {
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		ticket, err := s.sources[number].store.OwnedTicket(query, id)
		followed := false
		if ticket == nil && err == nil {
			followed, err = s.sources[number].store.IsFollowed(query, id)
		}
		cancel()
		if followed {
			return nil, refused(orderdb.SoldElsewhere, "the railway's own system sold this ticket, and only it can refund or change it")
		}
		if ticket != nil {
			return ticket, nil
		}
		if err != nil {
			failure = err
		}
	}
	return nil, failure
}

// checkReturnable says why a ticket can be neither refunded nor changed, or returns nil if it can.
func checkReturnable(ticket *orderdb.OwnedTicket) error {
	if reason, detail := whyNotReturnable(ticket.Status); reason != "" {
		return refused(reason, detail)
	}
	return nil
}

// whyNotReturnable is checkReturnable for a ticket's status. It returns no reason if the ticket can be returned.
func whyNotReturnable(status string) (reason orderdb.Reason, detail string) {
	switch parsed, _ := rail.ParseStatus(status); parsed {
	case rail.Paid, rail.Collected, rail.Displaced:
		return "", ""
	case rail.Held:
		return reasonUnpaid, "the ticket is not paid for; cancel its order"
	case rail.Entered, rail.Exited:
		return reasonAlreadyUsed, "the ticket has passed a gate"
	}
	return orderdb.TicketGone, "the ticket is already " + status
}

// Refund refunds a ticket that is paid for and has passed no gate, and returns it. Refunding it again
// succeeds and changes nothing.
func (s *Service) Refund(ctx context.Context, id rail.TicketID) (*orderdb.OwnedTicket, error) {
	ticket, err := s.findTicket(ctx, id)
	if err != nil {
		return nil, err
	}
	query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	if err := s.sources[ticket.Source].store.Refund(query, id); err != nil {
		return nil, err
	}
	// The update is conditional, so the row says whether it took effect.
	ticket, err = s.findTicket(ctx, id)
	if err != nil {
		return nil, err
	}
	if ticket.Ticket().Status == rail.Refunded {
		return ticket, nil
	}
	if err := checkReturnable(ticket); err != nil {
		return nil, err
	}
	return nil, ErrTicketChanged
}

// ChangeRequest asks for another ticket in place of one that is paid for.
type ChangeRequest struct {
	Ticket rail.TicketID
	// Leg has what is to change. Each field that is left empty keeps the old ticket's value.
	Leg  LegRequest
	Wish orderdb.Wish
}

// Change replaces a ticket, through an order that takes its turn like any other. The old ticket ends only
// once the new one has a seat. The returned order is either still queued, because call.Wait is over, or
// paid, with the new ticket as its only one.
func (s *Service) Change(ctx context.Context, call Call, change ChangeRequest) (*orderdb.Order, error) {
	wish, err := parseWish(change.Wish)
	if err != nil {
		return nil, err
	}
	if change.Leg == (LegRequest{}) && wish == "" {
		return nil, invalidf("give what is to change: any of trip_id, service_date, from_stop, to_stop, class and wish")
	}
	old, err := s.findTicket(ctx, change.Ticket)
	if err != nil {
		return nil, err
	}
	order, err := s.admitAndWait(ctx, call, replacementFor(old, change.Leg, wish), old)
	switch {
	case err != nil:
		return nil, err
	case order.Status == orderdb.Queued, order.Status == orderdb.Paid && len(order.Tickets) > 0:
		return order, nil
	case order.Status == orderdb.Paid && order.Reason == orderdb.Failover:
		return nil, refused(orderdb.Failover,
			"the change ended the old ticket, and a database failover has lost the new one; sell another or return the fare")
	}
	reason := cmp.Or(order.Reason, orderdb.TicketGone)
	return nil, refused(reason, fmt.Sprintf("the change is %s (%s), and has left the old ticket as it was", order.Status, reason))
}

// replacementFor returns the order for a changed ticket. It keeps the old ticket's passenger without
// validating them, because another program may have sold it under any name, or to nobody.
func replacementFor(old *orderdb.OwnedTicket, leg LegRequest, wish orderdb.Wish) *OrderRequest {
	nameOnOneLine := strings.Join(strings.FieldsFunc(old.Name, unicode.IsControl), " ")
	return &OrderRequest{
		Legs: []LegRequest{{
			TripID:      cmp.Or(leg.TripID, old.TripID),
			ServiceDate: cmp.Or(leg.ServiceDate, old.Run.Date().String()),
			From:        cmp.Or(leg.From, old.From),
			To:          cmp.Or(leg.To, old.To),
			Class:       cmp.Or(leg.Class, old.Class),
		}},
		Passengers: []Passenger{{Type: old.Document.Type, Number: old.Document.Number, Name: nameOnOneLine, Wish: wish}},
	}
}
