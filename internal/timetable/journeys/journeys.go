package journeys

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// MaxChanges is the most changes of train that Find can plan.
const MaxChanges = 2

const (
	defaultStationChange = 20 * time.Minute
	defaultCityChange    = 120 * time.Minute
	longestChange        = 24 * time.Hour
)

// Query asks for the journeys that start on a date.
type Query struct {
	From, To   *timetable.Place
	Date       rail.Date    // of the first departure, at its station
	Earliest   rail.Instant // no journey starts before it
	LastDay    rail.Date    // no leg leaves after this date, at its station; 0 for no limit
	MaxChanges int          // from 0 to MaxChanges
	// The least times to change within a station and across a city; 0 for the default.
	// A row of transfers.txt overrides them.
	StationChange, CityChange time.Duration
	// Changes has the runs that do not go as timetabled, and may be nil. Date and Earliest speak of expected times.
	Changes *Changes
}

// Journey is one to three rides, each of which leaves in time for the change from the one before.
type Journey struct {
	Legs []timetable.Ride
}

// Departs returns when the first leg is expected to leave.
func (j Journey) Departs() rail.Instant { return j.Legs[0].ExpectedDeparts() }

// Arrives returns when the last leg is expected to end.
func (j Journey) Arrives() rail.Instant { return j.Legs[len(j.Legs)-1].ExpectedArrives() }

// SeatCheck says of each ride whether it can be bought. It must not change the rides, or keep
// them after it returns. A nil SeatCheck says yes to all.
type SeatCheck func(ctx context.Context, rides []timetable.Ride) ([]bool, error)

func (check SeatCheck) ask(ctx context.Context, rides []timetable.Ride) ([]bool, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if check == nil || len(rides) == 0 {
		return slices.Repeat([]bool{true}, len(rides)), nil
	}
	buyable, err := check(ctx, rides)
	if err == nil && len(buyable) != len(rides) {
		err = fmt.Errorf("the seat check gave %d answers for %d rides", len(buyable), len(rides))
	}
	return buyable, err
}

var searches = sync.Pool{New: func() any { return new(search) }}

// Find returns the best journeys that can be bought: those for which no other leaves as late,
// arrives as early and changes as seldom. They are in order of departure, then arrival. No journey
// changes at a station of q.From or q.To. The search calls seats at most four times.
func Find(ctx context.Context, t *timetable.Timetable, q Query, seats SeatCheck) ([]Journey, error) {
	if q.MaxChanges < 0 || q.MaxChanges > MaxChanges {
		return nil, fmt.Errorf("a journey may have from 0 to %d changes, not %d", MaxChanges, q.MaxChanges)
	}
	if min(q.StationChange, q.CityChange) < 0 || max(q.StationChange, q.CityChange) > longestChange {
		return nil, fmt.Errorf("a change time should be from 0 to %v", longestChange)
	}
	s := searches.Get().(*search)
	defer s.release()
	s.reset(t, q)
	if err := s.findEnds(ctx, seats); err != nil {
		return nil, err
	}
	found := s.direct()
	if q.MaxChanges >= 1 {
		found = append(found, s.oneChange()...)
	}
	if q.MaxChanges >= 2 {
		withTwo, err := s.twoChanges(ctx, seats)
		if err != nil {
			return nil, err
		}
		found = append(found, withTwo...)
	}
	slices.SortFunc(found, func(a, b Journey) int {
		return cmp.Or(cmp.Compare(a.Departs(), b.Departs()), cmp.Compare(a.Arrives(), b.Arrives()))
	})
	return found, nil
}
