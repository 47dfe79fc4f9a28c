package replica

import (
	"sync"
	"weak"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// expectedRuns finds the runs that the timetable has and a copy lacks. Looking each one up is too
// slow for every status, so a partition's result is kept until a run comes or goes.
type expectedRuns struct {
	// mu is held by the caller of every method.
	mu sync.Mutex
	// railway and first are the timetable and the first day for which partitions was filled.
	railway    *compute.Railway
	first      rail.Date
	partitions [grid.Partitions]expectedPartition
}

type expectedPartition struct {
	// runs is what the timetable places in this partition.
	runs []rail.RunID
	// missing was found in this table at this revision. The table is held weakly, as its copy may be dropped.
	table    weak.Pointer[compute.Runs]
	revision uint64
	missing  []rail.RunID
}

// prepare lists a source's runs from a day to the end of the sale window, unless it has done so already.
func (e *expectedRuns) prepare(railway *compute.Railway, source rail.Source, first rail.Date) {
	if e.railway == railway && e.first == first {
		return
	}
	e.railway = railway
	e.first = first
	e.partitions = [grid.Partitions]expectedPartition{}
	for run, trip := range railway.Runs(first, railway.Edition.LastDay) {
		if trip.Source == source {
			partition := &e.partitions[compute.Hash(run).Partition()]
			partition.runs = append(partition.runs, run)
		}
	}
}

// missing returns the prepared runs that a copy lacks, or has with other stops or seats.
func (e *expectedRuns) missing(p grid.Partition, c *grid.Copy) []rail.RunID {
	want := e.railway.Edition
	if c.Edition.Version != want.Version || c.Edition.LastDay < want.LastDay {
		return nil // an import or a new day has reached only one of the two
	}
	partition := &e.partitions[p]
	runs := Runs(c)
	if partition.table.Value() == runs && partition.revision == runs.Revision() {
		return partition.missing
	}
	partition.table = weak.Make(runs)
	partition.revision = runs.Revision()
	partition.missing = nil
	for _, run := range partition.runs {
		if trip, _ := e.railway.Run(run); !runs.Has(run, trip) {
			partition.missing = append(partition.missing, run)
		}
	}
	return partition.missing
}
