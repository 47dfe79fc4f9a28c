package timetable

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// MaxPlanBytes is the size limit of a plan file.
const MaxPlanBytes = 16 << 20

const builtInPlan = `consists:
  built-in:
    - {coaches: [1], class: first, seats: 48, row: "AC DF"}
    - {coaches: [2-8], class: second, seats: 80, row: "ABC DF"}
trains:
  - {match: "*", consist: built-in}
`

// Plan is a sales plan: consists, cities, fares and quotas. Build checks it against a feed.
type Plan struct {
	name     string
	text     []byte
	builtIn  bool // the plan gives no consists
	currency string
	consists map[string]*Consist // by folded name
	trains   []trainRule
	cities   []cityRule
	fares    []fareRule
	quotas   []quotaRule
	// unitMetres is the unit of the feed's shape_dist_traveled. At 0, fares use straight lines.
	unitMetres float64
}

// trainMatch holds the globs on the public number that a rule applies to.
type trainMatch struct {
	globs []string
	line  int
}

func (m trainMatch) match() trainMatch { return m }

type trainRule struct {
	trainMatch
	consist *Consist
	source  int // from 1; 0 leaves it to a hash
}

type cityRule struct {
	name     word
	stations []word
}

// ReadPlan reads a plan file.
func ReadPlan(path string) (*Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxPlanBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	return ParsePlan(path, text)
}

// DefaultPlan gives every train the built-in consist.
func DefaultPlan() *Plan {
	plan, err := ParsePlan("the built-in plan", []byte(builtInPlan))
	if err != nil {
		panic(err)
	}
	plan.builtIn = true
	return plan
}

// Name returns the file that the plan was read from, or "the built-in plan".
func (p *Plan) Name() string { return p.name }

// ParsePlan reads a plan's text. Errors call it by the given name.
func ParsePlan(name string, text []byte) (*Plan, error) {
	root, err := planRoot(text)
	if err != nil {
		return nil, &FileError{File: name, Cause: err.Error()}
	}
	p := &Plan{name: name, text: bytes.Clone(text), consists: map[string]*Consist{}}
	r := &yamlReader{firstFault: firstFault{file: name}}
	top := r.fields(root, "consists", "trains", "cities", "labels", "currency", "distance_unit", "fares", "quotas")
	labels := r.labels(top["labels"])
	for _, pair := range r.pairs(top["consists"]) {
		p.consists[fold(pair.key.text)] = r.consist(pair, labels)
	}
	for _, n := range r.list(top["trains"]) {
		p.trains = append(p.trains, r.trainRule(n, p))
	}
	if top["consists"] == nil && top["trains"] == nil {
		builtIn := DefaultPlan()
		p.consists, p.trains, p.builtIn = builtIn.consists, builtIn.trains, true
	}
	for _, pair := range r.pairs(top["cities"]) {
		city := cityRule{pair.key, r.words(pair.value)}
		if len(city.stations) == 0 {
			r.failAt(pair.key.line, "the city %s has no stations", pair.key.text)
		}
		p.cities = append(p.cities, city)
	}
	p.currency = strings.ToUpper(r.word(top["currency"]).text)
	if unit := r.word(top["distance_unit"]); unit.text != "" {
		if p.unitMetres = map[string]float64{"m": 1, "km": 1000, "mi": 1609.344}[fold(unit.text)]; p.unitMetres == 0 {
			r.failAt(unit.line, "distance_unit should be m, km or mi")
		}
	}
	for _, n := range r.list(top["fares"]) {
		p.fares = append(p.fares, r.fareRule(n, p))
	}
	for _, n := range r.list(top["quotas"]) {
		p.quotas = append(p.quotas, r.quotaRule(n, p))
	}
	if r.err != nil {
		return nil, r.err
	}
	return p, nil
}

// asText drops a byte order mark, and decodes UTF-16 when the mark says so.
func asText(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func planRoot(text []byte) (*yaml.Node, error) {
	if len(text) > MaxPlanBytes {
		return nil, fmt.Errorf("a plan may be at most %d MiB", MaxPlanBytes>>20)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(asText(bytes.NewReader(text))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the plan is empty; give it `consists` and `trains`, or leave it out")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf(`%s (a plan is YAML in UTF-8, indented with spaces, with globs in quotes: "G*")`,
				strings.TrimPrefix(err.Error(), "yaml: "))
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("a second document starts on line %d; remove the ---", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func (r *yamlReader) trainRule(n *yaml.Node, p *Plan) trainRule {
	f := r.fields(n, "match!", "consist!", "source")
	name := r.word(f["consist"])
	rule := trainRule{r.trainMatch(f["match"]), p.consists[fold(name.text)], r.number(f["source"], 1, rail.MaxSources)}
	if rule.consist == nil {
		r.failAt(name.line, "there is no consist %q under `consists`", name.text)
	}
	return rule
}

func (r *yamlReader) trainMatch(n *yaml.Node) trainMatch {
	var m trainMatch
	for _, w := range r.words(n) {
		glob := strings.ReplaceAll(globText(w.text), "[!", "[^")
		if _, err := path.Match(glob, ""); err != nil {
			r.failAt(w.line, "%q is not a glob; use *, ? and [ABC]", w.text)
		}
		m.globs, m.line = append(m.globs, glob), w.line
	}
	return m
}

// globText hides slashes from path.Match, so that * matches K551/K554.
func globText(text string) string { return strings.ReplaceAll(fold(text), "/", "\x00") }

// class checks that some consist has the class, and returns its name in lower case.
func (r *yamlReader) class(name word, p *Plan) string {
	for _, consist := range p.consists {
		if consist == nil {
			continue
		}
		if _, ok := consist.Class(name.text); ok {
			return strings.ToLower(name.text)
		}
	}
	r.failAt(name.line, "no consist has the class %q", name.text)
	return ""
}

// matcher finds the first rule that matches a train. Plain numbers are looked up, not tried in
// turn, because a plan may well have a rule for each train.
type matcher struct {
	numbers map[string]int
	globs   []ruleGlob
	rules   []trainMatch
	used    []bool
}

type ruleGlob struct {
	glob string
	rule int
}

func newMatcher[R interface{ match() trainMatch }](rules []R) *matcher {
	m := &matcher{numbers: map[string]int{}, used: make([]bool, len(rules))}
	for i, rule := range rules {
		m.rules = append(m.rules, rule.match())
		for _, glob := range rule.match().globs {
			if strings.ContainsAny(glob, `*?[\`) {
				m.globs = append(m.globs, ruleGlob{glob, i})
			} else if _, seen := m.numbers[glob]; !seen {
				m.numbers[glob] = i
			}
		}
	}
	return m
}

func (m *matcher) find(train string) (rule int, found bool) {
	train = globText(train)
	rule, found = m.numbers[train]
	for _, g := range m.globs {
		if found && g.rule >= rule {
			break
		}
		if ok, _ := path.Match(g.glob, train); ok {
			rule, found = g.rule, true
		}
	}
	if found {
		m.used[rule] = true
	}
	return rule, found
}

// unused returns the lines of the rules that no train has reached.
func (m *matcher) unused() []string {
	var lines []string
	for i, used := range m.used {
		if !used {
			lines = append(lines, fmt.Sprintf("line %d", m.rules[i].line))
		}
	}
	return lines
}
