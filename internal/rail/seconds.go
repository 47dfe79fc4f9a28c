package rail

import (
	"fmt"
	"strconv"
	"strings"
)

// Seconds is a time in a timetable, counted from the start of the service day, or the difference of two. It
// passes 24 hours on a train that runs overnight. A service day starts 12 hours before noon, as GTFS defines
// it, which is midnight except when clocks change.
type Seconds int32

// ParseClock reads H:MM or H:MM:SS, where the hours may pass 24.
func ParseClock(text string) (Seconds, bool) {
	total, parts := 0, 0
	for part := range strings.SplitSeq(text, ":") {
		parts++
		n, err := strconv.ParseUint(part, 10, 16)
		if err != nil || parts > 3 {
			return 0, false
		}
		if isHours := parts == 1; !isHours && (n > 59 || len(part) != 2) {
			return 0, false
		}
		total = total*60 + int(n)
	}
	if parts == 2 { // the seconds are left out
		total *= 60
	}
	return Seconds(total), parts > 1
}

// String prints the time as GTFS does, such as 25:10:00.
func (s Seconds) String() string { return fmt.Sprintf("%02d:%02d:%02d", s/3600, s/60%60, s%60) }
