package plan

import (
	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
)

const (
	moneyPlaces = 2
	ratePlaces  = 6

	// RatePerCent is how many units of FareRule.PerKm make a hundredth of the currency.
	RatePerCent = 10_000
)

// Amounts holds a number for each class, by the class's name in lower case.
type Amounts map[string]int64

// FareRule prices the rides of some trains. A price in Table wins. Otherwise the fare is Base plus PerKm
// for the distance, rounded to a multiple of RoundTo, and at least Minimum.
type FareRule struct {
	Scope
	PerKm         Amounts // in millionths of the currency
	Bands         []Band  // in order of distance
	Base, Minimum Amounts // in hundredths
	RoundTo       int64   // in hundredths; at least 1
	Table         []TableFare
}

// TableFare is the listed price between two places, in either direction.
type TableFare struct {
	From, To input.Word
	Prices   Amounts // in hundredths
}

func (r *parser) fareRule(n *yaml.Node) FareRule {
	f := r.Fields(n, "match", "mode", "route", "dates", "bands", "per_km", "base", "minimum", "round_to", "table")
	rule := FareRule{
		Scope:   r.scope(n, f),
		PerKm:   r.amounts(f["per_km"], ratePlaces),
		Base:    r.amounts(f["base"], moneyPlaces),
		Minimum: r.amounts(f["minimum"], moneyPlaces),
		RoundTo: max(r.Decimal(f["round_to"], moneyPlaces), 1),
	}
	rule.Bands = r.bands(f["bands"], rule.PerKm)
	for _, n := range r.List(f["table"]) {
		f := r.Fields(n, "from!", "to!", "prices!")
		rule.Table = append(rule.Table, TableFare{r.Word(f["from"]), r.Word(f["to"]), r.amounts(f["prices"], moneyPlaces)})
	}
	if len(rule.PerKm)+len(rule.Base)+len(rule.Table) == 0 {
		r.FailAt(n.Line, "a fare rule needs `per_km`, `base` or a `table`")
	}
	return rule
}

func (r *parser) amounts(n *yaml.Node, places int) Amounts {
	byClass := Amounts{}
	for _, pair := range r.Pairs(n) {
		byClass[r.class(pair.Key)] = r.Decimal(pair.Value, places)
	}
	return byClass
}
