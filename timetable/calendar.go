package timetable

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// calendar is the set of days on which a trip runs. It is part of the stored form.
type calendar struct {
	First    Date   `json:"first"`
	Last     Date   `json:"last"`
	Weekdays uint8  `json:"weekdays"`        // bit 0 is Monday
	Flips    []Date `json:"flips,omitempty"` // sorted; on these days the weekly rule is reversed
}

type calendarIndex int32

func (c *calendar) weekly(day Date) bool {
	const epochWeekday = 3 // 1970-01-01 was a Thursday
	return day >= c.First && day <= c.Last && c.Weekdays>>(uint32(day+epochWeekday)%7)&1 != 0
}

func (c *calendar) has(day Date) bool {
	_, flipped := slices.BinarySearch(c.Flips, day)
	return c.weekly(day) != flipped
}

// flipped returns a copy that says the opposite on the given days.
func (c calendar) flipped(days []Date) calendar {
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

var (
	yearFirst = regexp.MustCompile(`^(?:(\d{4})(\d\d)(\d\d)|(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?)(?:[ T]0?0:00(?::00)?)?$`)
	yearLast  = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b`)
)

// ParseDate reads a date that starts with its year: 2027-01-10, 20270110, 2027/1/10 or 2027年1月10日.
func ParseDate(text string) (Date, error) {
	if t, err := time.Parse(time.DateOnly, text); err == nil {
		return DateOf(t), nil
	}
	plain := strings.TrimSpace(width.Narrow.String(text))
	parts := yearFirst.FindStringSubmatch(plain)
	switch {
	case parts == nil && yearLast.MatchString(plain):
		return 0, fmt.Errorf("the date %q could have its day or its month first; start with the year, as in 2027-01-10", clip(text))
	case parts == nil:
		return 0, fmt.Errorf("%q is not a date; write it as 2027-01-10", clip(text))
	}
	var ymd [3]int
	for i := range ymd {
		ymd[i], _ = strconv.Atoi(parts[1+i] + parts[4+i])
	}
	t := time.Date(ymd[0], time.Month(ymd[1]), ymd[2], 0, 0, 0, 0, time.UTC)
	if int(t.Month()) != ymd[1] || t.Day() != ymd[2] {
		return 0, fmt.Errorf("the calendar has no day %q; the order is year, month, day", text)
	}
	return DateOf(t), nil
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

// clip shortens somebody's text for an error message.
func clip(text string) string {
	if short := fmt.Sprintf("%.80s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
