package running

import (
	"iter"
	"maps"
	"math"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Entry is what is stored of a run that does not go as timetabled.
type Entry struct {
	Run rail.RunID
	// Cancelled is the run's status in Postgres.
	Cancelled  bool
	Disruption rail.Disruption
}

// Table holds the runs that do not go as timetabled, as of one railway time. It never changes, and is
// safe for concurrent use. The nil Table is empty, and all methods accept it.
type Table struct {
	runs    map[rail.RunID]*Run
	longest rail.Seconds
	// firstDay and lastDay bound the runs' service days, which spares other days the map.
	firstDay, lastDay rail.Date
}

// NewTable resolves entries at the railway time now. The table holds until the instant that it also
// returns, when a feed's report expires. It is nil if every run goes as timetabled.
func NewTable(entries []Entry, now rail.Instant) (t *Table, until rail.Instant) {
	t = &Table{runs: make(map[rail.RunID]*Run, len(entries)), firstDay: rail.LastDate}
	until = math.MaxInt64
	for i := range entries {
		entry := &entries[i]
		if expires := entry.Disruption.Feed.Expires; expires > now {
			until = min(until, expires)
		}
		if run := Resolve(&entry.Disruption, entry.Cancelled, now); run != nil {
			t.add(entry.Run, run)
		}
	}
	if len(t.runs) == 0 {
		return nil, until
	}
	return t, until
}

func (t *Table) add(id rail.RunID, run *Run) {
	t.runs[id] = run
	t.firstDay = min(t.firstDay, id.Date())
	t.lastDay = max(t.lastDay, id.Date())
	for _, delay := range run.delays {
		t.longest = max(t.longest, delay.Arrival, delay.Departure)
	}
}

// Of returns how a run is going, or nil if it goes as timetabled.
func (t *Table) Of(id rail.RunID) *Run {
	if t == nil || id.Date() < t.firstDay || id.Date() > t.lastDay {
		return nil
	}
	return t.runs[id]
}

// Adjust gives a ride from the timetable its delays, and reports whether its run serves it.
func (t *Table) Adjust(ride *timetable.Ride) (served bool) {
	run := t.Of(ride.Run)
	return run == nil || run.Adjust(ride)
}

// Len counts the runs.
func (t *Table) Len() int {
	if t == nil {
		return 0
	}
	return len(t.runs)
}

// All yields the runs, in no particular order.
func (t *Table) All() iter.Seq2[rail.RunID, *Run] {
	if t == nil {
		return maps.All(map[rail.RunID]*Run{})
	}
	return maps.All(t.runs)
}

// LongestDelay returns the most that any run is late at any stop.
func (t *Table) LongestDelay() rail.Seconds {
	if t == nil {
		return 0
	}
	return t.longest
}
