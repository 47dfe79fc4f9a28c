package timetable

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Calendar is the set of days on which a trip runs. It is part of the stored form.
type Calendar struct {
	First    rail.Date   `json:"first"`
	Last     rail.Date   `json:"last"`
	Weekdays uint8       `json:"weekdays"`        // bit 0 is Monday
	Flips    []rail.Date `json:"flips,omitempty"` // sorted; on these days the weekly rule is reversed
}

// CalendarIndex is a calendar's position in Feed.Calendars, or in the timetable built from it.
type CalendarIndex int32

// Weekly reports whether the weekly rule alone, without Flips, includes a day.
func (c *Calendar) Weekly(day rail.Date) bool {
	const epochWeekday = 3 // 1970-01-01 was a Thursday
	return day >= c.First && day <= c.Last && c.Weekdays>>(uint32(day+epochWeekday)%7)&1 != 0
}

func (c *Calendar) has(day rail.Date) bool {
	_, flipped := slices.BinarySearch(c.Flips, day)
	return c.Weekly(day) != flipped
}

// flipped returns a copy that says the opposite on the given days.
func (c Calendar) flipped(days []rail.Date) Calendar {
	all := slices.Sorted(slices.Values(slices.Concat(c.Flips, days)))
	c.Flips = nil
	for _, day := range all {
		if n := len(c.Flips); n > 0 && c.Flips[n-1] == day {
			c.Flips = c.Flips[:n-1] // two flips of one day cancel out
		} else {
			c.Flips = append(c.Flips, day)
		}
	}
	return c
}

// Union returns the days that are in either calendar.
func (c *Calendar) Union(other *Calendar) Calendar {
	u := Calendar{First: min(c.First, other.First), Last: max(c.Last, other.Last), Weekdays: c.Weekdays | other.Weekdays}
	for day := range rail.LastDate + 1 {
		if u.Weekly(day) != (c.has(day) || other.has(day)) {
			u.Flips = append(u.Flips, day)
		}
	}
	return u
}
