package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const changeWait = 10 * time.Second

func (s *Server) orderRoutes() (routes []route) {
	add := func(method, path string, handle func(*gin.Context) error) {
		routes = append(routes, route{method, path, salesRole, func(c *gin.Context) error { return sellingProblem(handle(c)) }, true})
	}
	add(http.MethodPost, "/v1/orders", s.placeOrder)
	add(http.MethodGet, "/v1/orders/:id", s.showOrder)
	add(http.MethodPost, "/v1/orders/:id/pay", s.payOrder)
	add(http.MethodPost, "/v1/orders/:id/cancel", s.cancelOrder)
	add(http.MethodPost, "/v1/tickets/:id/refund", s.refundTicket)
	add(http.MethodPost, "/v1/tickets/:id/change", s.changeTicket)
	return routes
}

func sellingProblem(err error) error {
	switch {
	case errors.Is(err, booking.ErrQueueFull):
		return problem(http.StatusTooManyRequests, "queue_full", err.Error())
	case errors.Is(err, booking.ErrKeyReused):
		return problem(http.StatusUnprocessableEntity, "idempotency_key_reused", err.Error())
	case errors.Is(err, booking.ErrNoOrder):
		return problem(http.StatusNotFound, "no_such_order", err.Error())
	case errors.Is(err, booking.ErrNoTicket):
		return problem(http.StatusNotFound, "no_such_ticket", err.Error())
	}
	return err
}

func (s *Server) placeOrder(c *gin.Context) error {
	var in intake
	if err := cmp.Or(s.startIntake(c, &in, 0), readJSON(c, MaxBodyBytes, &in.orderBody), in.check()); err != nil {
		return err
	}
	order, err := s.decided(c.Request.Context(), &in, nil)
	if err != nil {
		return err
	}
	reply := orderReply{Order: order, status: http.StatusOK}
	if order.Status == orderdb.OrderQueued {
		reply.status = http.StatusAccepted
	}
	if i := slices.IndexFunc(in.Passengers, func(p orderPassenger) bool { return p.document().Mistyped() }); i >= 0 {
		reply.hint = fmt.Sprintf("passengers[%d]: %s", i, mistypedHint)
	}
	return s.sendOrder(c, reply)
}

func orderID(c *gin.Context) (id orderdb.OrderID, err error) {
	if id.UnmarshalText([]byte(c.Param("id"))) != nil {
		return id, booking.ErrNoOrder
	}
	return id, nil
}

func (s *Server) showOrder(c *gin.Context) error {
	id, idErr := orderID(c)
	wait, err := waitParameter(c, 0)
	if err := cmp.Or(idErr, err); err != nil {
		return err
	}
	order, err := s.config.Booking.Await(c.Request.Context(), id, wait)
	if err != nil {
		return err
	}
	return s.sendOrder(c, orderReply{Order: order, status: http.StatusOK})
}

func (s *Server) payOrder(c *gin.Context) error {
	return s.concludeOrder(c, s.config.Booking.Pay, func(order *orderdb.Order) error {
		switch order.Status {
		case orderdb.OrderPaid:
			return nil
		case orderdb.OrderExpired:
			return problem(http.StatusConflict, "expired", "the order has expired; place a new one")
		}
		state := string(order.Status)
		if order.Reason != "" {
			state += " (" + string(order.Reason) + ")"
		}
		return problem(http.StatusConflict, "not_held", "only a held order can be paid for, and this one is "+state)
	})
}

func (s *Server) cancelOrder(c *gin.Context) error {
	return s.concludeOrder(c, s.config.Booking.Cancel, func(order *orderdb.Order) error {
		if order.Status == orderdb.OrderPaid {
			return problem(http.StatusConflict, "already_paid", "the order is paid for; refund its tickets")
		}
		return nil
	})
}

func (s *Server) concludeOrder(c *gin.Context, step func(context.Context, orderdb.OrderID) (*orderdb.Order, error), judge func(*orderdb.Order) error) error {
	id, err := orderID(c)
	if err := cmp.Or(err, readNoFields(c)); err != nil {
		return err
	}
	order, err := step(c.Request.Context(), id)
	if err == nil {
		err = judge(order)
	}
	if err != nil {
		return err
	}
	return s.sendOrder(c, orderReply{Order: order, status: http.StatusOK, wrote: true})
}

// unreturnable says why a ticket can be neither refunded nor changed, or is nil.
func unreturnable(t *orderdb.OwnedTicket) error {
	switch t.Ticket().Status {
	case rail.Paid, rail.Collected:
		return nil
	case rail.Held:
		return problem(http.StatusConflict, string(gate.Unpaid), "the ticket is not paid for; cancel its order")
	case rail.Entered, rail.Exited:
		return problem(http.StatusConflict, string(gate.AlreadyUsed), "the ticket has passed a gate")
	}
	return refusal(orderdb.TicketGone, "the ticket is already "+t.Status)
}

func (s *Server) refundTicket(c *gin.Context) error {
	id, err := ticketID(c)
	if err := cmp.Or(err, readNoFields(c)); err != nil {
		return err
	}
	ticket, err := s.config.Booking.Refund(c.Request.Context(), id)
	if err != nil {
		return err
	}
	if ticket.Ticket().Status != rail.Refunded {
		return cmp.Or[error](unreturnable(ticket), unavailable("the ticket has just been changed; try again"))
	}
	return s.sendTicket(c, &ticket.SoldTicket, nil)
}

func (s *Server) changeTicket(c *gin.Context) error {
	var (
		in   intake
		body struct {
			postedLeg
			Wish orderdb.Wish `json:"wish"`
		}
	)
	id, err := ticketID(c)
	if err := cmp.Or(err, s.startIntake(c, &in, changeWait), readJSON(c, MaxBodyBytes, &body), body.check(""), tidyWish(&body.Wish)); err != nil {
		return err
	}
	if body.orderLeg == (orderLeg{}) && body.Wish == "" {
		return badRequest("give what is to change: any of trip_id, service_date, from_stop, to_stop, class and wish")
	}
	ctx := c.Request.Context()
	if in.old, err = s.config.Booking.Ticket(ctx, id); err != nil {
		return err
	}
	old := in.old
	in.Legs = []postedLeg{{orderLeg: orderLeg{
		cmp.Or(body.TripID, old.TripID), cmp.Or(body.ServiceDate, old.Run.Date().String()),
		cmp.Or(body.From, old.From), cmp.Or(body.To, old.To), cmp.Or(body.Class, old.Class),
	}}}
	// Another program may have written any name.
	name := strings.Join(strings.FieldsFunc(old.Name, unicode.IsControl), " ")
	in.Passengers = []orderPassenger{{old.Document.Type, old.Document.Number, name, body.Wish}}
	order, err := s.decided(ctx, &in, unreturnable(old))
	switch {
	case err != nil:
		return err
	case order.Status == orderdb.OrderQueued:
		return s.sendOrder(c, orderReply{Order: order, status: http.StatusAccepted})
	case order.Status == orderdb.OrderPaid && order.Reason == orderdb.Failover && len(order.Tickets) == 0:
		return refusal(orderdb.Failover, "the change ended the old ticket, and a database failover has lost the new one; sell another or return the fare")
	case order.Status != orderdb.OrderPaid || len(order.Tickets) == 0:
		why := cmp.Or(order.Reason, orderdb.TicketGone)
		return refusal(why, fmt.Sprintf("the change is %s (%s), and has left the old ticket as it was", order.Status, why))
	}
	return s.sendTicket(c, &order.Tickets[0], order)
}
