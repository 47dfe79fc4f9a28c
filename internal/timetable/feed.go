package timetable

import (
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Feed is a network's stations and trips before a plan gives them seats. Package gtfs reads and checks one,
// and Build relies on the invariants stated here.
type Feed struct {
	Zone      string // the agency's time zone, in which all times are counted
	Stations  []Station
	Calendars []Calendar
	Trips     []FeedTrip // at least one, in order of ID
	Transfers []Transfer
	Notes     []string // what the reader skipped or mended
	Skips     []Skip   // the bad trips and values among those
}

// FeedTrip is a trip as its feed lists it.
type FeedTrip struct {
	ID      string // unique in the feed
	Train   string // the public number
	Calls   []Call // from 2 to rail.MaxStops, with times that never fall
	Days    CalendarIndex
	Service plan.Service
	// Sequences has the stop_sequence of each call, which rises along the trip.
	Sequences []uint32
}

// Transfer is a row of transfers.txt. It is part of the stored form.
type Transfer struct {
	From StationIndex `json:"from"`
	To   StationIndex `json:"to"`
	Time rail.Seconds `json:"time"` // the least time that the change takes, or UsualChange or NoChange

	FromTrips TripChoice `json:"from_trips,omitzero"`
	ToTrips   TripChoice `json:"to_trips,omitzero"`
}

// The values of a transfer's Time that are not times.
const (
	UsualChange rail.Seconds = -1 // the change takes as long as any other within a station
	NoChange    rail.Seconds = -2 // the change is impossible
)

// feedFacts is what a timetable carries over from its feed unchanged. It is part of the stored form.
type feedFacts struct {
	Zone      string     `json:"zone"`
	Stations  int        `json:"stations"`  // any further ones came with kept trips
	Calendars int        `json:"calendars"` // likewise
	Transfers []Transfer `json:"transfers,omitempty"`
	Notes     []string   `json:"notes,omitempty"`
	Skips     []Skip     `json:"-"`                   // only the import of the feed needs them
	NoTrains  bool       `json:"no_trains,omitempty"` // every trip has another mode than rail
	// ByPosition says that a fare by distance needs its stations' positions, and that a change across a city
	// goes by them. A timetable that was stored without it keeps its answers until the next import or plan.
	ByPosition bool `json:"by_position,omitempty"`
	// NameRules are those by which the plan's names were matched to the feed's stations.
	NameRules places.Rules `json:"name_rules,omitempty"`
}
