package plan

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/input/yamlfile"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// planFile sets the size limit of a plan, and the words of its errors.
var planFile = yamlfile.Kind{Name: "plan", MaxBytes: 16 << 20, IfEmpty: "give it `consists` and `trains`, or leave it out"}

const builtInPlan = `consists:
  built-in:
    - {coaches: [1], class: first, seats: 48, row: "AC DF"}
    - {coaches: [2-8], class: second, seats: 80, row: "ABC DF"}
trains:
  - {match: "*", consist: built-in}
`

// Plan is a sales plan as its file gives it. It never changes once it is parsed. The places and trains
// that it names are unchecked until timetable.Build puts it over a feed.
type Plan struct {
	Text     []byte // the file, which is stored with the timetable
	BuiltIn  bool   // the user gave no consists, so every train has the built-in one
	Currency string // in upper case; may be empty
	// UnitMetres is the unit of the feed's shape_dist_traveled. At 0, fares use straight lines.
	UnitMetres float64
	Cities     []places.City

	// In each list, the first rule that matches a train and its service day applies to it.
	Trains []TrainRule
	Fares  []FareRule
	Quotas []QuotaRule
	// NamedDays are all the dates that the rules name, in order.
	NamedDays []rail.Date

	name     string
	consists map[string]*Consist // by folded name
}

// TrainRule gives some trains their consist and their ticket database.
type TrainRule struct {
	Scope
	Consist *Consist
	Source  int // from 1, as users count; 0 leaves the choice to a hash of the trip's id
	// LeaveOut keeps the trips off sale. Such a rule has no Consist.
	LeaveOut bool
}

// Read reads a plan file.
func Read(path string) (*Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, int64(planFile.MaxBytes)+1))
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	return Parse(path, text)
}

// Default gives every train the built-in consist.
func Default() *Plan {
	p, err := Parse("the built-in plan", []byte(builtInPlan))
	if err != nil {
		panic(err)
	}
	p.BuiltIn = true
	return p
}

// Name returns the file that the plan was read from, or "the built-in plan".
func (p *Plan) Name() string { return p.name }

// Consist finds a consist by its name, in any letter case.
func (p *Plan) Consist(name string) (*Consist, bool) {
	consist, found := p.consists[input.Fold(name)]
	return consist, found
}

// ConsistNames lists the names of the consists, in order.
func (p *Plan) ConsistNames() (names []string) {
	for _, consist := range p.consists {
		names = append(names, consist.Name)
	}
	slices.Sort(names)
	return names
}

// Parse reads a plan's text. Errors call it by the given name.
func Parse(name string, text []byte) (*Plan, error) {
	reader, root, err := yamlfile.Open(name, text, planFile)
	if err != nil {
		return nil, err
	}
	r := &parser{Reader: reader, consists: map[string]*Consist{}, namedDays: map[rail.Date]bool{}}
	p := &Plan{name: name, consists: r.consists, Text: bytes.Clone(text)}
	top := r.Fields(root, "consists", "trains", "cities", "labels", "currency", "distance_unit", "fares", "quotas")
	labels := r.labels(top["labels"])
	for _, pair := range r.Pairs(top["consists"]) {
		r.consists[input.Fold(pair.Key.Text)] = r.consist(pair, labels)
	}
	for _, n := range r.List(top["trains"]) {
		p.Trains = append(p.Trains, r.trainRule(n))
	}
	if top["consists"] == nil && top["trains"] == nil {
		p.BuiltIn = true
		p.Trains = Default().Trains
		r.consists["built-in"] = p.Trains[0].Consist
	}
	for _, pair := range r.Pairs(top["cities"]) {
		p.Cities = append(p.Cities, r.city(pair))
	}
	p.Currency = strings.ToUpper(r.Word(top["currency"]).Text)
	p.UnitMetres = r.distanceUnit(top["distance_unit"])
	for _, n := range r.List(top["fares"]) {
		p.Fares = append(p.Fares, r.fareRule(n))
	}
	for _, n := range r.List(top["quotas"]) {
		p.Quotas = append(p.Quotas, r.quotaRule(n))
	}
	p.NamedDays = slices.Sorted(maps.Keys(r.namedDays))
	if r.Err != nil {
		return nil, r.Err
	}
	return p, nil
}

// parser reads the parts of a plan.
type parser struct {
	*yamlfile.Reader
	consists  map[string]*Consist // by folded name; read first, because the rules refer to them
	namedDays map[rail.Date]bool
}

func (r *parser) city(pair yamlfile.Pair) places.City {
	city := places.City{Name: pair.Key.Text, Stations: r.Words(pair.Value)}
	if len(city.Stations) == 0 {
		r.FailAt(pair.Key.Line, "the city %s has no stations", city.Name)
	}
	return city
}

var metresPerUnit = map[string]float64{"m": 1, "km": 1000, "mi": 1609.344}

// distanceUnit returns a unit's length in metres, or 0 if the plan gives none.
func (r *parser) distanceUnit(n *yaml.Node) float64 {
	unit := r.Word(n)
	metres, known := metresPerUnit[input.Fold(unit.Text)]
	if !known && unit.Text != "" {
		r.FailAt(unit.Line, "distance_unit should be m, km or mi")
	}
	return metres
}

func (r *parser) trainRule(n *yaml.Node) TrainRule {
	f := r.Fields(n, "match", "mode", "route", "dates", "consist", "source", "sell")
	name := r.Word(f["consist"])
	rule := TrainRule{
		Scope: r.scope(n, f), Consist: r.consists[input.Fold(name.Text)], Source: r.Number(f["source"], 1, rail.MaxSources),
		LeaveOut: f["sell"] != nil && !r.Flag(f["sell"]),
	}
	if rule.Source > 0 && rule.Dates != nil {
		r.FailAt(n.Line, "a train's source is the same on every day; give `source` in its rule without `dates`")
	}
	switch {
	case rule.LeaveOut && (rule.Dates != nil || f["consist"] != nil):
		r.FailAt(n.Line, "a rule with `sell: false` leaves its trips out on every day, so it takes no `dates` or `consist`")
	case rule.LeaveOut:
	case f["consist"] == nil:
		r.FailAt(n.Line, "`consist` is missing")
	case rule.Consist == nil:
		r.FailAt(name.Line, "there is no consist %q under `consists`", name.Text)
	}
	return rule
}

// class checks that some consist has the class, and returns its name in lower case.
func (r *parser) class(name input.Word) string {
	for _, consist := range r.consists {
		if consist == nil {
			continue
		}
		if _, ok := consist.Class(name.Text); ok {
			return strings.ToLower(name.Text)
		}
	}
	r.FailAt(name.Line, "no consist has the class %q", name.Text)
	return ""
}
