package yamlfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxNodes bounds the work that aliases of aliases can ask for.
const maxNodes = 4_000_000

// Reader walks the nodes of one file. A nil node is an absent value, and reads as the zero value.
// After the first mistake the methods return placeholders, so check Err before using what was read.
type Reader struct {
	input.Faults
	kind    Kind
	visited int // nodes, counting those behind an alias each time
}

// Pair is an entry of a mapping.
type Pair struct {
	Key   input.Word
	Value *yaml.Node
}

// resolve follows an alias, and returns nil for an empty value or after a mistake.
func (r *Reader) resolve(n *yaml.Node) *yaml.Node {
	if n == nil || r.Err != nil {
		return nil
	}
	r.visited++
	if r.visited > maxNodes {
		r.FailAt(n.Line, "the %s has more than %d values once its aliases are filled in", r.kind.Name, maxNodes)
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Kind == yaml.ScalarNode && n.Value == "" {
		return nil
	}
	return n
}

// List returns a sequence's items. A lone value is a list of one.
func (r *Reader) List(n *yaml.Node) []*yaml.Node {
	n = r.resolve(n)
	switch {
	case n == nil:
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

// Pairs returns a mapping's entries, followed by those that it merges in with "<<".
func (r *Reader) Pairs(n *yaml.Node) []Pair {
	var pairs []Pair
	lines := map[string]int{}
	for queue := []*yaml.Node{n}; len(queue) > 0; queue = queue[1:] {
		m := r.resolve(queue[0])
		if m == nil {
			continue
		}
		if m.Kind != yaml.MappingNode {
			r.FailAt(m.Line, "expected entries of the form `key: value`, with a space after the colon")
			break
		}
		own := queue[0] == n // a merged entry may be overridden, but the mapping's own may not repeat
		for i := 0; i < len(m.Content); i += 2 {
			if m.Content[i].Tag == "!!merge" {
				queue = append(queue, r.List(m.Content[i+1])...)
				continue
			}
			key := r.Word(m.Content[i])
			if line, seen := lines[input.Fold(key.Text)]; !seen {
				lines[input.Fold(key.Text)] = key.Line
				pairs = append(pairs, Pair{key, m.Content[i+1]})
			} else if own {
				r.FailAt(key.Line, "%q is already given on line %d; keep one", key.Text, line)
			}
		}
	}
	return pairs
}

// Fields returns a mapping's values by key, and refuses any key but those given. A key given with a final "!"
// is required; the result has it without the mark.
func (r *Reader) Fields(n *yaml.Node, keys ...string) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for _, pair := range r.Pairs(n) {
		key := strings.NewReplacer("-", "_", " ", "_").Replace(input.Fold(pair.Key.Text))
		if !slices.Contains(keys, key) && !slices.Contains(keys, key+"!") {
			r.FailAt(pair.Key.Line, "unknown key %q; the keys here are %s",
				rail.Clip(pair.Key.Text), strings.ReplaceAll(strings.Join(keys, ", "), "!", ""))
		}
		fields[key] = r.resolve(pair.Value)
	}
	for _, key := range keys {
		if key, required := strings.CutSuffix(key, "!"); required && n != nil && fields[key] == nil {
			r.FailAt(n.Line, "`%s` is missing", key)
		}
	}
	return fields
}

// Word reads one value that is not blank, without its surrounding spaces.
func (r *Reader) Word(n *yaml.Node) input.Word {
	if n == nil {
		return input.Word{}
	}
	value := r.resolve(n)
	if value == nil || value.Kind != yaml.ScalarNode || strings.TrimSpace(value.Value) == "" {
		r.FailAt(n.Line, "expected one value; put it in quotes if it starts with [ or {")
		return input.Word{Line: n.Line}
	}
	return input.Word{Text: strings.TrimSpace(value.Value), Line: n.Line}
}

// Words reads a list of values.
func (r *Reader) Words(n *yaml.Node) []input.Word {
	var words []input.Word
	for _, item := range r.List(n) {
		words = append(words, r.Word(item))
	}
	return words
}

// Number reads a whole number from least to most. An absent value is 0.
func (r *Reader) Number(n *yaml.Node, least, most int) int {
	if n == nil {
		return 0
	}
	return r.ParseNumber(r.Word(n), least, most)
}

// ParseNumber is Number for a value, or a part of one, that is already read.
func (r *Reader) ParseNumber(w input.Word, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(w.Text))
	if err != nil || n < least || n > most {
		r.FailAt(w.Line, "%q should be a whole number from %d to %d", rail.Clip(w.Text), least, most)
		return least
	}
	return n
}

var decimalNumber = regexp.MustCompile(`^(\d{1,9})(?:\.(\d+))?$`)

// Decimal reads a number exactly, and returns it multiplied by 10 to the power of places.
func (r *Reader) Decimal(n *yaml.Node, places int) int64 {
	if n == nil {
		return 0
	}
	w := r.Word(n)
	parts := decimalNumber.FindStringSubmatch(w.Text)
	if parts == nil || len(strings.TrimRight(parts[2], "0")) > places {
		r.FailAt(w.Line, "%q should be a number such as 12.5, with at most %d decimals", rail.Clip(w.Text), places)
		return 0
	}
	fraction := (parts[2] + strings.Repeat("0", places))[:places]
	scaled, _ := strconv.ParseInt(parts[1]+fraction, 10, 64) // the pattern admits only a few digits
	return scaled
}

// Flag reads true or false.
func (r *Reader) Flag(n *yaml.Node) bool {
	var on bool
	if n != nil && n.Decode(&on) != nil {
		r.FailAt(n.Line, "%q should be true or false", rail.Clip(n.Value))
	}
	return on
}
