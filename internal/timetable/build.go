package timetable

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/input/trainglob"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
	"github.com/seatgrid/seatgrid/internal/timetable/tz"
)

// Build puts a feed under a plan, for the given number of ticket databases. Trips are numbered
// from 1 until Succeed gives them their lasting numbers.
func Build(feed *Feed, salesPlan *plan.Plan, sources int) (*Timetable, error) {
	agencyZone, err := tz.Set{}.Get(feed.Zone)
	if err != nil {
		return nil, err
	}
	t := &Timetable{
		Stations: feed.Stations, Trips: make([]Trip, len(feed.Trips)), calendars: slices.Clip(feed.Calendars), plan: salesPlan,
		feed: feedFacts{
			Zone: feed.Zone, Stations: len(feed.Stations), Calendars: len(feed.Calendars),
			Transfers: feed.Transfers, Notes: feed.Notes, Skips: feed.Skips, NoTrains: !hasTrains(feed.Trips),
		},
	}
	for i, trip := range feed.Trips {
		t.Trips[i] = Trip{
			ID: trip.ID, Train: trip.Train, No: rail.TripNo(i + 1), Calls: trip.Calls, Sequences: trip.Sequences,
			days: trip.Days, feedDays: trip.Days, zone: agencyZone, Service: trip.Service,
		}
	}
	return t.applyPlan(sources)
}

// applyPlan gives each trip of a draft its consist and its source, and returns the finished timetable.
func (t *Timetable) applyPlan(sources int) (*Timetable, error) {
	if sources < 1 || sources > rail.MaxSources {
		return nil, fmt.Errorf("there are %d ticket databases; give from 1 to %d", sources, rail.MaxSources)
	}
	for _, rule := range t.plan.Trains {
		if rule.Source > sources {
			cause := fmt.Sprintf("there is no source %d; sources count from 1 in the order of --db, and there are %d", rule.Source, sources)
			return nil, &input.FileError{File: t.plan.Name(), Line: rule.Line, Cause: cause}
		}
	}
	rules := trainglob.NewMatcher(t.plan.Trains)
	for i := range t.Trips {
		trip := &t.Trips[i]
		found := findRule(rules, t.plan.Trains, trip.Train, trip.Service, plan.OrdinaryDay)
		if found == noRule {
			cause := fmt.Sprintf(`no rule under "trains" matches train %q; add one, or end the list with match: "*"`, trip.Train)
			if len(t.plan.NamedDays) > 0 {
				cause += "; a rule with dates is not enough"
			}
			return nil, &input.FileError{File: t.plan.Name(), Cause: cause}
		}
		rule := &t.plan.Trains[found]
		trip.Consist = t.consistUnder(rule, trip)
		trip.Source = spreadSource(trip.ID, sources)
		if rule.Source > 0 {
			trip.Source = rail.Source(rule.Source - 1)
		}
	}
	t.feed.ByPosition = true
	t.leaveOutTrips()
	t.splitByDates()
	t.feed.NameRules = places.CurrentRules
	if err := t.finish(); err != nil {
		return nil, err
	}
	return t, nil
}

// spreadSource chooses the source of a trip for which the plan names none.
func spreadSource(tripID string, sources int) rail.Source {
	return rail.Source(xxhash.Sum64String(tripID) % uint64(sources))
}

// Replan puts the same feed under a new plan. Trips keep their numbers, and variants and kept trips are dropped.
func (t *Timetable) Replan(salesPlan *plan.Plan, sources int) (*Timetable, error) {
	next := t.feedDraft()
	next.plan = salesPlan
	return next.applyPlan(sources)
}

// feedDraft is like draft, but leaves out the variants and kept trips.
func (t *Timetable) feedDraft() *Timetable {
	return &Timetable{
		Stations: slices.Clip(t.Stations[:t.feed.Stations]), Trips: t.feedTrips(),
		feed: t.feed, plan: t.plan, calendars: slices.Clip(t.calendars[:t.feed.Calendars]),
	}
}

// draft returns a copy of the stored fields, to change and then finish. Its slices are clipped, so that
// appending to them leaves t as it is.
func (t *Timetable) draft() *Timetable {
	return &Timetable{
		Stations: slices.Clip(t.Stations), Trips: slices.Clone(t.Trips),
		feed: t.feed, plan: t.plan, calendars: slices.Clip(t.calendars),
	}
}

// finish derives everything that is not stored, and checks the plan against the feed.
func (t *Timetable) finish() error {
	if err := t.findZones(); err != nil {
		return err
	}
	t.indexTrips()
	if err := t.indexPlaces(); err != nil {
		return err
	}
	t.Currency = t.plan.Currency
	t.rideIndexes = make([][places.Levels]atomic.Pointer[rideIndex], len(t.Places.All())+1)
	t.indexRoom.Store(maxIndexRecords)
	t.changeRules = sync.OnceValue(t.newChangeRules)
	t.trains = sync.OnceValue(t.newTrainIndex)
	return t.bindPlan()
}

func (t *Timetable) indexPlaces() error {
	calls := make([]int, len(t.Stations))
	for s, visits := range t.visits {
		calls[s] = len(visits)
	}
	faults := input.Faults{File: t.plan.Name()}
	t.Places = places.New(t.Stations, t.feed.Stations, calls, t.plan.Cities, t.feed.NameRules, &faults)
	return faults.Err
}

func (t *Timetable) findZones() error {
	zones := tz.Set{}
	for i := range t.Trips {
		name := t.Trips[i].zone.Location.String()
		if zones[name] == nil {
			zones[name] = t.Trips[i].zone
		}
	}
	agency, err := zones.Get(t.feed.Zone)
	if err != nil {
		return err
	}
	t.Zone = agency.Location
	t.zones = make([]*tz.Zone, len(t.Stations))
	for i := range t.Stations {
		if t.zones[i], err = zones.Get(t.Stations[i].Zone); err != nil {
			return err
		}
	}
	if len(zones) == 1 {
		t.onlyZone = agency
	}
	return nil
}

func (t *Timetable) indexTrips() {
	t.byID = make(map[string]TripIndex, len(t.Trips))
	t.visits = make([][]Visit, len(t.Stations))
	for i := range t.Trips {
		trip := &t.Trips[i]
		for len(t.byNo) <= int(trip.No) {
			t.byNo = append(t.byNo, noTrip)
		}
		trip.prevSameNo = t.byNo[trip.No]
		t.byNo[trip.No] = TripIndex(i)
		trip.prevSameID = noTrip
		if earlier, listed := t.byID[trip.ID]; listed {
			trip.prevSameID = earlier
		}
		t.byID[trip.ID] = TripIndex(i)
		t.longest = max(t.longest, trip.Calls[len(trip.Calls)-1].Arrives)
		if trip.Withdrawn {
			continue // rides and journeys are found through visits
		}
		for j, call := range trip.Calls {
			t.visits[call.Station] = append(t.visits[call.Station], Visit{TripIndex(i), rail.Stop(j + 1)})
		}
	}
}
