package timetable

import (
	"math"
	"strings"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// tariff is a fare rule whose places have been found in the feed.
type tariff struct {
	*plan.FareRule
	prices map[[2]*Place]plan.Amounts
}

func (b *binder) tariff(rule *plan.FareRule) *tariff {
	t := &tariff{rule, map[[2]*Place]plan.Amounts{}}
	for _, row := range rule.Table {
		pair := [2]*Place{b.t.Places.Resolve(row.From, &b.Faults), b.t.Places.Resolve(row.To, &b.Faults)}
		if t.prices[pair] != nil {
			b.FailAt(row.From.Line, "the table already has a fare from %s to %s", row.From.Text, row.To.Text)
		}
		t.prices[pair] = row.Prices
	}
	return t
}

// Fare returns the price of a ride in a class: from the plan's table if it has one, else by
// distance. It reports false when the plan gives none.
func (t *Timetable) Fare(trip *Trip, c rail.Class, from, to rail.Stop) (rail.Money, bool) {
	if trip.tariff == nil || !trip.hasStops(from, to) || int(c) >= len(trip.Consist.Classes) {
		return 0, false
	}
	class := strings.ToLower(trip.Consist.Classes[c].Name)
	if price, ok := t.listedFare(trip, class, from, to); ok {
		return price, true
	}
	_, byDistance := trip.tariff.PerKm[class]
	base, flat := trip.tariff.Base[class]
	km, measured := t.kilometres(trip, from, to)
	if byDistance && !measured || !byDistance && !flat {
		return 0, false
	}
	exact := float64(base) + trip.tariff.DistanceCharge(class, km)/plan.RatePerCent
	step := trip.tariff.RoundTo
	return rail.Money(max(int64(math.Round(exact/float64(step)))*step, trip.tariff.Minimum[class])), true
}

// listedFare looks in the plan's table, in both directions, stations before their cities.
func (t *Timetable) listedFare(trip *Trip, class string, from, to rail.Stop) (rail.Money, bool) {
	if len(trip.tariff.prices) == 0 {
		return 0, false
	}
	for _, a := range t.Places.Containing(trip.Calls[from-1].Station) {
		for _, b := range t.Places.Containing(trip.Calls[to-1].Station) {
			for _, pair := range [...][2]*Place{{a, b}, {b, a}} {
				if price, ok := trip.tariff.prices[pair][class]; ok {
					return rail.Money(price), true
				}
			}
		}
	}
	return 0, false
}

// kilometres returns the length of a ride. It reports false when the feed gives no way to tell.
func (t *Timetable) kilometres(trip *Trip, from, to rail.Stop) (float64, bool) {
	a, b, last := &trip.Calls[from-1], &trip.Calls[to-1], &trip.Calls[len(trip.Calls)-1]
	if t.hasTariffDistances(trip) {
		return float64(b.Travelled-a.Travelled) * t.plan.UnitMetres / 1000, true
	}
	if t.lacksPosition(a.Station) || t.lacksPosition(b.Station) {
		return 0, false
	}
	return float64(b.Metres-a.Metres) / 1000, last.Metres > 0
}
