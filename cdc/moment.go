package cdc

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// anyLSN is the LSN of a position that stands for a time. No real LSN is greater.
const anyLSN = math.MaxInt64

// At returns the position that stands for a time: it follows every commit up to that time.
func At(micros int64) rail.Position { return rail.Position{Time: micros, LSN: anyLSN} }

// Stamp spells a position's time in full, so that ParseMoment reads it back.
func Stamp(p rail.Position) string { return p.AsOf().Format("2006-01-02T15:04:05.000000Z") }

// ParseMoment reads a position token or an RFC 3339 time, and returns a position for each source. A
// source that a token does not name is taken at the latest time in the token.
func ParseMoment(text string, sources int) ([]rail.Position, error) {
	text = strings.TrimSpace(text)
	strict := strings.Replace(strings.ToUpper(text), " ", "T", 1) // the RFC allows a space and lower case
	if moment, err := time.Parse(time.RFC3339Nano, strict); err == nil {
		return slices.Repeat([]rail.Position{At(moment.UnixMicro())}, sources), nil
	}
	positions, err := rail.ParseToken(text, sources)
	if err != nil {
		return nil, fmt.Errorf("%.80q is neither a position nor an RFC 3339 time such as 2027-01-10T10:03:00+08:00", text)
	}
	latest := latestTime(positions)
	for i := range positions {
		if positions[i].Time == 0 {
			positions[i] = At(latest)
		}
	}
	return positions, nil
}

// latestTime returns the greatest Time among positions, or zero.
func latestTime(positions []rail.Position) (latest int64) {
	for _, p := range positions {
		latest = max(latest, p.Time)
	}
	return latest
}
