package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// OrderID is unique across the cluster.
type OrderID string

// OrderLeg is a ride to buy.
type OrderLeg struct {
	TripID      string `json:"trip_id,omitempty"`
	ServiceDate string `json:"service_date,omitempty"`
	FromStop    int    `json:"from_stop,omitempty"`
	ToStop      int    `json:"to_stop,omitempty"`
	Class       string `json:"class,omitempty"`
}

// In returns the ride as a leg to buy in a class.
func (r Ride) In(class string) OrderLeg {
	return OrderLeg{r.TripID, r.ServiceDate, r.FromStop, r.ToStop, class}
}

// Passenger is someone to buy for.
type Passenger struct {
	Document
	Name string `json:"name"`
	// Wish is empty, window, aisle, lower, middle or upper.
	Wish string `json:"wish,omitempty"`
}

// NewOrder asks for a seat on every leg for every passenger.
type NewOrder struct {
	Legs       []OrderLeg  `json:"legs"`
	Passengers []Passenger `json:"passengers"`
	// Waitlist waits for seats if there are none.
	Waitlist bool `json:"waitlist,omitempty"`
	// IdempotencyKey is generated if empty. Set it to repeat an order after an error or a restart.
	IdempotencyKey string `json:"-"`
}

// Order is an order as it now stands.
type Order struct {
	ID OrderID `json:"id"`
	// Status is queued, held, waitlisted, rejected, paid, cancelled or expired.
	Status    string        `json:"status"`
	CreatedAt time.Time     `json:"created_at"`
	Tickets   []OrderTicket `json:"tickets"`
	// Place counts from 1 while the order is queued.
	Place int `json:"place,omitempty"`
	// ExpiresAt is when a hold ends.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Reason says why the railway ended the order. A paid order has one only if it is "failover":
	// a database lost part of it, and Tickets has what is left.
	Reason   string      `json:"reason,omitempty"`
	Total    json.Number `json:"total,omitempty"`
	Currency string      `json:"currency,omitempty"`
	// Replaces is the old ticket of a change.
	Replaces TicketID `json:"replaces,omitempty"`
	Position Position `json:"position,omitempty"`
	// Hint is set by PlaceOrder if a resident ID fails its check digit. Show it before payment.
	Hint string `json:"hint,omitempty"`
}

// OrderTicket is one ticket of an order.
type OrderTicket struct {
	Ticket
	// Passenger is an index into NewOrder.Passengers.
	Passenger int `json:"passenger"`
}

// waiting lets the node hold its reply while the order is queued.
func (r request) waiting(wait time.Duration) request {
	r.query.Set("wait", wait.String())
	r.wait = wait
	return r
}

func orderPath(id OrderID) string { return "/v1/orders/" + url.PathEscape(string(id)) }

func (c *Client) order(ctx context.Context, r request) (Order, error) {
	order, err := call[Order](ctx, c, r)
	if len(order.Tickets) > 0 {
		c.writes.note(order.Position)
	}
	return order, err
}

// PlaceOrder queues an order, and waits up to wait for it to be decided.
func (c *Client) PlaceOrder(ctx context.Context, o NewOrder, wait time.Duration) (Order, error) {
	return c.order(ctx, post("/v1/orders", c.writes.ask(url.Values{}, Freshness{}), o).once(o.IdempotencyKey).waiting(wait))
}

// Order returns an order, after waiting up to wait for it to be decided.
func (c *Client) Order(ctx context.Context, id OrderID, wait time.Duration) (Order, error) {
	return c.order(ctx, get(orderPath(id), url.Values{}).waiting(wait))
}

func act(path string) request {
	return request{method: http.MethodPost, path: path, header: http.Header{}}
}

// Pay turns a held order into a paid one.
func (c *Client) Pay(ctx context.Context, id OrderID) (Order, error) {
	return c.order(ctx, act(orderPath(id)+"/pay"))
}

// Cancel ends an order that is not paid for.
func (c *Client) Cancel(ctx context.Context, id OrderID) (Order, error) {
	return c.order(ctx, act(orderPath(id)+"/cancel"))
}

// Refund ends a paid ticket and frees its seat.
func (c *Client) Refund(ctx context.Context, id TicketID) (Ticket, error) {
	return c.writeTicket(ctx, act(fmt.Sprintf("/v1/tickets/%d/refund", id)))
}

// Change asks for another ride in place of a ticket's. Fields left empty stay as they were.
type Change struct {
	OrderLeg
	Wish string `json:"wish,omitempty"`
	// IdempotencyKey is generated if empty.
	IdempotencyKey string `json:"-"`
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
	r := post(fmt.Sprintf("/v1/tickets/%d/change", id), c.writes.ask(url.Values{}, Freshness{}), to)
	text, err := c.text(ctx, r.once(to.IdempotencyKey).waiting(wait))
	if err != nil {
		return Changed{}, err
	}
	if order, err := decode[Order](text); err == nil { // an order's id is text, and a ticket's a number
		return Changed{OrderID: order.ID}, nil
	}
	reply, err := decode[struct {
		Ticket
		OrderID  OrderID `json:"order_id"`
		Position Position
	}](text)
	if err != nil {
		return Changed{}, err
	}
	c.writes.note(reply.Position)
	return Changed{&reply.Ticket, reply.OrderID}, nil
}
