package timetable

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/internal/input/trainglob"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// History is what a cluster knows of its runs when a new timetable arrives.
type History struct {
	// Current is the timetable in use. It is nil before the first import.
	Current *Timetable
	// Days are the service days on which the cluster has runs, in order.
	Days []rail.Date
	// Older holds the runs that Current lacks, each with the last timetable that had it.
	Older map[rail.RunID]*Timetable
	// FirstIDs has the trip_id for which each trip number was given out.
	FirstIDs map[rail.TripNo]string
	// Sources is how many ticket databases there are.
	Sources int
	// Unused reports whether a run has no tickets and is not cancelled. It is called rarely.
	Unused func(rail.RunID) (bool, error)
}

// Succession is a new timetable in which each run that the cluster already had has its old RunID.
// No other run takes the RunID of an old one.
type Succession struct {
	Timetable *Timetable
	// NewNumbers are the trip numbers that it gave out, with their trip ids.
	NewNumbers map[rail.TripNo]string
	// Doubts are the old runs that it could not recognise for certain, in order of day.
	Doubts []Doubt
}

// Doubt is an old run, and the new trips that it could be.
type Doubt struct {
	Run           rail.RunID
	TripID, Train string
	Candidates    []string
}

// Succeed gives the timetable's trips their lasting numbers, and drops its kept trips.
//
// A renamed trip takes over the number of the trip that it was. Where a feed splits or merges trips by
// date, one trip continues the runs of several numbers, and gets a variant for each but its own.
func (t *Timetable) Succeed(history History) (*Succession, error) {
	next := t.feedDraft()
	next.leaveOutTrips()
	s := &successor{
		Succession: Succession{Timetable: next, NewNumbers: map[rail.TripNo]string{}},
		History:    history, runs: make([][]dayNumber, len(next.Trips)),
	}
	for no := range history.FirstIDs {
		s.highest = max(s.highest, no)
	}
	if err := s.matchRuns(); err != nil {
		return nil, err
	}
	s.numberTrips()
	s.addVariants()
	if s.highest > rail.MaxTripNo {
		return nil, fmt.Errorf("this cluster has seen more than %d different trips; keep their ids stable between feeds", rail.MaxTripNo)
	}
	s.keepSources()
	next.splitByDates()
	return &s.Succession, next.finish()
}

// feedTrips returns a copy of the trips as the feed lists them.
func (t *Timetable) feedTrips() []Trip {
	trips := slices.DeleteFunc(slices.Clone(t.Trips), func(trip Trip) bool { return trip.Kept || trip.variant })
	for i := range trips {
		trips[i].days = trips[i].feedDays
	}
	return trips
}

// successor is the state of Succeed.
type successor struct {
	Succession
	History
	highest rail.TripNo   // of the numbers given out so far
	runs    [][]dayNumber // by new trip: each of History.Days on which it runs, in order
}

// dayNumber says which old run a trip continues on a day. no is 0 if the run is new.
type dayNumber struct {
	day rail.Date
	no  rail.TripNo
}

// matchRuns finds, day by day, which old run each new run continues.
func (s *successor) matchRuns() error {
	if s.Current == nil {
		return nil
	}
	next := s.Timetable
	outlines := newOutliner(next)
	older := map[rail.Date][]*dayRun{}
	for _, id := range slices.Sorted(maps.Keys(s.Older)) {
		trip, _ := s.Older[id].Run(id)
		older[id.Date()] = append(older[id.Date()], &dayRun{outline: outlines.outline(s.Older[id], trip)})
	}
	for _, day := range s.Days {
		before, _ := s.Current.dayRuns(day, outlines)
		before = append(before, older[day]...)
		after, trips := next.dayRuns(day, outlines)
		matchDay(before, after)
		if err := s.preferSoldDuplicates(day, before); err != nil {
			return err
		}
		for i, is := range after {
			run := dayNumber{day: day}
			if is.partner != nil {
				run.no = is.partner.No
			}
			s.runs[trips[i]] = append(s.runs[trips[i]], run)
		}
		s.noteDoubts(day, before)
	}
	return nil
}

// dayRuns returns the runs of a service day, and the trip of each.
func (t *Timetable) dayRuns(day rail.Date, outlines *outliner) (runs []*dayRun, trips []TripIndex) {
	for i := range t.Trips {
		if trip := &t.Trips[i]; t.RunsOn(trip, day) {
			runs = append(runs, &dayRun{outline: outlines.outline(t, trip)})
			trips = append(trips, TripIndex(i))
		}
	}
	return runs, trips
}

// preferSoldDuplicates mends a stored timetable that has one train twice: kept with its tickets under
// a former trip_id, and empty under the next. The run with the tickets is the one that goes on.
func (s *successor) preferSoldDuplicates(day rail.Date, before []*dayRun) error {
	for _, sold := range unmatched(before) {
		if !sold.Kept || sold.Withdrawn {
			continue
		}
		for _, other := range before {
			if other.partner == nil || other.Kept || other.Train != sold.Train {
				continue
			}
			if like := compareOutlines(sold.outline, other.partner.outline); !like.sameStations || like.shift > smallShift {
				continue
			}
			unused, err := s.Unused(rail.NewRunID(other.No, day))
			if err != nil {
				return err
			}
			if unused {
				pair(sold, other.partner)
				other.partner = nil
				break
			}
		}
	}
	return nil
}

func (s *successor) noteDoubts(day rail.Date, before []*dayRun) {
	for _, was := range before {
		if was.candidates == nil {
			continue
		}
		doubt := Doubt{Run: rail.NewRunID(was.No, day), TripID: was.ID, Train: was.Train}
		for _, is := range was.candidates {
			doubt.Candidates = append(doubt.Candidates, is.ID)
		}
		slices.Sort(doubt.Candidates)
		s.Doubts = append(s.Doubts, doubt)
	}
}

// numberTrips gives each trip a number of its own, which it has on all days that need no variant.
func (s *successor) numberTrips() {
	trips := s.Timetable.Trips
	taken := map[rail.TripNo]bool{}
	offer := func(trip *Trip, no rail.TripNo) {
		if trip.No == 0 && no != 0 && !taken[no] {
			trip.No = no
			taken[no] = true
		}
	}
	for i := range trips {
		trips[i].No = 0
		// The latest run decides, so that variants end as their days pass.
		for _, run := range slices.Backward(s.runs[i]) {
			offer(&trips[i], run.no)
		}
	}
	// A trip with no run to continue keeps the number of its id, unless another train has had that since.
	latestByID := make(map[string]rail.TripNo, len(s.FirstIDs))
	for no, id := range s.FirstIDs {
		latestByID[id] = max(latestByID[id], no)
	}
	trainOf := map[rail.TripNo]string{}
	if s.Current != nil {
		for _, trip := range s.Current.feedTrips() {
			latestByID[trip.ID] = trip.No
			trainOf[trip.No] = trip.Train
		}
	}
	for i := range trips {
		trip := &trips[i]
		no := latestByID[trip.ID]
		if train, used := trainOf[no]; !used || train == trip.Train {
			offer(trip, no)
		}
		if trip.No == 0 {
			trip.No = s.newNumber(trip.ID)
		}
	}
}

func (s *successor) newNumber(tripID string) rail.TripNo {
	s.highest++
	s.NewNumbers[s.highest] = tripID
	return s.highest
}

// addVariants moves to a copy of its trip each run that cannot have the trip's own number: because it
// continues a run of another number, or because that number stands for another train on its day.
func (s *successor) addVariants() {
	next := s.Timetable
	for i, runs := range s.runs {
		trip := next.Trips[i]
		var spare rail.TripNo
		var ceded []rail.Date
		days := map[rail.TripNo][]rail.Date{}
		for _, run := range runs {
			if run.no == 0 && s.isOldRun(rail.NewRunID(trip.No, run.day)) {
				if spare == 0 {
					spare = s.newNumber(trip.ID)
				}
				run.no = spare
			}
			if run.no != 0 && run.no != trip.No {
				days[run.no] = append(days[run.no], run.day)
				ceded = append(ceded, run.day)
			}
		}
		if ceded == nil {
			continue
		}
		next.Trips[i].days = next.addCalendar(next.calendars[trip.days].flipped(ceded))
		for _, no := range slices.Sorted(maps.Keys(days)) {
			trip.No = no
			trip.variant = true
			trip.days = next.addCalendar(Calendar{Flips: days[no]})
			next.Trips = append(next.Trips, trip)
		}
	}
}

func (s *successor) isOldRun(id rail.RunID) bool {
	return s.Current.tripOf(id) != noTrip || s.Older[id] != nil
}

// keepSources places each trip that the plan leaves free by the first id of its number, so that a new
// trip_id moves no run to another database.
func (s *successor) keepSources() {
	next := s.Timetable
	rules := trainglob.NewMatcher(next.plan.Trains)
	for i := range next.Trips {
		trip := &next.Trips[i]
		first, known := s.FirstIDs[trip.No]
		if !known || first == trip.ID {
			continue
		}
		if rule := findRule(rules, next.plan.Trains, trip.Train, trip.Service, plan.OrdinaryDay); rule != noRule && next.plan.Trains[rule].Source == 0 {
			trip.Source = spreadSource(first, s.Sources)
		}
	}
}
