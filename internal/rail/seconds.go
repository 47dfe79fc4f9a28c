package rail

import (
	"fmt"
	"strconv"
	"strings"
)

// Seconds counts from the service day's "noon minus 12h" in the agency's zone.
type Seconds int32

// ParseClock reads H:MM or H:MM:SS, where the hours may pass 24.
func ParseClock(text string) (Seconds, bool) {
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
