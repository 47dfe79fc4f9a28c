package client

import (
	"context"
	"strconv"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
)

type (
	// Board is the next departures from a station.
	Board = wire.Board
	// Departure is a line of a board.
	Departure = wire.Departure
	// RealtimeResult says what became of a GTFS-Realtime message.
	RealtimeResult = wire.RealtimeResult
)

// BoardQuery asks for the next departures from a station or a city.
type BoardQuery struct {
	Station string
	// At is when the board starts. The default is now.
	At time.Time
	// Limit is the most departures to list. The default is 20.
	Limit int
}

// Cancellations returns the direct rides of a query that are cancelled or not stopping.
func (c *Client) Cancellations(ctx context.Context, q Query, f Freshness) (Board, error) {
	return call[Board](ctx, c, get("/v1/cancellations", c.writes.addTo(queryParameters(q), f)))
}

// Departures returns a departure board, with expected times and seats.
func (c *Client) Departures(ctx context.Context, q BoardQuery, f Freshness) (Board, error) {
	query := parameters("station", q.Station)
	if !q.At.IsZero() {
		query.Set("at", q.At.Format(time.RFC3339))
	}
	if q.Limit != 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	return call[Board](ctx, c, get("/v1/departures", c.writes.addTo(query, f)))
}

// PostRealtime sends a GTFS-Realtime FeedMessage in protobuf. It needs a control key.
func (c *Client) PostRealtime(ctx context.Context, message []byte) (RealtimeResult, error) {
	r := postEmpty("/v1/realtime")
	r.header.Set("Content-Type", "application/x-protobuf")
	r.body = message
	result, err := call[RealtimeResult](ctx, c, r)
	c.writes.record(result.Position)
	return result, err
}
