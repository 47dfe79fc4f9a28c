package timetable

import (
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
	"github.com/seatgrid/seatgrid/internal/timetable/tz"
)

// TripIndex is a trip's position in Timetable.Trips. It differs between versions.
type TripIndex int32

const noTrip TripIndex = -1

// The parts of the model that other packages define, because they are needed to read a plan or a name.
type (
	Station      = places.Station
	StationIndex = places.StationIndex
	Place        = places.Place
	Consist      = plan.Consist
)

// Call is a trip's visit to a station.
type Call struct {
	Station          StationIndex
	Arrives, Departs rail.Seconds
	Metres           int32   // from the first call, in straight lines between stations
	Travelled        float32 // shape_dist_traveled; 0 throughout unless every call has it
	Board, Alight    bool
}

// Trip is a timetabled train. Most trips are the feed's own, and an import may add two other kinds.
// A variant is a copy of a feed's trip for the days on which it needs another No (see Succeed), or
// falls under a rule of the plan that names dates.
// A kept trip is carried over from an earlier timetable for the runs that have tickets; see Keep.
//
// Several trips may therefore share an ID or a No, but no two with one No run on the same day.
type Trip struct {
	ID     string
	Train  string // the public number
	No     rail.TripNo
	Source rail.Source
	Calls  []Call // at least two; Calls[0] is stop 1
	// Sequences has the feed's stop_sequence of each call. It is nil if the timetable was stored without them.
	Sequences []uint32
	Consist   *Consist
	Service   plan.Service
	Kept      bool
	// Withdrawn marks a kept trip that the feed no longer runs. Its tickets stand, and nothing more is sold.
	Withdrawn bool

	variant    bool
	swapped    bool          // a copy that SwapConsists has made for one run
	prevSameID TripIndex     // the previous trip with the same ID, or noTrip
	days       CalendarIndex // the service days on which it runs
	feedDays   CalendarIndex // the days that the feed gave it, before variants and kept trips took any
	prevSameNo TripIndex     // the previous trip with the same No, or noTrip
	zone       *tz.Zone      // the agency's, when the trip was imported
	tariff     *tariff       // nil if the plan has no fares for it
	quota      *quota        // nil if it is always on sale and no seat is held back
}

func (t *Trip) hasStops(from, to rail.Stop) bool {
	return from >= 1 && from < to && int(to) <= len(t.Calls)
}

// Timetable is a feed under a plan. It never changes once built, and is safe for concurrent use.
type Timetable struct {
	Stations []Station      // the feed's, then those that only kept trips use
	Trips    []Trip         // the feed's in order of ID, then the variants, then the kept and swapped ones
	Zone     *time.Location // the agency's
	Currency string
	Places   *places.Gazetteer

	// These are stored, together with Stations and Trips.
	feed      feedFacts
	plan      *plan.Plan
	calendars []Calendar

	// These are derived by finish.
	notes    []string             // about how the plan fits the feed
	zones    []*tz.Zone           // by station
	onlyZone *tz.Zone             // nil unless all stations and trips share one zone
	longest  rail.Seconds         // the latest arrival of any trip
	byNo     []TripIndex          // the last trip with each No, or noTrip
	byID     map[string]TripIndex // the last trip with each ID
	visits   [][]Visit            // by station

	// These are filled in on first use.
	rideIndexes [][places.Levels]atomic.Pointer[rideIndex] // by the origin's No and the destination's Level
	indexRoom   atomic.Int64                               // how many more ride records the indexes may hold
	changeRules func() *ChangeRules
	trains      func() *trainIndex
}

// Visit points at one call of one trip.
type Visit struct {
	Trip TripIndex
	Stop rail.Stop
}

// Notes returns what an import's summary should mention.
func (t *Timetable) Notes() []string { return slices.Concat(t.feed.Notes, t.notes) }

// Shape is a digest of what a ticket depends on: the trip's stations in order, and its seats.
func (t *Timetable) Shape(trip *Trip) string {
	text := []byte(trip.Consist.Key())
	for _, call := range trip.Calls {
		text = fmt.Appendf(text, " %q", t.Stations[call.Station].ID)
	}
	return input.Digest(text)
}

// Run returns a run's trip. It reports false when the trip does not run that day.
func (t *Timetable) Run(id rail.RunID) (*Trip, bool) {
	if i := t.tripOf(id); i != noTrip {
		return &t.Trips[i], true
	}
	return nil, false
}

// TripOf is Run for a caller that needs the trip's index.
func (t *Timetable) TripOf(id rail.RunID) (TripIndex, bool) {
	i := t.tripOf(id)
	return i, i != noTrip
}

// tripOf returns the trip that makes a run, or noTrip.
func (t *Timetable) tripOf(id rail.RunID) TripIndex {
	// TripNo would drop the high bits of a malformed id, so compare all of them.
	if uint64(id>>16) >= uint64(len(t.byNo)) {
		return noTrip
	}
	i := t.byNo[id.TripNo()]
	for i != noTrip && !t.calendars[t.Trips[i].days].has(id.Date()) {
		i = t.Trips[i].prevSameNo
	}
	return i
}

// FindRun returns the run that a trip_id names on a service day.
func (t *Timetable) FindRun(tripID string, day rail.Date) (rail.RunID, *Trip, bool) {
	i, listed := t.byID[tripID]
	for listed && i != noTrip {
		trip := &t.Trips[i]
		run := rail.NewRunID(trip.No, day)
		if fitsID := run.Date() == day; fitsID && t.RunsOn(trip, day) {
			return run, trip, true
		}
		i = trip.prevSameID
	}
	return 0, nil, false
}

// TripNo returns the number that a trip_id has on most days. Use FindRun to name a run.
func (t *Timetable) TripNo(tripID string) (rail.TripNo, bool) {
	i, listed := t.byID[tripID]
	if !listed {
		return 0, false
	}
	for t.Trips[i].prevSameID != noTrip {
		i = t.Trips[i].prevSameID
	}
	return t.Trips[i].No, true
}

// Plan returns the plan that the timetable was built under.
func (t *Timetable) Plan() *plan.Plan { return t.plan }

// zoneSlack is how many days a station's date can differ from the agency's.
const zoneSlack = 2

// Runs yields the runs to open for a window of dates: those whose service day is in it, and those
// with a call whose local date is.
func (t *Timetable) Runs(first, last rail.Date) iter.Seq2[rail.RunID, *Trip] {
	return func(yield func(rail.RunID, *Trip) bool) {
		for i := range t.Trips {
			trip := &t.Trips[i]
			nights := rail.Date(trip.Calls[len(trip.Calls)-1].Departs / rail.SecondsPerDay)
			for day := max(first-nights-zoneSlack, 0); day <= min(last, rail.LastDate)+zoneSlack; day++ {
				if !t.RunsOn(trip, day) || !t.Opens(trip, day, first, last) {
					continue
				}
				if !yield(rail.NewRunID(trip.No, day), trip) {
					return
				}
			}
		}
	}
}

// Opens reports whether a run belongs to the window of dates from first to last, by the rule of Runs.
func (t *Timetable) Opens(trip *Trip, day, first, last rail.Date) bool {
	if first <= day && day <= last {
		return true
	}
	start := trip.zone.DayStart(day)
	return slices.ContainsFunc(trip.Calls, func(c Call) bool {
		return t.Today(c.Station, start+rail.Instant(c.Departs)) >= first && t.Today(c.Station, start+rail.Instant(c.Arrives)) <= last
	})
}

// Departs returns when a run leaves a stop.
func (t *Timetable) Departs(trip *Trip, day rail.Date, s rail.Stop) rail.Instant {
	return trip.zone.DayStart(day) + rail.Instant(trip.Calls[s-1].Departs)
}

// Arrives returns when a run reaches a stop.
func (t *Timetable) Arrives(trip *Trip, day rail.Date, s rail.Stop) rail.Instant {
	return trip.zone.DayStart(day) + rail.Instant(trip.Calls[s-1].Arrives)
}

// Local returns an instant in a station's zone.
func (t *Timetable) Local(s StationIndex, at rail.Instant) time.Time {
	return at.Time().In(t.zones[s].Location)
}

// Today returns the date at a station.
func (t *Timetable) Today(s StationIndex, now rail.Instant) rail.Date { return t.zones[s].Date(now) }

// LongestTrip returns the time from the start of a service day to the latest arrival of any trip.
func (t *Timetable) LongestTrip() time.Duration { return time.Duration(t.longest) * time.Second }

// Visits returns the calls at a station, in order of trip and stop. Withdrawn trips have none. Do not change it.
func (t *Timetable) Visits(s StationIndex) []Visit { return t.visits[s] }

// RunsOn reports whether a trip runs on a service day.
func (t *Timetable) RunsOn(trip *Trip, day rail.Date) bool { return t.calendars[trip.days].has(day) }

// StationZone returns the time zone that a station's clocks follow.
func (t *Timetable) StationZone(s StationIndex) *tz.Zone { return t.zones[s] }

// Zone returns the time zone in which the trip's times are counted.
func (t *Trip) Zone() *tz.Zone { return t.zone }

// Horizon is how long after the end of its date a journey may still arrive.
func (t *Timetable) Horizon() time.Duration {
	const shortest = 72 * time.Hour
	return max(shortest, t.LongestTrip())
}
