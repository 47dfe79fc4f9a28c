package client

import (
	"context"
	"net/url"
	"strconv"

	"github.com/seatgrid/seatgrid/api/wire"
)

// Stations returns up to limit places whose name, code, pinyin or initials begin with text.
func (c *Client) Stations(ctx context.Context, text string, limit int) ([]Place, error) {
	reply, err := call[wire.Places](ctx, c, get("/v1/stations", parameters("q", text, "limit", strconv.Itoa(limit))))
	return reply.Stations, err
}

// Timetable returns the open window and the classes.
func (c *Client) Timetable(ctx context.Context) (Timetable, error) {
	return call[Timetable](ctx, c, get("/v1/timetable", nil))
}

// Run returns a run's stops, and its counts for every pair of them.
func (c *Client) Run(ctx context.Context, tripID, serviceDate string, f Freshness) (Run, error) {
	path := "/v1/runs/" + runSegments(tripID, serviceDate)
	return call[Run](ctx, c, get(path, c.writes.parameters(f)))
}

// runSegments returns the end of a path that names a run.
func runSegments(tripID, serviceDate string) string {
	return url.PathEscape(tripID) + "/" + url.PathEscape(serviceDate)
}
