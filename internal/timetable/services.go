package timetable

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// A feed often has more than reserved trains: replacement buses, ferries, a metro. This file decides which
// of its trips are sold, and keeps a train's seats from those that are not trains.

// isLeftOut reports whether a trip stays off sale under its rule. A tram or metro that has no timetable
// is sold only if a rule asks for it.
func isLeftOut(rule *plan.TrainRule, trip *Trip) bool {
	isUrban := trip.Service.Mode == plan.Tram || trip.Service.Mode == plan.Metro
	return rule.LeaveOut || rule.CatchAll && isUrban && trip.Service.HeadwayOnly
}

// consistUnder returns the consist that a rule gives a trip. A rule for everything describes trains, unless
// the user wrote it for a feed that has none.
func (t *Timetable) consistUnder(rule *plan.TrainRule, trip *Trip) *Consist {
	isTrain := trip.Service.Mode == plan.Rail
	switch {
	case rule.LeaveOut:
		return plan.Unreserved() // every trip has a consist, even one that never runs
	case !rule.CatchAll:
		return rule.Consist
	case t.plan.BuiltIn && (!isTrain || trip.Service.HeadwayOnly):
		return plan.Unreserved()
	case !isTrain && !t.feed.NoTrains:
		return plan.Unreserved()
	}
	return rule.Consist
}

// leaveOutTrips takes all their days from the trips that are not sold. They stay in the timetable, so that
// another plan can bring them back. t must be a draft.
func (t *Timetable) leaveOutTrips() {
	finder := newRuleFinder(t.plan)
	var leftOut []*Trip
	for i := range t.Trips {
		trip := &t.Trips[i]
		rule := findRule(finder.trains, t.plan.Trains, trip.Train, trip.Service, plan.OrdinaryDay)
		if rule != noRule && isLeftOut(&t.plan.Trains[rule], trip) {
			leftOut = append(leftOut, trip)
		}
	}
	if leftOut == nil {
		return
	}
	noDays := t.addCalendar(Calendar{})
	for _, trip := range leftOut {
		trip.days = noDays
	}
}

// serviceNotes lists, for an import's summary, the trips that are not sold as reserved trains.
type serviceNotes struct{ leftOut, unreserved, estimated []string }

// add notes a trip under its rule, and reports whether it is sold.
func (n *serviceNotes) add(rule *plan.TrainRule, trip *Trip) (sold bool) {
	name := trip.Service.Mode.Name() + " " + trip.Train
	if isLeftOut(rule, trip) {
		n.leftOut = append(n.leftOut, name)
		return false
	}
	if trip.Consist == plan.Unreserved() {
		n.unreserved = append(n.unreserved, name)
	}
	if trip.Service.HeadwayOnly {
		n.estimated = append(n.estimated, name)
	}
	return true
}

func (n *serviceNotes) appendTo(notes []string) []string {
	notes = input.AppendNote(notes, "trips that are not sold, because the plan says so or they are trams or metros without a timetable", n.leftOut)
	notes = input.AppendNote(notes, "trips that are not reserved trains, and have 50 unnumbered places until a rule names their mode, route or number", n.unreserved)
	return input.AppendNote(notes, "trips whose times are estimates, because frequencies.txt gives only a headway", n.estimated)
}

func hasTrains(trips []FeedTrip) bool {
	return slices.ContainsFunc(trips, func(trip FeedTrip) bool { return trip.Service.Mode == plan.Rail })
}
