package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"time"
)

// Query names the rides between two places. Date, Class and Train may be empty.
type Query struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Date is the day at the boarding station, such as 2027-01-10. The default is today.
	Date  string `json:"date,omitempty"`
	Class string `json:"class,omitempty"`
	Train string `json:"train,omitempty"`
}

func (q Query) parameters() url.Values {
	return parameters("from", q.From, "to", q.To, "date", q.Date, "class", q.Class, "train", q.Train)
}

// Ride is a run from one stop to a later one.
type Ride struct {
	TripID      string    `json:"trip_id"`
	Train       string    `json:"train"`
	ServiceDate string    `json:"service_date"`
	From        string    `json:"from"`
	To          string    `json:"to"`
	FromStop    int       `json:"from_stop"`
	ToStop      int       `json:"to_stop"`
	Departs     time.Time `json:"departs"`
	Arrives     time.Time `json:"arrives"`
}

// Row is a ride with its seats.
type Row struct {
	Ride
	// Remaining counts the seats on sale, by class.
	Remaining map[string]int `json:"remaining"`
	// Waitlist names the sold-out classes whose waitlist is open.
	Waitlist []string `json:"waitlist,omitempty"`
	// OnSaleAt is set while the run's sale has yet to open.
	OnSaleAt time.Time `json:"on_sale_at,omitzero"`
}

// Availability answers a query.
type Availability struct {
	Stamp
	// Stations holds the names of the rows' stations, by id.
	Stations map[string]string `json:"stations"`
	Trains   []Row             `json:"trains"`
}

// Availability returns the seats left on every ride that a query names.
func (c *Client) Availability(ctx context.Context, q Query, f Freshness) (Availability, error) {
	return call[Availability](ctx, c, get("/v1/availability", c.writes.ask(q.parameters(), f)))
}

// Batch answers many queries, in their order.
type Batch struct {
	Stamp
	Results []BatchResult
}

// BatchResult has either the trains of one query or its problem.
type BatchResult struct {
	Trains  []BatchRow `json:"trains"`
	Problem *Problem   `json:"error"`
}

// BatchRow is a ride's counts, in every class of its train.
type BatchRow struct {
	TripID string
	// Nights is how many days the run's service date lies before the query's date.
	Nights           int
	FromStop, ToStop int
	Remaining        map[string]int

	classList int
	counts    []int
}

var errBatchRow = errors.New("a row of the batch is malformed")

// UnmarshalJSON reads [trip_id, nights, from_stop, to_stop, class list, counts…].
func (r *BatchRow) UnmarshalJSON(text []byte) error {
	const head = 5
	var fields []json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil || len(fields) < head {
		return errBatchRow
	}
	numbers := make([]int, len(fields))
	for i := 1; i < len(fields); i++ {
		var err error
		if numbers[i], err = strconv.Atoi(string(fields[i])); err != nil {
			return errBatchRow
		}
	}
	r.Nights, r.FromStop, r.ToStop, r.classList, r.counts = numbers[1], numbers[2], numbers[3], numbers[4], numbers[head:]
	return json.Unmarshal(fields[0], &r.TripID)
}

// Batch answers up to 5,000 queries in one call.
func (c *Client) Batch(ctx context.Context, queries []Query, f Freshness) (Batch, error) {
	reply, err := call[struct {
		Batch
		Classes [][]string
	}](ctx, c, post("/v1/availability/batch", c.writes.ask(url.Values{}, f), map[string][]Query{"queries": queries}))
	if err != nil {
		return Batch{}, err
	}
	for _, result := range reply.Results {
		for i := range result.Trains {
			row := &result.Trains[i]
			if row.classList < 0 || row.classList >= len(reply.Classes) || len(reply.Classes[row.classList]) != len(row.counts) {
				return Batch{}, errBatchRow
			}
			row.Remaining = make(map[string]int, len(row.counts))
			for class, name := range reply.Classes[row.classList] {
				row.Remaining[name] = row.counts[class]
			}
			row.classList, row.counts = 0, nil
		}
	}
	return reply.Batch, nil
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

// Leg is one ride of a journey, with the class to buy.
type Leg struct {
	Row
	Class string      `json:"class"`
	Fare  json.Number `json:"fare,omitempty"`
}

// Journey is a way to travel.
type Journey struct {
	Legs    []Leg `json:"legs"`
	Changes int   `json:"changes"`
}

// Alternative is another way onto a sold-out ride.
type Alternative struct {
	// Kind is seat_change or longer_ticket.
	Kind string `json:"kind"`
	Ride Ride   `json:"ride"`
	Legs []Leg  `json:"legs"`
}

// Journeys answers a JourneyQuery.
type Journeys struct {
	Stamp
	Stations     map[string]string `json:"stations"`
	Journeys     []Journey         `json:"journeys"`
	Alternatives []Alternative     `json:"alternatives"`
}

// Journeys returns the best journeys of a day.
func (c *Client) Journeys(ctx context.Context, q JourneyQuery, f Freshness) (Journeys, error) {
	query := Query{From: q.From, To: q.To, Date: q.Date, Class: q.Class}.parameters()
	if q.Seats != 0 {
		query.Set("seats", strconv.Itoa(q.Seats))
	}
	if q.MaxChanges != nil {
		query.Set("changes", strconv.Itoa(*q.MaxChanges))
	}
	return call[Journeys](ctx, c, get("/v1/journeys", c.writes.ask(query, f)))
}
