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
		Stations: feed.Stations, Trips: make([]Trip, len(feed.Trips)), calendars: feed.Calendars, plan: salesPlan,
		feed: feedFacts{
			Zone: feed.Zone, Stations: len(feed.Stations), Calendars: len(feed.Calendars),
			Transfers: feed.Transfers, Notes: feed.Notes,
		},
	}
	for i, trip := range feed.Trips {
		t.Trips[i] = Trip{
			ID: trip.ID, Train: trip.Train, No: rail.TripNo(i + 1), Calls: trip.Calls,
			days: trip.Days, feedDays: trip.Days, zone: agencyZone,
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
			return nil, &input.FileError{File: t.plan.Name(), Line: rule.Line, Cause: fmt.Sprintf("there is no source %d; sources count from 1 in the order of --db, and there are %d", rule.Source, sources)}
		}
	}
	rules := trainglob.NewMatcher(t.plan.Trains)
	for i := range t.Trips {
		trip := &t.Trips[i]
		found, ok := rules.Find(trip.Train)
		if !ok {
			return nil, &input.FileError{File: t.plan.Name(), Cause: fmt.Sprintf(`no rule under "trains" matches train %q; add one, or end the list with match: "*"`, trip.Train)}
		}
		rule := &t.plan.Trains[found]
		trip.Consist = rule.Consist
		trip.Source = spreadSource(trip.ID, sources)
		if rule.Source > 0 {
			trip.Source = rail.Source(rule.Source - 1)
		}
	}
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

// feedDraft is like draft, but leaves out all that Succeed and Keep added to the feed.
func (t *Timetable) feedDraft() *Timetable {
	return &Timetable{
		Stations: slices.Clip(t.Stations[:t.feed.Stations]), Trips: t.feedTrips(),
		feed: t.feed, plan: t.plan, calendars: slices.Clip(t.calendars[:t.feed.Calendars]),
	}
}

// draft returns a copy to change and then finish.
func (t *Timetable) draft() *Timetable {
	return &Timetable{
		Stations: slices.Clip(t.Stations), Trips: slices.Clone(t.Trips),
		feed: t.feed, plan: t.plan, calendars: slices.Clip(t.calendars),
	}
}

// finish derives everything that is not stored.
func (t *Timetable) finish() error {
	if err := t.findZones(); err != nil {
		return err
	}
	t.indexTrips()
	b := &binder{
		Faults: input.Faults{File: t.plan.Name()}, t: t,
		fitted: map[*plan.BlockRule]bool{}, misfits: map[*plan.BlockRule][]string{},
	}
	calls := make([]int, len(t.Stations))
	for s, visits := range t.visits {
		calls[s] = len(visits)
	}
	t.Places = places.New(t.Stations, t.feed.Stations, calls, t.plan.Cities, &b.Faults)
	if b.Err == nil {
		b.bindRules()
	}
	t.Currency = t.plan.Currency
	t.indexRoom.Store(maxIndexRecords)
	t.rideIndexes = make([][places.Levels]atomic.Pointer[rideIndex], len(t.Places.All())+1)
	t.changeRules = sync.OnceValue(t.newChangeRules)
	return b.Err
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
		trip.sibling, t.byNo[trip.No] = t.byNo[trip.No], TripIndex(i)
		trip.namesake = noTrip
		if earlier, listed := t.byID[trip.ID]; listed {
			trip.namesake = earlier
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

// binder checks a plan against a feed, and ties its rules to trips.
type binder struct {
	input.Faults
	t       *Timetable
	fitted  map[*plan.BlockRule]bool
	misfits map[*plan.BlockRule][]string // trains
}

func (b *binder) bindRules() {
	t, salesPlan := b.t, b.t.plan
	tariffs := make([]*tariff, len(salesPlan.Fares))
	for i := range tariffs {
		tariffs[i] = b.tariff(&salesPlan.Fares[i])
	}
	trains, fares, quotas := trainglob.NewMatcher(salesPlan.Trains), trainglob.NewMatcher(salesPlan.Fares), trainglob.NewMatcher(salesPlan.Quotas)
	var unpriced, unmeasured []string
	for i := range t.Trips {
		trip := &t.Trips[i]
		trip.tariff, trip.quota = nil, nil
		trains.Find(trip.Train)
		if rule, ok := fares.Find(trip.Train); ok {
			trip.tariff = tariffs[rule]
		}
		if rule, ok := quotas.Find(trip.Train); ok {
			trip.quota = b.quota(&salesPlan.Quotas[rule], trip)
		}
		if len(tariffs) > 0 && !t.priced(trip) {
			unpriced = append(unpriced, trip.Train)
		}
		if salesPlan.UnitMetres > 0 && trip.Calls[len(trip.Calls)-1].Travelled == 0 {
			unmeasured = append(unmeasured, trip.Train)
		}
	}
	if salesPlan.BuiltIn {
		t.notes = append(t.notes, "no plan gives consists, so the built-in consist serves every train: 48 first and 560 second class seats")
	}
	t.notes = input.AppendNote(t.notes, "rules of the plan that no train reaches", slices.Concat(trains.Unused(), fares.Unused(), quotas.Unused()))
	t.notes = input.AppendNote(t.notes, "trains that lack a fare from end to end in some class", unpriced)
	t.notes = input.AppendNote(t.notes, "trains whose distances are straight lines, because shape_dist_traveled is missing or falls", unmeasured)
	b.reportMisfits()
}

func (t *Timetable) priced(trip *Trip) bool {
	for class := range trip.Consist.Classes {
		if _, ok := t.Fare(trip, rail.Class(class), 1, rail.Stop(len(trip.Calls))); !ok {
			return false
		}
	}
	return true
}

func (b *binder) reportMisfits() {
	for _, rule := range b.t.plan.Quotas {
		for i := range rule.Blocks {
			block := &rule.Blocks[i]
			trains := b.misfits[block]
			// Kept trips come after the check, and must not turn an accepted plan into a bad one.
			if trains != nil && !b.fitted[block] && !b.t.Trips[len(b.t.Trips)-1].Kept {
				b.FailAt(block.Line, "none of the rule's trains (%s) has this block's stops, class and seats", input.Examples(trains))
			}
			b.t.notes = input.AppendNote(b.t.notes, fmt.Sprintf("trains that lack the stops or seats of the block on line %d, and go without it", block.Line), trains)
		}
	}
}
