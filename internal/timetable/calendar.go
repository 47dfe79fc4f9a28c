package timetable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// calendar is the set of days on which a trip runs. It is part of the stored form.
type calendar struct {
	First    rail.Date   `json:"first"`
	Last     rail.Date   `json:"last"`
	Weekdays uint8       `json:"weekdays"`        // bit 0 is Monday
	Flips    []rail.Date `json:"flips,omitempty"` // sorted; on these days the weekly rule is reversed
}

type calendarIndex int32

func (c *calendar) weekly(day rail.Date) bool {
	const epochWeekday = 3 // 1970-01-01 was a Thursday
	return day >= c.First && day <= c.Last && c.Weekdays>>(uint32(day+epochWeekday)%7)&1 != 0
}

func (c *calendar) has(day rail.Date) bool {
	_, flipped := slices.BinarySearch(c.Flips, day)
	return c.weekly(day) != flipped
}

// flipped returns a copy that says the opposite on the given days.
func (c calendar) flipped(days []rail.Date) calendar {
	all := slices.Sorted(slices.Values(slices.Concat(c.Flips, days)))
	c.Flips = nil
	for _, day := range all {
		if n := len(c.Flips); n > 0 && c.Flips[n-1] == day {
			c.Flips = c.Flips[:n-1]
		} else {
			c.Flips = append(c.Flips, day)
		}
	}
	return c
}

// union returns the days that are in either calendar.
func (c *calendar) union(other *calendar) calendar {
	u := calendar{First: min(c.First, other.First), Last: max(c.Last, other.Last), Weekdays: c.Weekdays | other.Weekdays}
	for day := range lastDate + 1 {
		if u.weekly(day) != (c.has(day) || other.has(day)) {
			u.Flips = append(u.Flips, day)
		}
	}
	return u
}

// parseClock reads H:MM or H:MM:SS, where the hours may pass 24.
func parseClock(text string) (Seconds, bool) {
	total, parts := 0, 0
	for part := range strings.SplitSeq(text, ":") {
		n, err := strconv.ParseUint(part, 10, 16)
		if parts++; err != nil || parts > 3 || parts > 1 && (n > 59 || len(part) != 2) {
			return 0, false
		}
		total = total*60 + int(n)
	}
	if parts == 2 {
		total *= 60
	}
	return Seconds(total), parts > 1
}

// String prints the time as GTFS does, such as 25:10:00.
func (s Seconds) String() string { return fmt.Sprintf("%02d:%02d:%02d", s/3600, s/60%60, s%60) }
