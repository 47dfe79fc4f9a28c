package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// changeWait is how long a change waits for its seat, unless the caller says otherwise.
const changeWait = 10 * time.Second

func (s *Server) orderRoutes() (routes []route) {
	add := func(method, path string, handle func(*gin.Context) error) {
		withProblems := func(c *gin.Context) error { return sellingProblem(handle(c)) }
		routes = append(routes, route{method: method, path: path, roles: salesRole, handle: withProblems, live: true})
	}
	add(http.MethodPost, "/v1/orders", s.placeOrder)
	add(http.MethodGet, "/v1/orders/:id", s.showOrder)
	add(http.MethodPost, "/v1/orders/:id/pay", s.payOrder)
	add(http.MethodPost, "/v1/orders/:id/cancel", s.cancelOrder)
	add(http.MethodPost, "/v1/tickets/:id/refund", s.refundTicket)
	add(http.MethodPost, "/v1/tickets/:id/change", s.changeTicket)
	return routes
}

// sellingProblem turns an error of package booking into its HTTP problem. Any other passes unchanged.
func sellingProblem(err error) error {
	if refused, ok := errors.AsType[*booking.RefusedError](err); ok {
		return problem(http.StatusConflict, string(refused.Reason), refused.Detail)
	}
	if invalid, ok := errors.AsType[*booking.InvalidError](err); ok {
		p := badRequest(invalid.Detail)
		p.Candidates = invalid.Candidates
		return p
	}
	switch {
	case errors.Is(err, booking.ErrQueueFull):
		return problem(http.StatusTooManyRequests, "queue_full", err.Error())
	case errors.Is(err, booking.ErrKeyReused):
		return problem(http.StatusUnprocessableEntity, "idempotency_key_reused", err.Error())
	case errors.Is(err, booking.ErrNoOrder):
		return problem(http.StatusNotFound, "no_such_order", err.Error())
	case errors.Is(err, booking.ErrNoTicket):
		return problem(http.StatusNotFound, "no_such_ticket", err.Error())
	case errors.Is(err, booking.ErrTicketChanged):
		return unavailable(err.Error())
	}
	return err
}

func (s *Server) placeOrder(c *gin.Context) error {
	call, err := s.bookingCall(c, 0)
	if err != nil {
		return err
	}
	request, err := readOrder(c)
	if err != nil {
		return err
	}
	order, err := s.config.Booking.Submit(c.Request.Context(), call, request)
	if err != nil {
		return err
	}
	reply := orderReply{Order: order, status: http.StatusOK}
	if order.Status == orderdb.Queued {
		reply.status = http.StatusAccepted
	}
	mistyped := slices.IndexFunc(request.Passengers, func(p booking.Passenger) bool { return p.Document().Mistyped() })
	if mistyped >= 0 {
		reply.hint = fmt.Sprintf("passengers[%d]: %s", mistyped, mistypedHint)
	}
	return s.sendOrder(c, reply)
}

func orderID(c *gin.Context) (id orderdb.ID, err error) {
	if id.UnmarshalText([]byte(c.Param("id"))) != nil {
		return id, booking.ErrNoOrder
	}
	return id, nil
}

func (s *Server) showOrder(c *gin.Context) error {
	id, err := orderID(c)
	if err != nil {
		return err
	}
	wait, err := waitParameter(c, 0)
	if err != nil {
		return err
	}
	order, err := s.config.Booking.Await(c.Request.Context(), id, wait)
	if err != nil {
		return err
	}
	return s.sendOrder(c, orderReply{Order: order, status: http.StatusOK, described: true, named: c.Query("names") == "true"})
}

func (s *Server) payOrder(c *gin.Context) error { return s.concludeOrder(c, s.config.Booking.Pay) }

func (s *Server) cancelOrder(c *gin.Context) error {
	return s.concludeOrder(c, s.config.Booking.Cancel)
}

func (s *Server) concludeOrder(c *gin.Context, conclude func(context.Context, orderdb.ID) (*orderdb.Order, error)) error {
	id, err := orderID(c)
	if err != nil {
		return err
	}
	if err := readNoFields(c); err != nil {
		return err
	}
	order, err := conclude(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return s.sendOrder(c, orderReply{Order: order, status: http.StatusOK, wrote: true})
}

func (s *Server) refundTicket(c *gin.Context) error {
	id, err := ticketID(c)
	if err != nil {
		return err
	}
	if err := readNoFields(c); err != nil {
		return err
	}
	ticket, err := s.config.Booking.Refund(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return s.sendTicket(c, &ticket.SoldTicket, nil)
}

func (s *Server) changeTicket(c *gin.Context) error {
	id, err := ticketID(c)
	if err != nil {
		return err
	}
	call, err := s.bookingCall(c, changeWait)
	if err != nil {
		return err
	}
	change, err := readChange(c, id)
	if err != nil {
		return err
	}
	order, err := s.config.Booking.Change(c.Request.Context(), call, change)
	if err != nil {
		return err
	}
	if order.Status == orderdb.Queued {
		return s.sendOrder(c, orderReply{Order: order, status: http.StatusAccepted})
	}
	return s.sendTicket(c, &order.Tickets[0], order)
}
