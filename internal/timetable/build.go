package timetable

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Build puts a feed under a plan, for the given number of ticket databases. Trips are numbered
// from 1 until Succeed gives them their lasting numbers.
func Build(feed *Feed, plan *Plan, sources int) (*Timetable, error) {
	if sources < 1 || sources > rail.MaxSources {
		return nil, fmt.Errorf("there are %d ticket databases; give from 1 to %d", sources, rail.MaxSources)
	}
	t := &Timetable{Stations: feed.stations, Trips: slices.Clone(feed.trips), feed: feed.feedFacts, plan: plan, calendars: feed.calendars}
	for _, rule := range plan.trains {
		if rule.source > sources {
			return nil, &FileError{plan.name, rule.line, fmt.Sprintf("there is no source %d; sources count from 1 in the order of --db, and there are %d", rule.source, sources)}
		}
	}
	rules := newMatcher(plan.trains)
	for i := range t.Trips {
		trip := &t.Trips[i]
		found, ok := rules.find(trip.Train)
		if !ok {
			return nil, &FileError{File: plan.name, Cause: fmt.Sprintf(`no rule under "trains" matches train %q; add one, or end the list with match: "*"`, trip.Train)}
		}
		rule := &plan.trains[found]
		trip.Consist, trip.days = rule.consist, trip.feedDays
		trip.Source = spreadSource(trip.ID, sources)
		if rule.source > 0 {
			trip.Source = rail.Source(rule.source - 1)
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
func (t *Timetable) Replan(plan *Plan, sources int) (*Timetable, error) {
	return Build(&Feed{
		feedFacts: t.feed,
		stations:  t.Stations[:t.feed.Stations],
		calendars: t.calendars[:t.feed.Calendars],
		trips:     t.feedTrips(),
	}, plan, sources)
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
		firstFault: firstFault{file: t.plan.name}, t: t,
		fitted: map[*blockRule]bool{}, misfits: map[*blockRule][]string{},
	}
	if b.nameStations(); b.err == nil {
		b.bindRules()
	}
	t.Currency = t.plan.currency
	t.indexRoom.Store(maxIndexRecords)
	t.changeRules = sync.OnceValue(t.newChangeRules)
	t.search = sync.OnceValue(t.newSearchIndex)
	return b.err
}

func (t *Timetable) findZones() error {
	zones := zoneSet{}
	for i := range t.Trips {
		name := t.Trips[i].zone.location.String()
		if zones[name] == nil {
			zones[name] = t.Trips[i].zone
		}
	}
	agency, err := zones.get(t.feed.Zone)
	if err != nil {
		return err
	}
	t.Zone = agency.location
	t.zones = make([]*zone, len(t.Stations))
	for i := range t.Stations {
		if t.zones[i], err = zones.get(t.Stations[i].Zone); err != nil {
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
	t.visits = make([][]visit, len(t.Stations))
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
			t.visits[call.Station] = append(t.visits[call.Station], visit{TripIndex(i), rail.Stop(j + 1)})
		}
	}
}

// binder checks a plan against a feed, and ties its rules to trips.
type binder struct {
	firstFault
	t       *Timetable
	fitted  map[*blockRule]bool
	misfits map[*blockRule][]string // trains
}

// place returns nil after a fault.
func (b *binder) place(w word) *Place {
	if b.err != nil {
		return nil
	}
	place, err := b.t.lookup(w.text)
	if err != nil {
		b.failAt(w.line, "%v", err)
	}
	return place
}

func (b *binder) bindRules() {
	t, plan := b.t, b.t.plan
	tariffs := make([]*tariff, len(plan.fares))
	for i := range tariffs {
		tariffs[i] = b.tariff(&plan.fares[i])
	}
	trains, fares, quotas := newMatcher(plan.trains), newMatcher(plan.fares), newMatcher(plan.quotas)
	var unpriced, unmeasured []string
	for i := range t.Trips {
		trip := &t.Trips[i]
		trip.tariff, trip.quota = nil, nil
		trains.find(trip.Train)
		if rule, ok := fares.find(trip.Train); ok {
			trip.tariff = tariffs[rule]
		}
		if rule, ok := quotas.find(trip.Train); ok {
			trip.quota = b.quota(&plan.quotas[rule], trip)
		}
		if len(tariffs) > 0 && !t.priced(trip) {
			unpriced = append(unpriced, trip.Train)
		}
		if plan.unitMetres > 0 && trip.Calls[len(trip.Calls)-1].travelled == 0 {
			unmeasured = append(unmeasured, trip.Train)
		}
	}
	if plan.builtIn {
		t.notes = append(t.notes, "no plan gives consists, so the built-in consist serves every train: 48 first and 560 second class seats")
	}
	t.notes = note(t.notes, "rules of the plan that no train reaches", slices.Concat(trains.unused(), fares.unused(), quotas.unused()))
	t.notes = note(t.notes, "trains that lack a fare from end to end in some class", unpriced)
	t.notes = note(t.notes, "trains whose distances are straight lines, because shape_dist_traveled is missing or falls", unmeasured)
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
	for _, rule := range b.t.plan.quotas {
		for i := range rule.blocks {
			block := &rule.blocks[i]
			trains := b.misfits[block]
			// Kept trips come after the check, and must not turn an accepted plan into a bad one.
			if trains != nil && !b.fitted[block] && !b.t.Trips[len(b.t.Trips)-1].Kept {
				b.failAt(block.line, "none of the rule's trains (%s) has this block's stops, class and seats", examples(trains))
			}
			b.t.notes = note(b.t.notes, fmt.Sprintf("trains that lack the stops or seats of the block on line %d, and go without it", block.line), trains)
		}
	}
}

// note adds a line about some items, if there are any.
func note(notes []string, what string, items []string) []string {
	if len(items) == 0 {
		return notes
	}
	return append(notes, fmt.Sprintf("%s: %d (%s)", what, len(items), examples(items)))
}

func examples(items []string) string {
	const shown = 5
	if len(items) > shown {
		return strings.Join(items[:shown], ", ") + ", …"
	}
	return strings.Join(items, ", ")
}
