package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// positionTimeout bounds the time that finding a position adds to a write that is already durable.
const positionTimeout = 2 * time.Second

// orderReply is an order with how to answer for it.
type orderReply struct {
	*orderdb.Order
	// status is the HTTP status.
	status int
	hint   string
	// wrote says that the caller has just changed the tickets, so the reply waits for the grid to show that.
	wrote bool
	// described adds what the order asked for, which a caller who has just placed it knows already.
	described bool
	// named adds the passengers' names, which no caller gets without asking.
	named bool
}

func (s *Server) sendOrder(c *gin.Context, o orderReply) error {
	reply := wire.Order{
		ID:        wire.OrderID(o.ID.String()),
		Status:    string(o.Status),
		CreatedAt: o.CreatedAt.UTC(),
		Reason:    string(o.Reason),
		Detail:    o.Detail,
		Hint:      o.hint,
	}
	if o.Status == orderdb.Queued {
		reply.Place = o.Place
	}
	if o.ExpiresAt != nil {
		reply.ExpiresAt = o.ExpiresAt.UTC()
	}
	if o.Replaces != nil {
		reply.Replaces = wire.TicketID(*o.Replaces)
		reply.ReplacesText = reply.Replaces.Text()
	}
	if o.named {
		for _, name := range o.Names() {
			reply.Passengers = append(reply.Passengers, wire.OrderPassenger{Name: name})
		}
	}
	if o.described {
		s.addWhatWasAsked(c.Request.Context(), &reply, o.Order)
	}
	if len(o.Tickets) == 0 {
		return sendReply(c, o.status, &reply)
	}

	ctx := c.Request.Context()
	r, err := s.readViewFor(ctx, o.Tickets)
	if err != nil {
		return err
	}
	for i := range o.Tickets {
		t := &o.Tickets[i]
		reply.Tickets = append(reply.Tickets, wire.OrderTicket{Ticket: r.soldTicket(t), Passenger: t.Passenger})
	}
	if total, known := totalFare(o.Tickets); known {
		reply.Total = wireFare(total)
		reply.Currency = r.Currency
	}
	reply.Position = s.ticketsPosition(ctx, r, o.Tickets, o.wrote)
	return sendReply(c, o.status, &reply)
}

// totalFare reports false if some ticket has no fare.
func totalFare(tickets []orderdb.SoldTicket) (total rail.Money, known bool) {
	for i := range tickets {
		if tickets[i].Hundredths == nil {
			return 0, false
		}
		total += rail.Money(*tickets[i].Hundredths)
	}
	return total, true
}

// sendTicket answers a refund or, if it is given the change's order, a change.
func (s *Server) sendTicket(c *gin.Context, t *orderdb.SoldTicket, change *orderdb.Order) error {
	ctx := c.Request.Context()
	tickets := []orderdb.SoldTicket{*t}
	r, err := s.readViewFor(ctx, tickets)
	if err != nil {
		return err
	}
	if change == nil {
		return sendReply(c, http.StatusOK, &wire.RefundedTicket{
			Ticket:   r.soldTicket(t),
			Position: s.ticketsPosition(ctx, r, tickets, true),
		})
	}
	reply := wire.ChangedTicket{
		Ticket:   r.soldTicket(t),
		OrderID:  wire.OrderID(change.ID.String()),
		Position: s.ticketsPosition(ctx, r, tickets, true, change.ID.Source()),
	}
	if change.Replaces != nil {
		reply.Replaces = wire.TicketID(*change.Replaces)
		reply.ReplacesText = reply.Replaces.Text()
	}
	return sendReply(c, http.StatusOK, &reply)
}

// readViewFor returns a timetable that is no older than the tickets.
func (s *Server) readViewFor(ctx context.Context, tickets []orderdb.SoldTicket) (readView, error) {
	e := s.loaded.Load()
	isNewer := func(t orderdb.SoldTicket) bool { return t.Version > e.Edition.Version }
	if e == nil || slices.ContainsFunc(tickets, isNewer) {
		if err := s.refreshTimetable(ctx); err != nil {
			return readView{}, err
		}
	}
	return s.newReadView(&parameters{maxStaleness: defaultMaxStaleness})
}

// soldTicket describes a ticket with its fare. If the timetable has dropped the ticket's run, it gives
// only what the ticket's row says.
func (r *readView) soldTicket(t *orderdb.SoldTicket) wire.Ticket {
	if resolved, ok := index.Resolve(r.Timetable, t.Ticket()); ok {
		resolved.Adjust(t.Running(r.now))
		ticket := wireTicket(r.Timetable, &resolved)
		ticket.Fare = farePaid(t.Hundredths)
		if ticket.Class != t.Class || ticket.Coach != intOrNull(t.Coach) || ticket.Seat != intOrNull(t.Seat) {
			// The ticket takes no seat, and the run has lost or renumbered the one that it had.
			ticket.Class, ticket.Coach, ticket.Seat, ticket.Label = t.Class, nullInt, nullInt, ""
		}
		return ticket
	}
	id := wire.TicketID(t.ID)
	return wire.Ticket{
		Ride:   wire.Ride{TripID: t.TripID, ServiceDate: t.Run.Date().String(), FromStop: int(t.From), ToStop: int(t.To)},
		ID:     id,
		IDText: id.Text(),
		Status: t.Status,
		Class:  t.Class,
		Coach:  intOrNull(t.Coach),
		Seat:   intOrNull(t.Seat),
		Fare:   farePaid(t.Hundredths),
	}
}

// ticketsPosition returns the position from which reads show the tickets, and whatever has been committed
// in some other sources. It returns "" if a source does not answer in time. With await it also gives the
// grid time to get there, so that a seat that has just been freed is not refused to the next order.
func (s *Server) ticketsPosition(ctx context.Context, r readView, tickets []orderdb.SoldTicket, await bool, sources ...rail.Source) wire.Position {
	ctx, cancel := context.WithTimeout(ctx, positionTimeout)
	defer cancel()
	buf := getBuffers()
	defer buf.release()
	buf.rides = buf.rides[:0]
	for i := range tickets {
		if ride, ok := r.Ticketed(tickets[i].Ticket()); ok {
			buf.rides = append(buf.rides, ride)
			sources = append(sources, ride.Source)
		}
	}
	positions, ok := s.latestPositions(ctx, sources)
	if !ok {
		return ""
	}
	if await {
		r.fresh.After = positions[:len(s.barriers)]
		_ = s.count(ctx, &r, buf, buf.rides) // the position is good even if the grid has not reached it yet
	}
	return wirePosition(&positions)
}

// writtenPosition returns the position from which reads show what has been committed in some sources,
// or "" if one of them does not answer in time.
func (s *Server) writtenPosition(ctx context.Context, sources ...rail.Source) wire.Position {
	ctx, cancel := context.WithTimeout(ctx, positionTimeout)
	defer cancel()
	positions, ok := s.latestPositions(ctx, sources)
	if !ok {
		return ""
	}
	return wirePosition(&positions)
}

// latestPositions asks each source once, and reports false if there are none or one fails. It sorts sources.
func (s *Server) latestPositions(ctx context.Context, sources []rail.Source) (positions grid.Positions, ok bool) {
	slices.Sort(sources)
	for _, source := range slices.Compact(sources) {
		position, err := s.latest(ctx, source)
		if err != nil {
			return positions, false
		}
		positions[source] = position
	}
	return positions, len(sources) > 0
}
