package timetable

import (
	"github.com/seatgrid/seatgrid/internal/timetable/places"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Types that some callers still name by this package.
type (
	PlaceError = places.Error
	Match      = places.Match
	Coach      = plan.Coach
	Berth      = plan.Berth
	ClassSeats = plan.ClassSeats
)

// Plan is plan.Plan.
type Plan = plan.Plan

// DefaultPlan is plan.Default.
func DefaultPlan() *Plan { return plan.Default() }
