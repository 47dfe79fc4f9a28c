package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
)

// Document is a passenger's identity document. The default type is resident.
type Document struct {
	Type   string `json:"id_type,omitempty"`
	Number string `json:"id_number"`
}

// TicketID is unique across the cluster.
type TicketID int64

// Ticket is a seat on a ride.
type Ticket struct {
	ID TicketID `json:"id"`
	// IDText is ID in decimal. Hand this one to JavaScript, which rounds large numbers.
	IDText string `json:"id_text"`
	Ride
	Status   string `json:"status"`
	FromName string `json:"from_name"`
	ToName   string `json:"to_name"`
	Class    string `json:"class"`
	Coach    int    `json:"coach"`
	Seat     int    `json:"seat"`
	// Label is the seat as it is printed, such as 03A.
	Label string `json:"label"`
	// Fare is the fare paid, if the seller recorded one. Fare and Name are left out of lookups and gate checks.
	Fare json.Number `json:"fare,omitempty"`
	Name string      `json:"name,omitempty"`
}

// Tickets is a passenger's live tickets, in order of departure.
type Tickets struct {
	Stamp
	Tickets []Ticket `json:"tickets"`
	// Hint says why none may have been found.
	Hint string `json:"hint,omitempty"`
}

// Lookup returns a passenger's live tickets.
func (c *Client) Lookup(ctx context.Context, d Document, f Freshness) (Tickets, error) {
	return call[Tickets](ctx, c, post("/v1/tickets/lookup", c.writes.ask(url.Values{}, f), d))
}

// Direction is the way through a gate.
type Direction string

// The directions.
const (
	Entry Direction = "entry"
	Exit  Direction = "exit"
)

// GateCheck is one passenger at one gate.
type GateCheck struct {
	Document
	Station   string    `json:"station"`
	Direction Direction `json:"direction"`
	// IdempotencyKey is generated if empty. Set it to repeat a check after a restart.
	IdempotencyKey string `json:"-"`
}

// Verdict says whether a gate opens.
type Verdict struct {
	Admit bool `json:"admit"`
	// Reason is stable, for programs; Message is for staff.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Ticket is the one that admits, or that best explains the refusal.
	Ticket   *Ticket  `json:"ticket"`
	Hint     string   `json:"hint,omitempty"`
	Position Position `json:"position,omitempty"`
}

// once makes every try of a write count as the same one.
func (r request) once(key string) request {
	r.header.Set("Idempotency-Key", cmp.Or(key, rand.Text()))
	return r
}

// CheckGate admits a passenger, once, or says why not.
func (c *Client) CheckGate(ctx context.Context, check GateCheck) (Verdict, error) {
	verdict, err := call[Verdict](ctx, c, post("/v1/gates/check", c.writes.ask(url.Values{}, Freshness{}), check).once(check.IdempotencyKey))
	if verdict.Admit {
		c.writes.note(verdict.Position)
	}
	return verdict, err
}

// Collect marks a ticket as picked up, once, and returns it to print.
func (c *Client) Collect(ctx context.Context, id TicketID, d Document) (Ticket, error) {
	return c.writeTicket(ctx, post(fmt.Sprintf("/v1/tickets/%d/collect", id), c.writes.ask(url.Values{}, Freshness{}), d).once(""))
}

func (c *Client) writeTicket(ctx context.Context, r request) (Ticket, error) {
	reply, err := call[struct {
		Ticket
		Position Position
	}](ctx, c, r)
	if err == nil {
		c.writes.note(reply.Position)
	}
	return reply.Ticket, err
}
