package timetable

import (
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/internal/input/trainglob"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// A rule of the plan may hold on some dates only, while a Trip has one consist, one tariff and one quota. So the
// days on which a train falls under other rules than usual go to variants of its trip, and all the days of
// any one Trip fall under the same rules.

// noRule is the index of a rule when none matches.
const noRule = -1

// ruleChoice has the index of the rule that applies, for each of a plan's lists.
type ruleChoice struct{ train, fare, quota int }

// ruleFinder chooses the rules for a train on a day. It is not safe for concurrent use.
type ruleFinder struct {
	plan                  *plan.Plan
	trains, fares, quotas *trainglob.Matcher
}

func newRuleFinder(p *plan.Plan) ruleFinder {
	return ruleFinder{p, trainglob.NewMatcher(p.Trains), trainglob.NewMatcher(p.Fares), trainglob.NewMatcher(p.Quotas)}
}

// find returns the rules of a train on a service day, which may be plan.OrdinaryDay.
func (f ruleFinder) find(train string, service plan.Service, day rail.Date) ruleChoice {
	return ruleChoice{
		train: findRule(f.trains, f.plan.Trains, train, service, day),
		fare:  findRule(f.fares, f.plan.Fares, train, service, day),
		quota: findRule(f.quotas, f.plan.Quotas, train, service, day),
	}
}

// scoped is a rule of any of the plan's lists.
type scoped interface {
	AppliesOn(rail.Date) bool
	Admits(plan.Service) bool
}

func findRule[Rule scoped](matcher *trainglob.Matcher, rules []Rule, train string, service plan.Service, day rail.Date) int {
	if rule, found := matcher.FindAmong(train, func(rule int) bool { return rules[rule].AppliesOn(day) && rules[rule].Admits(service) }); found {
		return rule
	}
	return noRule
}

// ruleDay returns a day whose rules are those of all the trip's days. A trip under a dated rule always has a
// calendar that lists its days one by one.
func (t *Timetable) ruleDay(trip *Trip) rail.Date {
	if days := &t.calendars[trip.days]; days.Weekdays == 0 && len(days.Flips) > 0 {
		return days.Flips[0]
	}
	return plan.OrdinaryDay
}

// groupNamedDays puts together the days that the same rules name, so that a train's rules are looked up once for each group.
func groupNamedDays(p *plan.Plan) (groups [][]rail.Date) {
	naming := map[rail.Date][]int{} // by day: the positions in dates that have it
	var dates [][]rail.Date
	for _, rule := range p.Trains {
		dates = append(dates, rule.Dates)
	}
	for _, rule := range p.Fares {
		dates = append(dates, rule.Dates)
	}
	for _, rule := range p.Quotas {
		dates = append(dates, rule.Dates)
	}
	for rule, days := range dates {
		for _, day := range days {
			naming[day] = append(naming[day], rule)
		}
	}
	groupOf := map[string]int{}
	for _, day := range p.NamedDays {
		key := fmt.Sprint(naming[day])
		if _, known := groupOf[key]; !known {
			groupOf[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[groupOf[key]] = append(groups[groupOf[key]], day)
	}
	return groups
}

// splitByDates moves the runs that fall under dated rules to variants of their trips. t must be a draft.
func (t *Timetable) splitByDates() {
	if len(t.plan.NamedDays) == 0 {
		return
	}
	finder := newRuleFinder(t.plan)
	groups := groupNamedDays(t.plan)
	// Thousands of trips tend to be split alike, so they share their new calendars.
	calendars := map[string]CalendarIndex{}
	share := func(c Calendar) CalendarIndex {
		key := fmt.Sprint(c.First, c.Last, c.Weekdays, c.Flips)
		if _, known := calendars[key]; !known {
			calendars[key] = t.addCalendar(c)
		}
		return calendars[key]
	}
	for i := range len(t.Trips) {
		trip := t.Trips[i]
		usual := finder.find(trip.Train, trip.Service, plan.OrdinaryDay)
		var choices []ruleChoice // in the order of their first days
		var ceded []rail.Date
		days := map[ruleChoice][]rail.Date{}
		for _, group := range groups {
			choice := finder.find(trip.Train, trip.Service, group[0])
			if choice == usual {
				continue
			}
			for _, day := range group {
				if !t.RunsOn(&trip, day) {
					continue
				}
				if days[choice] == nil {
					choices = append(choices, choice)
				}
				days[choice] = append(days[choice], day)
				ceded = append(ceded, day)
			}
		}
		if ceded == nil {
			continue
		}
		t.Trips[i].days = share(t.calendars[trip.days].flipped(ceded))
		for _, choice := range choices {
			trip.variant = true
			trip.Consist = t.consistUnder(&t.plan.Trains[choice.train], &trip)
			trip.days = share(Calendar{Flips: slices.Sorted(slices.Values(days[choice]))})
			t.Trips = append(t.Trips, trip)
		}
	}
}
