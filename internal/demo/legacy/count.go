package legacy

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Claim is a live ticket, as read from the tables.
type Claim struct {
	Ride
	class string
	seat  string // the coach and the seat, as the row spells them
}

// Remaining counts, for each ride and by class, the places that are free on all its legs. It reads
// the application's tables, and uses neither the mapping nor the sellers' memory. The databases are
// read one after another, so the count is of one moment only while nothing is being sold.
func (a *App) Remaining(ctx context.Context, rides ...Ride) ([]map[string]int, error) {
	runs := make([]rail.RunID, len(rides))
	for i, r := range rides {
		runs[i] = r.Run
	}
	claimsOn := map[rail.RunID][]Claim{}
	for _, db := range a.Databases {
		claims, err := a.Claims(ctx, db, runs)
		if err != nil {
			return nil, err
		}
		for _, c := range claims {
			claimsOn[c.Run] = append(claimsOn[c.Run], c)
		}
	}
	counts := make([]map[string]int, len(rides))
	for i, r := range rides {
		counts[i] = a.RemainingAfter(claimsOn[r.Run], r)
	}
	return counts, nil
}

// Claims reads the live tickets that one database has for some runs, as of one moment.
func (a *App) Claims(ctx context.Context, db *Database, runs []rail.RunID) ([]Claim, error) {
	trips := map[rail.RunID]*timetable.Trip{}
	for _, run := range runs {
		trip, found := a.Timetable.Run(run)
		if !found {
			return nil, fmt.Errorf("the timetable has no run %d", run)
		}
		trips[run] = trip
	}
	claims, err := a.tables.claims(ctx, db.Pool, trips)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", db.Name, err)
	}
	return claims, nil
}

// RemainingAfter counts, by class, the places that some claims leave free on a ride of the timetable.
func (a *App) RemainingAfter(claims []Claim, r Ride) map[string]int {
	trip, _ := a.Timetable.Run(r.Run)
	counts := map[string]int{}
	for _, class := range trip.Consist.Classes {
		seats := map[string]bool{}
		onLeg := map[rail.Stop]int{}
		fullestLeg := 0
		for _, c := range claims {
			if c.Run != r.Run || c.class != class.Name {
				continue
			}
			for leg := max(c.From, r.From); leg < min(c.To, r.To); leg++ {
				seats[c.seat] = true
				onLeg[leg]++
				fullestLeg = max(fullestLeg, onLeg[leg])
			}
		}
		taken := len(seats)
		if class.Unnumbered {
			taken = fullestLeg
		}
		counts[class.Name] = max(class.Seats-taken, 0)
	}
	return counts
}
