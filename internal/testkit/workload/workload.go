// Package workload draws availability queries and checks their answers against SQL, for tests and
// benchmarks.
package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Query is an availability query.
type Query struct {
	From string `json:"from"`
	To   string `json:"to"`
	Date string `json:"date"`
}

// Parameters returns the query as a URL's query string.
func (q Query) Parameters() string {
	return "from=" + url.QueryEscape(q.From) + "&to=" + url.QueryEscape(q.To) + "&date=" + q.Date
}

// Path returns the query's URL without a host.
func (q Query) Path() string { return "/v1/availability?" + q.Parameters() }

// Draw picks a random trip, two random stops of it and a random day, so that busy pairs come up often.
func Draw(random *rand.Rand, tt *timetable.Timetable, first rail.Date, days int) Query {
	calls := tt.Trips[random.IntN(len(tt.Trips))].Calls
	a, b := random.IntN(len(calls)), random.IntN(len(calls)-1)
	if b >= a {
		b++
	}
	from, to := calls[min(a, b)].Station, calls[max(a, b)].Station
	return Query{tt.Stations[from].ID, tt.Stations[to].ID, (first + rail.Date(random.IntN(days))).String()}
}

// Answer is the reply to a query.
type Answer struct {
	AsOf     time.Time         `json:"as_of"`
	Position string            `json:"position"`
	Stations map[string]string `json:"stations"`
	Trains   []Row             `json:"trains"`
}

// Row is one ride of an answer.
type Row struct {
	TripID      string         `json:"trip_id"`
	Train       string         `json:"train"`
	ServiceDate string         `json:"service_date"`
	From        string         `json:"from"`
	To          string         `json:"to"`
	FromStop    rail.Stop      `json:"from_stop"`
	ToStop      rail.Stop      `json:"to_stop"`
	Departs     string         `json:"departs"`
	Arrives     string         `json:"arrives"`
	Remaining   map[string]int `json:"remaining"`
}

// Ride returns the row as the oracle names it.
func (r Row) Ride() oracle.Ride {
	day, _ := rail.ParseDate(r.ServiceDate) // a bad one names no run, which fails any comparison
	return oracle.Ride{TripID: r.TripID, Day: day, From: r.FromStop, To: r.ToStop}
}

// StatusError is a reply other than 200.
type StatusError struct {
	Status int
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Body) }

var client = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Ask fetches an answer.
func Ask(ctx context.Context, address string) (answer Answer, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return answer, err
	}
	response, err := client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
	case response.StatusCode != http.StatusOK:
		err = &StatusError{response.StatusCode, string(body)}
	default:
		err = json.Unmarshal(body, &answer)
	}
	return answer, err
}
