package client

import (
	"context"

	"github.com/seatgrid/seatgrid/api/wire"
)

// The types of the calls that deal with all the tickets of one run.
type (
	Manifest         = wire.Manifest
	ManifestTicket   = wire.ManifestTicket
	RefundAllRequest = wire.RefundAllRequest
	RebookAllRequest = wire.RebookAllRequest
	RunTicketsReport = wire.RunTicketsReport
	TicketOutcome    = wire.TicketOutcome
	// TicketEvent is the body of a webhook about a ticket.
	TicketEvent = wire.TicketEvent
)

// Manifest lists the live and displaced tickets of a run.
func (c *Client) Manifest(ctx context.Context, tripID, serviceDate string) (Manifest, error) {
	return call[Manifest](ctx, c, get("/v1/manifests/"+runSegments(tripID, serviceDate), nil))
}

// RefundAll refunds the stranded passengers of a run. After an error, call it again for the rest. progress may be nil.
func (c *Client) RefundAll(ctx context.Context, tripID, serviceDate string, r RefundAllRequest, progress func(done, total int)) (RunTicketsReport, error) {
	return callForReport[RunTicketsReport](ctx, c, post("/v1/refunds/"+runSegments(tripID, serviceDate), nil, r), progress)
}

// RebookAll puts the stranded passengers of a run on the next trains with seats. After an error, call it again
// for the rest. progress may be nil.
func (c *Client) RebookAll(ctx context.Context, tripID, serviceDate string, r RebookAllRequest, progress func(done, total int)) (RunTicketsReport, error) {
	return callForReport[RunTicketsReport](ctx, c, post("/v1/rebookings/"+runSegments(tripID, serviceDate), nil, r), progress)
}
