package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/internal/timetable"
)

// refuseSkippedSales fails if a run with tickets is missing from the new timetable because its trip has a fault.
// The train still runs, so it must not be withdrawn. It must follow lockChangingRuns. current may be nil.
func (a *attempt) refuseSkippedSales(current *Catalog) error {
	if current == nil {
		return nil
	}
	var needed []timetable.Skip
	for _, c := range a.sources {
		for _, id := range slices.Sorted(maps.Keys(c.sold)) {
			before, known := current.Timetable.Run(id)
			if !known || before.Withdrawn || !c.sold[id] || c.cancelled[id] {
				continue
			}
			skip, skipped := a.tt.SkipOf(before)
			_, stillRuns := a.tt.Run(id)
			// If the trip with its very id is skipped, a run that seems to go on was matched to another train.
			if skipped && (!stillRuns || skip.TripID == before.ID) {
				needed = append(needed, skip)
			}
		}
	}
	if needed == nil {
		return nil
	}
	return timetable.JoinFaults(needed, errors.New("a trip that has tickets cannot be skipped, so nothing was changed; correct the feed"))
}

// noRunsError explains why a timetable has no run in a window.
func noRunsError(tt *timetable.Timetable, window Window) error {
	first, last, runs := tt.ServiceDates()
	if !runs {
		return errors.New("no train of this feed runs on any day; check its calendar, and the trips that the plan leaves out")
	}
	return fmt.Errorf("no train of this feed runs in the %d days from %s; its trains run from %s to %s, so give a feed for those days, or another --from",
		window.Days, window.First, first, last)
}
