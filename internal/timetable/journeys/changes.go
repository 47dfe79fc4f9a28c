package journeys

import (
	"cmp"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// Changes indexes by trip the runs that do not go as timetabled, so that a search need not look each run up.
// Make one for a timetable and a table, and use it for every search until either is replaced. It never
// changes, and is safe for concurrent use. The nil Changes is empty.
type Changes struct {
	timetable *timetable.Timetable
	table     *running.Table
	trips     []tripChanges // by TripIndex
	runs      []changedRun  // in order of trip
}

// tripChanges says that runs[start:end] are the changed runs of one trip.
type tripChanges struct {
	start, end int32
	// recovery is the most time that any of them makes up between two stops.
	recovery moment
}

type changedRun struct {
	*running.Run
	trip timetable.TripIndex
	day  rail.Date
	// start is that of its service day.
	start rail.Instant
	// leastLate is its smallest delay on arrival at any stop, and mostLate its largest on departure. They rule
	// out most rides without a look at the run's own delays, which lie elsewhere in memory.
	leastLate, mostLate moment
}

// NewChanges indexes a table for searches in a timetable.
func NewChanges(t *timetable.Timetable, table *running.Table) *Changes {
	c := &Changes{timetable: t, table: table, trips: make([]tripChanges, len(t.Trips))}
	for id, run := range table.All() {
		if trip, known := t.TripOf(id); known {
			c.runs = append(c.runs, changedRun{Run: run, trip: trip, day: id.Date(), start: t.Trips[trip].Zone().DayStart(id.Date())})
		}
	}
	slices.SortFunc(c.runs, func(a, b changedRun) int { return cmp.Or(cmp.Compare(a.trip, b.trip), cmp.Compare(a.day, b.day)) })
	for i := range c.runs {
		run := &c.runs[i]
		trip := &c.trips[run.trip]
		if trip.start == trip.end {
			trip.start = int32(i)
		}
		trip.end = int32(i + 1)
		run.leastLate, run.mostLate = never, -never
		for stop := rail.Stop(len(t.Trips[run.trip].Calls)); stop > 1; stop-- {
			run.leastLate = min(run.leastLate, moment(run.ArrivalDelay(stop)))
			run.mostLate = max(run.mostLate, moment(run.DepartureDelay(stop-1)))
			trip.recovery = max(trip.recovery, moment(run.DepartureDelay(stop-1))-run.leastLate)
		}
	}
	return c
}

// Indexes reports whether c was made from this timetable and table.
func (c *Changes) Indexes(t *timetable.Timetable, table *running.Table) bool {
	return c != nil && c.timetable == t && c.table == table
}

// of returns the changed runs of a trip.
func (c *Changes) of(trip timetable.TripIndex) []changedRun {
	if c == nil || c.runs == nil {
		return nil
	}
	return c.runs[c.trips[trip].start:c.trips[trip].end]
}

// recovery returns how much quicker than the timetable a ride on any run of a trip can be.
func (c *Changes) recovery(trip timetable.TripIndex) moment {
	if c == nil {
		return 0
	}
	return c.trips[trip].recovery
}

func hasDay(runs []changedRun, day rail.Date) bool {
	for i := range runs {
		if runs[i].day == day {
			return true
		}
	}
	return false
}
