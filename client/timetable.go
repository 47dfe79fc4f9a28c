package client

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"time"
)

// Place is a station or a city.
type Place struct {
	// ID names it in a Query.
	ID   string `json:"id"`
	Code string `json:"code,omitempty"`
	Name string `json:"name"`
	// Kind is station or city.
	Kind   string `json:"kind"`
	City   string `json:"city,omitempty"`
	Pinyin string `json:"pinyin,omitempty"`
}

// Stations returns up to limit places whose name, code, pinyin or initials begin with text.
func (c *Client) Stations(ctx context.Context, text string, limit int) ([]Place, error) {
	reply, err := call[struct{ Stations []Place }](ctx, c, get("/v1/stations", parameters("q", text, "limit", strconv.Itoa(limit))))
	return reply.Stations, err
}

// Timetable describes what is on sale.
type Timetable struct {
	Version int `json:"version"`
	// Now is the railway's clock.
	Now      time.Time `json:"now"`
	Zone     string    `json:"zone"`
	FirstDay string    `json:"first_day"`
	LastDay  string    `json:"last_day"`
	Classes  []string  `json:"classes"`
	Currency string    `json:"currency"`
}

// Timetable returns the open window and the classes.
func (c *Client) Timetable(ctx context.Context) (Timetable, error) {
	return call[Timetable](ctx, c, get("/v1/timetable", nil))
}

// Run is a trip on its service day.
type Run struct {
	Stamp
	TripID      string `json:"trip_id"`
	Train       string `json:"train"`
	ServiceDate string `json:"service_date"`
	// Status is open, cancelled, or withdrawn if the feed has dropped a run that has tickets.
	Status   string `json:"status"`
	Currency string `json:"currency"`
	// Seats counts the train's seats, by class.
	Seats map[string]int `json:"seats"`
	Stops []Stop         `json:"stops"`
	Rides []RunRide      `json:"rides"`
}

// Stop is one call of a run.
type Stop struct {
	Stop    int       `json:"stop"`
	Station string    `json:"station"`
	Name    string    `json:"name"`
	Arrives time.Time `json:"arrives"`
	Departs time.Time `json:"departs"`
	Board   bool      `json:"board"`
	Alight  bool      `json:"alight"`
}

// RunRide is the seats and fares between two stops of a run, by class.
type RunRide struct {
	FromStop  int                    `json:"from_stop"`
	ToStop    int                    `json:"to_stop"`
	Remaining map[string]int         `json:"remaining"`
	Fares     map[string]json.Number `json:"fares"`
}

// Run returns a run's stops, and its counts for every pair of them.
func (c *Client) Run(ctx context.Context, tripID, serviceDate string, f Freshness) (Run, error) {
	return call[Run](ctx, c, get("/v1/runs/"+url.PathEscape(tripID)+"/"+url.PathEscape(serviceDate), c.writes.ask(url.Values{}, f)))
}
