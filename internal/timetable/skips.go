package timetable

import (
	"errors"
	"fmt"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Skip is a bad trip or value that a feed is imported without.
type Skip struct {
	Fault   *input.FileError
	Outcome string // what follows from it, such as `trip "G1" is skipped`
	// TripID and Train are empty unless a whole trip is skipped.
	TripID, Train string
}

func (s Skip) String() string { return s.Outcome + ": " + s.Fault.Error() }

// JoinFaults returns an error with a line for the fault of each skip, up to a limit, followed by some other errors.
func JoinFaults(skips []Skip, others ...error) error {
	const shown = 100
	var lines []error
	seen := map[*input.FileError]bool{} // a bad calendar is the fault of all its trips
	for _, skip := range skips {
		if !seen[skip.Fault] {
			lines = append(lines, skip.Fault)
		}
		seen[skip.Fault] = true
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Errorf("and %d more", len(lines)-shown))
	}
	return errors.Join(append(lines, others...)...)
}

// SkipOf finds the skipped trip of the feed that may be a trip of an earlier timetable, because it has its id or
// its public number. Only a timetable that was just built from a feed has skips.
func (t *Timetable) SkipOf(earlier *Trip) (Skip, bool) {
	for _, skip := range t.feed.Skips {
		if skip.TripID == "" {
			continue
		}
		isDeparture := strings.HasPrefix(earlier.ID, skip.TripID+"@") // made from frequencies.txt
		if skip.TripID == earlier.ID || skip.Train == earlier.Train || isDeparture {
			return skip, true
		}
	}
	return Skip{}, false
}
