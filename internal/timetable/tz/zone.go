// Package tz converts between instants and the local days and times of a timetable. Get a [Zone] from a [Set].
//
// It answers as time.Location does, but from a table, because a query or a journey search converts a time
// for each ride. BenchmarkZone measures the difference.
package tz

import (
	"fmt"
	"math"
	"time"
	_ "time/tzdata" // so that the binary works on a host without zone files

	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// bucketShift makes a bucket 2^22 seconds, about 48 days, in which clocks change at most once or twice.
	bucketShift = 22
	// lastInstant is after the end of any run that a RunID can name.
	lastInstant = rail.Instant(rail.LastDate+rail.MaxTripDays+2) * rail.SecondsPerDay
)

// Zone is a time zone as a table of its offsets from 1970 on. It never changes once built.
type Zone struct {
	Location *time.Location
	spans    []Span       // in order; neighbours differ in offset, and the last one never ends
	buckets  []uint16     // the index of the span in force at the start of each bucket
	settled  rail.Instant // the last change of the clocks, or 0 if there is none
	final    int32        // the offset from settled on
}

// Span is a period in which clocks do not change. It starts where the one before it ends.
type Span struct {
	End    rail.Instant // the first instant after it
	Offset int32        // seconds east of UTC
}

func loadLocation(name string) (*time.Location, error) {
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("%q is not a time zone; use a name such as Asia/Shanghai", name)
	}
	return location, nil
}

func newZone(location *time.Location) *Zone {
	z := &Zone{Location: location}
	for at := rail.Instant(0); at < lastInstant; {
		local := at.Time().In(location)
		_, offset := local.Zone()
		if _, end := local.ZoneBounds(); end.IsZero() {
			at = lastInstant
		} else {
			// Past the zone's listed changes, ZoneBounds can return an end that is not after the time it
			// was given, on the last day of a leap year. Advance by an hour at least.
			at = max(rail.InstantOf(end), at+3600)
		}
		if n := len(z.spans); n > 0 && z.spans[n-1].Offset == int32(offset) {
			z.spans[n-1].End = at
		} else {
			z.spans = append(z.spans, Span{at, int32(offset)})
		}
	}
	z.spans[len(z.spans)-1].End = math.MaxInt64
	z.final = z.spans[len(z.spans)-1].Offset
	if len(z.spans) > 1 {
		z.settled = z.spans[len(z.spans)-2].End
	}
	span := 0
	for at := rail.Instant(0); at < lastInstant; at += 1 << bucketShift {
		for z.spans[span].End <= at {
			span++
		}
		z.buckets = append(z.buckets, uint16(span))
	}
	return z
}

// Span returns the period that an instant lies in.
func (z *Zone) Span(at rail.Instant) Span {
	i := int(z.buckets[min(max(at>>bucketShift, 0), rail.Instant(len(z.buckets)-1))])
	for z.spans[i].End < at+1 {
		i++
	}
	return z.spans[i]
}

// Offset returns how many seconds east of UTC the clocks are at an instant.
func (z *Zone) Offset(at rail.Instant) int32 {
	if at >= z.settled {
		return z.final
	}
	return z.Span(at).Offset
}

// Date returns the local date at an instant.
func (z *Zone) Date(at rail.Instant) rail.Date {
	wall := at + rail.Instant(z.Offset(at))
	if wall < 0 {
		wall -= rail.SecondsPerDay - 1 // so that the division rounds down
	}
	return rail.Date(wall / rail.SecondsPerDay)
}

// WallClock returns the instant at which clocks show the given time of day.
func (z *Zone) WallClock(day rail.Date, clock rail.Seconds) rail.Instant {
	wall := rail.Instant(day)*rail.SecondsPerDay + rail.Instant(clock)
	// The offset depends on the instant that is sought, so estimate that instant first.
	estimate := wall - rail.Instant(z.Offset(wall))
	return wall - rail.Instant(z.Offset(estimate))
}

// DayStart is GTFS's "noon minus 12h", which differs from midnight on the days that clocks change.
func (z *Zone) DayStart(day rail.Date) rail.Instant {
	if midnight := rail.Instant(day) * rail.SecondsPerDay; midnight > z.settled+rail.SecondsPerDay {
		return midnight - rail.Instant(z.final)
	}
	return z.WallClock(day, rail.SecondsPerDay/2) - rail.SecondsPerDay/2
}

// FirstDayFrom returns the first service day that starts at or after an instant.
func (z *Zone) FirstDayFrom(at rail.Instant) rail.Date {
	day := z.Date(at)
	for z.DayStart(day) < at {
		day++
	}
	return day
}

// Set builds each zone once, so that equal zones are equal pointers.
type Set map[string]*Zone

// Get returns the zone with an IANA name such as Asia/Shanghai.
func (s Set) Get(name string) (*Zone, error) {
	if s[name] == nil {
		location, err := loadLocation(name)
		if err != nil {
			return nil, err
		}
		s[name] = newZone(location)
	}
	return s[name], nil
}
