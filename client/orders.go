package client

import (
	"context"
	"net/url"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
)

func orderPath(id OrderID) string { return "/v1/orders/" + url.PathEscape(string(id)) }

// callForOrder makes a call that returns an order. Once that has tickets, later reads must show them.
func (c *Client) callForOrder(ctx context.Context, r request) (Order, error) {
	order, err := call[Order](ctx, c, r)
	if len(order.Tickets) > 0 {
		c.writes.record(order.Position)
	}
	return order, err
}

// PlaceOrder queues an order, and waits up to wait for it to be decided.
func (c *Client) PlaceOrder(ctx context.Context, o NewOrder, wait time.Duration) (Order, error) {
	r := post("/v1/orders", c.writes.parameters(Freshness{}), o)
	return c.callForOrder(ctx, r.withIdempotencyKey(o.IdempotencyKey).withWait(wait))
}

// Order returns an order, after waiting up to wait for it to be decided.
func (c *Client) Order(ctx context.Context, id OrderID, wait time.Duration) (Order, error) {
	return c.callForOrder(ctx, get(orderPath(id), url.Values{}).withWait(wait))
}

// Pay turns a held order into a paid one.
func (c *Client) Pay(ctx context.Context, id OrderID) (Order, error) {
	return c.callForOrder(ctx, postEmpty(orderPath(id)+"/pay"))
}

// Cancel ends an order that is not paid for.
func (c *Client) Cancel(ctx context.Context, id OrderID) (Order, error) {
	return c.callForOrder(ctx, postEmpty(orderPath(id)+"/cancel"))
}

// Refund ends a paid ticket and frees its seat.
func (c *Client) Refund(ctx context.Context, id TicketID) (Ticket, error) {
	reply, err := call[wire.RefundedTicket](ctx, c, postEmpty(ticketPath(id)+"/refund"))
	if err != nil {
		return Ticket{}, err
	}
	c.writes.record(reply.Position)
	return reply.Ticket, nil
}

// Changed is the outcome of a change.
type Changed struct {
	// Ticket is nil while the change is queued; follow OrderID with Order.
	Ticket  *Ticket
	OrderID OrderID
}

// Change swaps a paid ticket for a new one, and waits up to wait for that to be decided. After a
// refusal the old ticket stands.
func (c *Client) Change(ctx context.Context, id TicketID, to Change, wait time.Duration) (Changed, error) {
	r := post(ticketPath(id)+"/change", c.writes.parameters(Freshness{}), to)
	text, err := c.fetch(ctx, r.withIdempotencyKey(to.IdempotencyKey).withWait(wait))
	if err != nil {
		return Changed{}, err
	}
	// A change that is still queued is answered with its order, and a decided one with the new ticket.
	// Only the first decodes as an Order, because an order's id is text and a ticket's is a number.
	if order, err := decode[Order](text); err == nil {
		return Changed{OrderID: order.ID}, nil
	}
	reply, err := decode[wire.ChangedTicket](text)
	if err != nil {
		return Changed{}, err
	}
	c.writes.record(reply.Position)
	return Changed{Ticket: &reply.Ticket, OrderID: reply.OrderID}, nil
}
