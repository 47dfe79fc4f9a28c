package rail

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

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
		return 0, fmt.Errorf("the date %q could have its day or its month first; start with the year, as in 2027-01-10", Clip(text))
	case parts == nil:
		return 0, fmt.Errorf("%q is not a date; write it as 2027-01-10", Clip(text))
	}
	// yearFirst has two alternatives of three groups each, and the one that did not match is empty.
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

// Date is a calendar day, counted from 1970-01-01.
type Date int32

// SecondsPerDay is the length of a day in UTC. A local day differs when clocks change.
const SecondsPerDay = 24 * 60 * 60

// DateOf returns the day that t falls on in its own time zone.
func DateOf(t time.Time) Date {
	y, m, d := t.Date()
	return Date(time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / SecondsPerDay)
}

// UTC returns the day's midnight in UTC, which is how Postgres drivers carry a date.
func (d Date) UTC() time.Time { return time.Unix(int64(d)*SecondsPerDay, 0).UTC() }

func (d Date) String() string { return d.UTC().Format(time.DateOnly) }

// Instant is a moment in Unix seconds.
type Instant int64

// InstantOf truncates t to the second.
func InstantOf(t time.Time) Instant { return Instant(t.Unix()) }

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.Unix(int64(i), 0).UTC() }

// Add returns the instant d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d/time.Second) }
