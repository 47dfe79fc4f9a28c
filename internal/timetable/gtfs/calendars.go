package gtfs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// service remembers where a service_id was defined.
type service struct {
	id   input.Word
	file string
	used bool
	// fault is its first mistake, because of which its trips are skipped.
	fault *input.FileError
}

func (r *feedReader) addService(t *table, id column, c timetable.Calendar) timetable.CalendarIndex {
	index := timetable.CalendarIndex(len(r.Calendars))
	r.services = append(r.services, service{id: input.Word{Text: define(t, id, r.serviceIDs, index), Line: t.line()}, file: t.File})
	r.Calendars = append(r.Calendars, c)
	return index
}

// blameService gives the row's fault, if it has one, to its service. Without an id, the row could be
// about any service, so its fault is left to refuse the feed.
func (r *feedReader) blameService(t *table, index timetable.CalendarIndex) {
	if s := &r.services[index]; s.id.Text != "" {
		s.fault = cmp.Or(s.fault, t.takeFault())
	}
}

const weekdayColumns = "monday tuesday wednesday thursday friday saturday sunday"

func (r *feedReader) readCalendars(t *table) {
	id, start, end := t.column("service_id"), t.column("start_date"), t.column("end_date")
	var weekdays []column
	for name := range strings.FieldsSeq(weekdayColumns) {
		weekdays = append(weekdays, t.column(name))
	}
	for t.next() {
		first, last := t.date(start), t.date(end)
		if last < first {
			t.fail("end_date %s is before start_date %s", last, first)
		}
		c := timetable.Calendar{First: max(first, 0), Last: min(last, rail.LastDate)}
		for bit, weekday := range weekdays {
			if t.needNumber(weekday, 1) == 1 {
				c.Weekdays |= 1 << bit
			}
		}
		r.blameService(t, r.addService(t, id, c))
	}
}

func (r *feedReader) readCalendarDates(t *table) {
	id, date, kind := t.column("service_id"), t.column("date"), t.column("exception_type")
	type exception struct {
		service timetable.CalendarIndex
		day     rail.Date
	}
	seen := map[exception]bool{}
	for t.next() {
		service, known := r.serviceIDs[t.need(id)]
		if !known {
			service = r.addService(t, id, timetable.Calendar{})
		}
		const added, removed = 1, 2
		day := t.date(date)
		exceptionType := t.needNumber(kind, removed)
		if exceptionType == 0 {
			t.reject(kind, "1 to add the date or 2 to remove it")
		}
		runs := exceptionType == added
		c := &r.Calendars[service]
		if before, twice := seen[exception{service, day}]; twice && before != runs {
			t.fail("%s is both added to and removed from service %q", day, t.text(id))
		} else if !twice && runs != c.Weekly(day) && day >= 0 && day <= rail.LastDate {
			c.Flips = append(c.Flips, day)
		}
		seen[exception{service, day}] = runs
		r.blameService(t, service)
	}
	for i := range r.Calendars {
		slices.Sort(r.Calendars[i].Flips)
	}
}

// checkServices looks at the services that no trip uses. Any id in calendar_dates.txt makes a new
// service, so a misspelt one would otherwise lose a cancellation without a word.
func (r *feedReader) checkServices() {
	loosely := func(s service) string { return strings.TrimFunc(input.Fold(s.id.Text), input.IsSeparator) }
	used := map[string]string{}
	for _, s := range r.services {
		if s.used {
			used[loosely(s)] = s.id.Text
		}
	}
	var unused []string
	for _, s := range r.services {
		if s.used {
			continue
		}
		if alike, ok := used[loosely(s)]; ok {
			r.log.refuse(&input.FileError{File: s.file, Line: s.id.Line, Cause: fmt.Sprintf("no trip uses service_id %q, but some use %q; spell them alike, or remove the row", s.id.Text, alike)})
		}
		if s.fault != nil {
			r.log.skips = append(r.log.skips, timetable.Skip{Fault: s.fault, Outcome: "a service that no trip uses is skipped"})
		}
		unused = append(unused, s.id.Text)
	}
	r.Notes = input.AppendNote(r.Notes, "services that no trip uses", unused)
}
