package timetable

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxPlanNodes bounds the work that aliases of aliases can ask for.
const maxPlanNodes = 4_000_000

// FileError is a fault in a feed or a plan.
type FileError struct {
	File  string
	Line  int // 0 when the fault is not on one line
	Cause string
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Cause)
}

// firstFault keeps a file's first error, so that a reader can check once after many steps.
type firstFault struct {
	file string
	err  error
}

func (f *firstFault) failAt(line int, format string, args ...any) {
	if f.err == nil {
		f.err = &FileError{f.file, line, fmt.Sprintf(format, args...)}
	}
}

// word is a piece of a plan that can only be checked against a feed, so it remembers its line.
type word struct {
	text string
	line int
}

// yamlReader walks YAML nodes. Decoding into structs would lose the lines that errors need.
// A nil node is an absent value, and reads as the zero value.
type yamlReader struct {
	firstFault
	visited int
}

type yamlPair struct {
	key   word
	value *yaml.Node
}

func (r *yamlReader) resolve(n *yaml.Node) *yaml.Node {
	if n == nil || r.err != nil {
		return nil
	}
	if r.visited++; r.visited > maxPlanNodes {
		r.failAt(n.Line, "the plan has more than %d values once its aliases are filled in", maxPlanNodes)
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Kind == yaml.ScalarNode && n.Value == "" {
		return nil
	}
	return n
}

// list returns a sequence's items. A lone value is a list of one.
func (r *yamlReader) list(n *yaml.Node) []*yaml.Node {
	switch n = r.resolve(n); {
	case n == nil:
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

// pairs returns a mapping's entries, followed by those that it merges in with "<<".
func (r *yamlReader) pairs(n *yaml.Node) []yamlPair {
	var pairs []yamlPair
	lines := map[string]int{}
	for queue := []*yaml.Node{n}; len(queue) > 0; queue = queue[1:] {
		m := r.resolve(queue[0])
		if m == nil {
			continue
		}
		if m.Kind != yaml.MappingNode {
			r.failAt(m.Line, "expected entries of the form `key: value`, with a space after the colon")
			break
		}
		own := queue[0] == n
		for i := 0; i < len(m.Content); i += 2 {
			if m.Content[i].Tag == "!!merge" {
				queue = append(queue, r.list(m.Content[i+1])...)
				continue
			}
			key := r.word(m.Content[i])
			if line, seen := lines[fold(key.text)]; !seen {
				lines[fold(key.text)] = key.line
				pairs = append(pairs, yamlPair{key, m.Content[i+1]})
			} else if own {
				r.failAt(key.line, "%q is already given on line %d; keep one", key.text, line)
			}
		}
	}
	return pairs
}

// fields returns a mapping's values by key. The keys that end in "!" must be there.
func (r *yamlReader) fields(n *yaml.Node, keys ...string) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for _, pair := range r.pairs(n) {
		key := strings.NewReplacer("-", "_", " ", "_").Replace(fold(pair.key.text))
		if !slices.Contains(keys, key) && !slices.Contains(keys, key+"!") {
			r.failAt(pair.key.line, "unknown key %q; the keys here are %s",
				rail.Clip(pair.key.text), strings.ReplaceAll(strings.Join(keys, ", "), "!", ""))
		}
		fields[key] = r.resolve(pair.value)
	}
	for _, key := range keys {
		if key, required := strings.CutSuffix(key, "!"); required && n != nil && fields[key] == nil {
			r.failAt(n.Line, "`%s` is missing", key)
		}
	}
	return fields
}

func (r *yamlReader) word(n *yaml.Node) word {
	if n == nil {
		return word{}
	}
	value := r.resolve(n)
	if value == nil || value.Kind != yaml.ScalarNode || strings.TrimSpace(value.Value) == "" {
		r.failAt(n.Line, "expected one value; put it in quotes if it starts with [ or {")
		return word{line: n.Line}
	}
	return word{strings.TrimSpace(value.Value), n.Line}
}

func (r *yamlReader) words(n *yaml.Node) []word {
	var words []word
	for _, item := range r.list(n) {
		words = append(words, r.word(item))
	}
	return words
}

func (r *yamlReader) number(n *yaml.Node, least, most int) int {
	if n == nil {
		return 0
	}
	return r.parseNumber(r.word(n), least, most)
}

func (r *yamlReader) parseNumber(w word, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(w.text))
	if err != nil || n < least || n > most {
		r.failAt(w.line, "%q should be a whole number from %d to %d", rail.Clip(w.text), least, most)
		return least
	}
	return n
}

var decimalNumber = regexp.MustCompile(`^(\d{1,9})(?:\.(\d+))?$`)

// decimal reads a number exactly, and returns it multiplied by 10 to the power of places.
func (r *yamlReader) decimal(n *yaml.Node, places int) int64 {
	if n == nil {
		return 0
	}
	w := r.word(n)
	parts := decimalNumber.FindStringSubmatch(w.text)
	if parts == nil || len(strings.TrimRight(parts[2], "0")) > places {
		r.failAt(w.line, "%q should be a number such as 12.5, with at most %d decimals", rail.Clip(w.text), places)
		return 0
	}
	scaled, _ := strconv.ParseInt(parts[1]+(parts[2] + strings.Repeat("0", places))[:places], 10, 64)
	return scaled
}

func (r *yamlReader) flag(n *yaml.Node) bool {
	var on bool
	if n != nil && n.Decode(&on) != nil {
		r.failAt(n.Line, "%q should be true or false", rail.Clip(n.Value))
	}
	return on
}
