// Package trainglob chooses rules by a train's public number, with globs such as "G*" or "K55[14]".
// Letter case and character width do not matter, and the first rule that matches wins.
package trainglob

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Pattern is the globs that one rule applies to. A rule embeds it.
type Pattern struct {
	Line  int      // of the last glob, for messages
	globs []string // as normalize returns them
}

func (p Pattern) pattern() Pattern { return p }

// Parse reads a rule's globs, and reports any that is malformed to faults.
func Parse(globs []input.Word, faults *input.Faults) Pattern {
	var p Pattern
	for _, word := range globs {
		glob := strings.ReplaceAll(normalize(word.Text), "[!", "[^")
		if _, err := path.Match(glob, ""); err != nil {
			faults.FailAt(word.Line, "%q is not a glob; use *, ? and [ABC]", word.Text)
		}
		p.globs = append(p.globs, glob)
		p.Line = word.Line
	}
	return p
}

// normalize folds a glob or a train number, and hides its slashes from path.Match so that * matches K551/K554.
func normalize(text string) string { return strings.ReplaceAll(input.Fold(text), "/", "\x00") }

// Matcher finds the first rule that matches a train. It remembers which rules it has found, so it is
// not safe for concurrent use.
type Matcher struct {
	// numbers has the rules, in order, of each glob without wildcards. These are looked up, not tried in
	// turn, because a file may well have a rule for each train.
	numbers map[string][]int
	globs   []ruleGlob // the globs with wildcards, in order of rule
	lines   []int      // by rule
	used    []bool     // by rule
}

type ruleGlob struct {
	glob string
	rule int
}

// NewMatcher indexes a list of rules, each of which is a Pattern or embeds one.
func NewMatcher[Rule interface{ pattern() Pattern }](rules []Rule) *Matcher {
	m := &Matcher{numbers: map[string][]int{}, used: make([]bool, len(rules))}
	for i, rule := range rules {
		m.lines = append(m.lines, rule.pattern().Line)
		for _, glob := range rule.pattern().globs {
			if strings.ContainsAny(glob, `*?[\`) {
				m.globs = append(m.globs, ruleGlob{glob, i})
			} else {
				m.numbers[glob] = append(m.numbers[glob], i)
			}
		}
	}
	return m
}

// Find returns the index of the first rule that matches a train's public number.
func (m *Matcher) Find(train string) (rule int, found bool) {
	return m.FindAmong(train, func(int) bool { return true })
}

// FindAmong is Find for only those rules that eligible accepts.
func (m *Matcher) FindAmong(train string, eligible func(rule int) bool) (rule int, found bool) {
	train = normalize(train)
	if i := slices.IndexFunc(m.numbers[train], eligible); i >= 0 {
		rule, found = m.numbers[train][i], true
	}
	for _, g := range m.globs {
		if found && g.rule >= rule {
			break
		}
		if ok, _ := path.Match(g.glob, train); ok && eligible(g.rule) {
			rule, found = g.rule, true
		}
	}
	if found {
		m.used[rule] = true
	}
	return rule, found
}

// Unused names the rules that Find has never returned, each as "line 12".
func (m *Matcher) Unused() []string {
	var lines []string
	for i, used := range m.used {
		if !used {
			lines = append(lines, fmt.Sprintf("line %d", m.lines[i]))
		}
	}
	return lines
}
