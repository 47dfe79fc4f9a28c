package client

import (
	"context"
	"net/url"

	"github.com/seatgrid/seatgrid/api/wire"
)

type (
	// Inspection says where one run lives in the grid.
	Inspection = wire.Inspection
	// InspectedCopy is one node's copy of the partition that holds a run.
	InspectedCopy = wire.InspectedCopy
)

// Inspect returns a run's partition, its owners, the state of each copy, and its entry in Olric.
// train is a train's number or a trip id. It needs an ops key.
func (c *Client) Inspect(ctx context.Context, train, serviceDate string) (Inspection, error) {
	return call[Inspection](ctx, c, get("/v1/inspect", url.Values{"train": {train}, "date": {serviceDate}}))
}
