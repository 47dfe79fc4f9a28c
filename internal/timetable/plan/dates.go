package plan

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/input/trainglob"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxNamedDays bounds the different days that a plan's rules may name, because each is stored with the trips.
const maxNamedDays = 1000

// OrdinaryDay stands for every service day that no rule names.
const OrdinaryDay rail.Date = -1

// Scope is the trains and the service days that a rule applies to. A rule embeds it.
type Scope struct {
	trainglob.Pattern
	serviceFilter
	// CatchAll says that the rule matches "*", and names no mode or route.
	CatchAll bool
	// Dates are in order. If there are none, the rule applies on every day.
	Dates []rail.Date
}

// AppliesOn reports whether the rule holds on a service day, which may be OrdinaryDay.
func (s Scope) AppliesOn(day rail.Date) bool {
	_, named := slices.BinarySearch(s.Dates, day)
	return named || len(s.Dates) == 0
}

// rangeSeparator stands between the first and the last day of a range.
var rangeSeparator = regexp.MustCompile(`\s*(?:\.\.|~|～|–|至)\s*|\s+(?i:to|-)\s+`)

// scope reads the keys match, mode, route and dates of a rule.
func (r *parser) scope(rule *yaml.Node, fields map[string]*yaml.Node) Scope {
	scope := Scope{serviceFilter: r.serviceFilter(fields)}
	globs := r.Words(fields["match"])
	if fields["match"] == nil {
		if !scope.NamesService() {
			r.FailAt(rule.Line, "`match` is missing; a rule needs `match`, `mode` or `route`")
		}
		globs = []input.Word{{Text: "*", Line: rule.Line}}
	}
	scope.Pattern = trainglob.Parse(globs, &r.Faults)
	scope.CatchAll = len(globs) == 1 && globs[0].Text == "*" && !scope.NamesService()
	days := map[rail.Date]bool{}
	for _, word := range r.Words(fields["dates"]) {
		first, last := r.dateRange(word)
		for day := first; day <= last && r.Err == nil; day++ {
			if !days[day] {
				scope.Dates = append(scope.Dates, day)
			}
			days[day] = true
			r.namedDays[day] = true
			if len(r.namedDays) > maxNamedDays {
				r.FailAt(word.Line, "a plan may name at most %d different days; leave out those that have passed", maxNamedDays)
			}
		}
	}
	// An empty list would otherwise mean every day, which is the opposite of what it says.
	if _, given := fields["dates"]; given && scope.Dates == nil {
		r.FailAt(scope.Line, "`dates` is empty; name some days, or leave it out for a rule that holds on all")
	}
	slices.Sort(scope.Dates)
	return scope
}

// dateRange reads one day, or a range such as "2027-02-01 to 2027-02-15".
func (r *parser) dateRange(word input.Word) (first, last rail.Date) {
	var ends []rail.Date
	for _, text := range rangeSeparator.Split(word.Text, 2) {
		day, err := rail.ParseDate(text)
		if err != nil {
			r.FailAt(word.Line, "%v; a range is written as 2027-01-10 to 2027-01-20", err)
		}
		ends = append(ends, day)
	}
	first, last = ends[0], ends[len(ends)-1]
	if last < first {
		r.FailAt(word.Line, "%q ends before it starts", word.Text)
	}
	if first < 0 || last > rail.LastDate {
		r.FailAt(word.Line, "dates run from 1970-01-01 to %s", rail.LastDate)
	}
	return first, last
}
