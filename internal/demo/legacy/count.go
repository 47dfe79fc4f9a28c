package legacy

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// claim is a live ticket, as read from the tables.
type claim struct {
	Ride
	class string
	seat  string // the coach and the seat, as the row spells them
}

// Remaining counts, for each ride and by class, the places that are free on all its legs. It reads
// the application's tables, and uses neither the mapping nor the sellers' memory. The databases are
// read one after another, so the count is of one moment only while nothing is being sold.
func (a *App) Remaining(ctx context.Context, rides ...Ride) ([]map[string]int, error) {
	runs := map[rail.RunID]*timetable.Trip{}
	for _, r := range rides {
		trip, found := a.Timetable.Run(r.Run)
		if !found {
			return nil, fmt.Errorf("the timetable has no run %d", r.Run)
		}
		runs[r.Run] = trip
	}
	claimsOn := map[rail.RunID][]claim{}
	for _, db := range a.Databases {
		claims, err := a.tables.claims(ctx, db.Pool, runs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", db.Name, err)
		}
		for _, c := range claims {
			claimsOn[c.Run] = append(claimsOn[c.Run], c)
		}
	}
	counts := make([]map[string]int, len(rides))
	for i, r := range rides {
		counts[i] = remaining(runs[r.Run].Consist, claimsOn[r.Run], r)
	}
	return counts, nil
}

func remaining(consist *timetable.Consist, claims []claim, r Ride) map[string]int {
	counts := map[string]int{}
	for number, class := range consist.Classes {
		seats := map[string]bool{}
		onLeg := map[rail.Stop]int{}
		fullestLeg := 0
		for _, c := range claims {
			if c.class != class.Name {
				continue
			}
			for leg := max(c.From, r.From); leg < min(c.To, r.To); leg++ {
				seats[c.seat] = true
				onLeg[leg]++
				fullestLeg = max(fullestLeg, onLeg[leg])
			}
		}
		taken := len(seats)
		if isUnnumbered(consist, rail.Class(number)) {
			taken = fullestLeg
		}
		counts[class.Name] = max(class.Seats-taken, 0)
	}
	return counts
}
