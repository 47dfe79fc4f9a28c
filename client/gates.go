package client

import (
	"context"

	"github.com/seatgrid/seatgrid/api/wire"
)

// Lookup returns a passenger's live tickets.
func (c *Client) Lookup(ctx context.Context, d Document, f Freshness) (Tickets, error) {
	return call[Tickets](ctx, c, post("/v1/tickets/lookup", c.writes.parameters(f), d))
}

// CheckGate admits a passenger, once, or says why not.
func (c *Client) CheckGate(ctx context.Context, check GateCheck) (Verdict, error) {
	r := post("/v1/gates/check", c.writes.parameters(Freshness{}), check)
	verdict, err := call[Verdict](ctx, c, r.withIdempotencyKey(check.IdempotencyKey))
	if verdict.Admit {
		c.writes.record(verdict.Position)
	}
	return verdict, err
}

// Collect marks a ticket as picked up, once, and returns it to print.
func (c *Client) Collect(ctx context.Context, id TicketID, d Document) (Ticket, error) {
	r := post(ticketPath(id)+"/collect", c.writes.parameters(Freshness{}), d)
	reply, err := call[wire.CollectedTicket](ctx, c, r.withIdempotencyKey(""))
	if err != nil {
		return Ticket{}, err
	}
	c.writes.record(reply.Position)
	ticket := reply.Ticket
	ticket.Name = reply.Name
	return ticket, nil
}

func ticketPath(id TicketID) string { return "/v1/tickets/" + id.Text() }
