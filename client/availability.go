package client

import (
	"context"
	"net/url"
	"strconv"
)

func queryParameters(q Query) url.Values {
	return parameters("from", q.From, "to", q.To, "date", q.Date, "class", q.Class, "train", q.Train)
}

// Availability returns the seats left on every ride that a query names.
func (c *Client) Availability(ctx context.Context, q Query, f Freshness) (Availability, error) {
	return call[Availability](ctx, c, get("/v1/availability", c.writes.addTo(queryParameters(q), f)))
}

// JourneyQuery asks for the ways between two places, with changes.
type JourneyQuery struct {
	From, To, Date string
	// Seats and Class keep to the journeys that can be bought. With neither, legs may be sold out.
	Seats int
	Class string
	// MaxChanges is 0, 1 or 2. The default is 2.
	MaxChanges *int
}

// Journeys returns the best journeys of a day.
func (c *Client) Journeys(ctx context.Context, q JourneyQuery, f Freshness) (Journeys, error) {
	query := queryParameters(Query{From: q.From, To: q.To, Date: q.Date, Class: q.Class})
	if q.Seats != 0 {
		query.Set("seats", strconv.Itoa(q.Seats))
	}
	if q.MaxChanges != nil {
		query.Set("changes", strconv.Itoa(*q.MaxChanges))
	}
	return call[Journeys](ctx, c, get("/v1/journeys", c.writes.addTo(query, f)))
}
