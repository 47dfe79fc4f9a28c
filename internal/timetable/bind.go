package timetable

import (
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// binder checks a plan against a feed, and ties its rules to trips.
type binder struct {
	input.Faults
	t       *Timetable
	fitted  map[*plan.BlockRule]bool     // the blocks that fit at least one train
	misfits map[*plan.BlockRule][]string // for each block, the trains that lack its stops or seats
}

// bindPlan gives each trip its fares and its quota, and notes what in the plan has no effect.
func (t *Timetable) bindPlan() error {
	b := &binder{
		Faults: input.Faults{File: t.plan.Name()}, t: t,
		fitted: map[*plan.BlockRule]bool{}, misfits: map[*plan.BlockRule][]string{},
	}
	b.bindRules()
	return b.Err
}

func (b *binder) bindRules() {
	t, salesPlan := b.t, b.t.plan
	tariffs := make([]*tariff, len(salesPlan.Fares))
	for i := range tariffs {
		tariffs[i] = b.tariff(&salesPlan.Fares[i])
	}
	finder := newRuleFinder(salesPlan)
	var unpriced, unmeasured []string
	var services serviceNotes
	for i := range t.Trips {
		trip := &t.Trips[i]
		trip.tariff, trip.quota = nil, nil
		rules := finder.find(trip.Train, trip.Service, t.ruleDay(trip))
		if rules.train != noRule && !trip.Kept && !services.add(&salesPlan.Trains[rules.train], trip) {
			continue
		}
		if rules.fare != noRule {
			trip.tariff = tariffs[rules.fare]
		}
		if rules.quota != noRule {
			trip.quota = b.quota(&salesPlan.Quotas[rules.quota], trip)
		}
		if len(tariffs) > 0 && !t.priced(trip) {
			unpriced = append(unpriced, trip.Train)
		}
		if salesPlan.UnitMetres > 0 && trip.Calls[len(trip.Calls)-1].Travelled == 0 {
			unmeasured = append(unmeasured, trip.Train)
		}
	}
	if salesPlan.BuiltIn {
		t.notes = append(t.notes, "no plan gives consists, so the built-in consist serves every train: 48 first and 560 second class seats")
	}
	t.notes = input.AppendNote(t.notes, "rules of the plan that no train reaches", slices.Concat(finder.trains.Unused(), finder.fares.Unused(), finder.quotas.Unused()))
	t.notes = input.AppendNote(t.notes, "trains that lack a fare from end to end in some class", unpriced)
	t.notes = input.AppendNote(t.notes, "trains whose distances are straight lines, because shape_dist_traveled is missing or falls", unmeasured)
	t.notes = input.AppendNote(t.notes, "stations without a position, whose rides have no fare by distance", t.unpricedStations())
	t.notes = services.appendTo(t.notes)
	b.reportMisfits()
}

// priced reports whether a trip has a fare from end to end in every class.
func (t *Timetable) priced(trip *Trip) bool {
	for class := range trip.Consist.Classes {
		if _, ok := t.Fare(trip, rail.Class(class), 1, rail.Stop(len(trip.Calls))); !ok {
			return false
		}
	}
	return true
}

// reportMisfits refuses a block that fits none of its trains, and notes one that fits only some.
func (b *binder) reportMisfits() {
	// Keep and SwapConsists run after the plan was accepted, and the trips that they add must not make that plan an error.
	last := &b.t.Trips[len(b.t.Trips)-1]
	isAccepted := last.Kept || last.swapped
	for _, rule := range b.t.plan.Quotas {
		for i := range rule.Blocks {
			block := &rule.Blocks[i]
			trains := b.misfits[block]
			if trains != nil && !b.fitted[block] && !isAccepted {
				b.FailAt(block.Line, "none of the rule's trains (%s) has this block's stops, class and seats", input.Examples(trains))
			}
			b.t.notes = input.AppendNote(b.t.notes, fmt.Sprintf("trains that lack the stops or seats of the block on line %d, and go without it", block.Line), trains)
		}
	}
}
