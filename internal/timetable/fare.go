package timetable

import (
	"math"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	moneyPlaces = 2
	ratePlaces  = 6
	ratePerCent = 10_000 // 10^(ratePlaces-moneyPlaces)
)

// amounts holds a number for each class, by its name in lower case.
type amounts map[string]int64

type fareRule struct {
	trainMatch
	perKm, base, minimum amounts
	roundTo              int64
	table                []tableFare
}

type tableFare struct {
	from, to word
	prices   amounts
}

// tariff is a fare rule whose places have been found in the feed.
type tariff struct {
	*fareRule
	prices map[[2]*Place]amounts
}

func (r *yamlReader) fareRule(n *yaml.Node, p *Plan) fareRule {
	f := r.fields(n, "match!", "per_km", "base", "minimum", "round_to", "table")
	rule := fareRule{
		trainMatch: r.trainMatch(f["match"]),
		perKm:      r.amounts(f["per_km"], ratePlaces, p),
		base:       r.amounts(f["base"], moneyPlaces, p),
		minimum:    r.amounts(f["minimum"], moneyPlaces, p),
		roundTo:    max(r.decimal(f["round_to"], moneyPlaces), 1),
	}
	for _, n := range r.list(f["table"]) {
		f := r.fields(n, "from!", "to!", "prices!")
		rule.table = append(rule.table, tableFare{r.word(f["from"]), r.word(f["to"]), r.amounts(f["prices"], moneyPlaces, p)})
	}
	if len(rule.perKm)+len(rule.base)+len(rule.table) == 0 {
		r.failAt(n.Line, "a fare rule needs `per_km`, `base` or a `table`")
	}
	return rule
}

func (r *yamlReader) amounts(n *yaml.Node, places int, p *Plan) amounts {
	byClass := amounts{}
	for _, pair := range r.pairs(n) {
		byClass[r.class(pair.key, p)] = r.decimal(pair.value, places)
	}
	return byClass
}

func (b *binder) tariff(rule *fareRule) *tariff {
	t := &tariff{rule, map[[2]*Place]amounts{}}
	for _, row := range rule.table {
		pair := [2]*Place{b.place(row.from), b.place(row.to)}
		if t.prices[pair] != nil {
			b.failAt(row.from.line, "the table already has a fare from %s to %s", row.from.text, row.to.text)
		}
		t.prices[pair] = row.prices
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
	rate, byDistance := trip.tariff.perKm[class]
	base, flat := trip.tariff.base[class]
	km, measured := t.Kilometres(trip, from, to)
	if byDistance && !measured || !byDistance && !flat {
		return 0, false
	}
	exact := float64(base) + float64(rate)*km/ratePerCent
	step := trip.tariff.roundTo
	return rail.Money(max(int64(math.Round(exact/float64(step)))*step, trip.tariff.minimum[class])), true
}

// listedFare looks in the plan's table, in both directions, stations before their cities.
func (t *Timetable) listedFare(trip *Trip, class string, from, to rail.Stop) (rail.Money, bool) {
	if len(trip.tariff.prices) == 0 {
		return 0, false
	}
	for _, a := range t.placesOf[trip.Calls[from-1].Station] {
		for _, b := range t.placesOf[trip.Calls[to-1].Station] {
			for _, pair := range [...][2]*Place{{a, b}, {b, a}} {
				if price, ok := trip.tariff.prices[pair][class]; ok {
					return rail.Money(price), true
				}
			}
		}
	}
	return 0, false
}

// Kilometres returns the length of a ride. It reports false when the feed gives no way to tell.
func (t *Timetable) Kilometres(trip *Trip, from, to rail.Stop) (float64, bool) {
	a, b, last := &trip.Calls[from-1], &trip.Calls[to-1], &trip.Calls[len(trip.Calls)-1]
	if t.plan.unitMetres > 0 && last.travelled > 0 {
		return float64(b.travelled-a.travelled) * t.plan.unitMetres / 1000, true
	}
	return float64(b.Metres-a.Metres) / 1000, last.Metres > 0
}
