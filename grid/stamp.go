package grid

import (
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Positions is a position in each source, or zero for a source that played no part.
type Positions [rail.MaxSources]rail.Position

// Stamp says how far the copies behind an answer had come.
type Stamp struct {
	// Positions holds, by source, the oldest position among the copies.
	Positions Positions
	// Revised holds, by source, the latest Copy.Revised.
	Revised Positions
	// AsOf is the oldest Copy.AsOf among those that have one.
	AsOf clock.Instant
}

// Include lowers the stamp to what another read of the same answer reached.
func (s *Stamp) Include(other *Stamp) {
	for source := range s.Positions {
		s.Positions[source] = older(s.Positions[source], other.Positions[source])
		s.Revised[source] = newer(s.Revised[source], other.Revised[source])
	}
	s.AsOf = earlier(s.AsOf, other.AsOf)
}

// Oldest returns the position with the least Time.
func (ps *Positions) Oldest() (oldest rail.Position) {
	for s := range ps {
		oldest = older(oldest, ps[s])
	}
	return oldest
}

// older returns the older of two positions; the zero position stands for none.
func older(a, b rail.Position) rail.Position {
	switch {
	case a.Time == 0:
		return b
	case b.Time == 0:
		return a
	case b.Time < a.Time, b.Time == a.Time && b.LSN < a.LSN:
		return b
	}
	return a
}

// newer returns the position that comes later in the stream.
func newer(a, b rail.Position) rail.Position {
	if a.Before(b) {
		return b
	}
	return a
}

// earlier returns the earlier of two instants; zero stands for none.
func earlier(a, b clock.Instant) clock.Instant {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
