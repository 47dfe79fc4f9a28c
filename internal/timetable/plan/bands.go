package plan

import (
	"maps"

	"go.yaml.in/yaml/v3"
)

// Band gives the rates for the part of a ride that lies beyond a distance.
type Band struct {
	FromKm float64
	PerKm  Amounts // has every key of the rule's own PerKm
}

// bands reads a rule's distance bands. rates are those that hold before the first band.
func (r *parser) bands(list *yaml.Node, rates Amounts) (bands []Band) {
	const (
		longestKm  = 100_000
		wholeShare = 100_00 // 100 percent, with two decimals
	)
	previous := Band{PerKm: rates}
	for _, n := range r.List(list) {
		f := r.Fields(n, "from_km!", "per_km", "percent")
		band := Band{FromKm: float64(r.Number(f["from_km"], 1, longestKm)), PerKm: maps.Clone(previous.PerKm)}
		share := r.Decimal(f["percent"], 2)
		switch {
		case len(rates) == 0:
			r.FailAt(n.Line, "a rule with `bands` needs `per_km`, for the distance before the first band")
		case band.FromKm <= previous.FromKm:
			r.FailAt(n.Line, "`from_km` should rise from each band to the next")
		case (f["per_km"] == nil) == (f["percent"] == nil):
			r.FailAt(n.Line, "a band needs either `per_km` or `percent`")
		case f["percent"] != nil:
			for class, rate := range rates {
				band.PerKm[class] = int64(float64(rate)*float64(share)/wholeShare + 0.5)
			}
		}
		for class, rate := range r.amounts(f["per_km"], ratePlaces) {
			if _, rated := rates[class]; !rated {
				r.FailAt(n.Line, "the rule's own `per_km` has no rate for %s, so a band cannot change it", class)
			}
			band.PerKm[class] = rate
		}
		bands = append(bands, band)
		previous = band
	}
	return bands
}

// DistanceCharge returns what a distance costs in a class, in the units of PerKm. Each kilometre has the rate of
// its own band, so a longer ride never costs less.
func (rule *FareRule) DistanceCharge(class string, km float64) float64 {
	charge := 0.0
	current := Band{PerKm: rule.PerKm}
	for _, next := range rule.Bands {
		if km <= next.FromKm {
			break
		}
		charge += float64(current.PerKm[class]) * (next.FromKm - current.FromKm)
		current = next
	}
	return charge + float64(current.PerKm[class])*(km-current.FromKm)
}
