package timetable

import "github.com/seatgrid/seatgrid/internal/rail"

// ServiceDates returns the first and the last day on which any trip runs. It reports false if none ever does.
func (t *Timetable) ServiceDates() (first, last rail.Date, found bool) {
	first, last = rail.LastDate, 0
	seen := make([]bool, len(t.calendars))
	for i := range t.Trips {
		index := t.Trips[i].days
		if seen[index] {
			continue
		}
		seen[index] = true
		for _, day := range t.calendars[index].outerDays() {
			first, last, found = min(first, day), max(last, day), true
		}
	}
	return first, last, found
}

// outerDays returns some days of the calendar, among which are its first and its last.
func (c *Calendar) outerDays() (days []rail.Date) {
	for _, day := range c.Flips {
		if c.has(day) {
			days = append(days, day)
		}
	}
	if c.Weekdays == 0 {
		return days
	}
	first, last := c.First, c.Last
	for first <= last && !c.has(first) {
		first++
	}
	for first <= last && !c.has(last) {
		last--
	}
	if first <= last {
		days = append(days, first, last)
	}
	return days
}
