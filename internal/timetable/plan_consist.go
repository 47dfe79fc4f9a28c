package timetable

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const maxCoachNumber = 999

var (
	defaultLabels = map[string]string{
		"seat":     "{coach:2}车 {row:2}{letter}",
		"berth":    "{coach:2}车 {row:2}号{berth}",
		"numbered": "{coach:2}车 {number:3}号",
		"standing": "{coach:2}车 无座",
		"lower":    "下铺",
		"middle":   "中铺",
		"upper":    "上铺",
	}
	threeLevels = []string{"lower", "middle", "upper"}

	hardSleeperClass = regexp.MustCompile(`(?i)hard.?sleeper|couchette|硬卧|二等卧`)
	sleeperClass     = regexp.MustCompile(`(?i)sleeper|卧`)
	standingClass    = regexp.MustCompile(`(?i)standing|无座`)
	rowLetters       = regexp.MustCompile(`^[A-Za-z0-9 ]{0,32}$`)
)

func (r *yamlReader) labels(n *yaml.Node) map[string]string {
	labels := maps.Clone(defaultLabels)
	given := r.fields(n, slices.Sorted(maps.Keys(labels))...)
	for key, label := range labels {
		labels[key] = cmp.Or(r.label(given[key]), label)
	}
	return labels
}

func (r *yamlReader) label(n *yaml.Node) string {
	w := r.word(n)
	if strings.ContainsAny(labelField.ReplaceAllString(w.text, ""), "{}") {
		r.failAt(w.line, "a label's fields are {coach}, {row}, {letter}, {number} and {berth}; {coach:2} pads with zeros")
	}
	return w.text
}

// coachNumbers reads a list of numbers and ranges such as 2-8.
func (r *yamlReader) coachNumbers(n *yaml.Node) []int {
	var numbers []int
	for _, w := range r.words(n) {
		from, to, isRange := strings.Cut(w.text, "-")
		first := r.parseNumber(word{from, w.line}, 0, maxCoachNumber)
		last := first
		if isRange {
			last = r.parseNumber(word{to, w.line}, first, maxCoachNumber)
		}
		for number := first; number <= last && r.err == nil; number++ {
			if slices.Contains(numbers, number) {
				r.failAt(w.line, "coach %d is listed twice", number)
			}
			numbers = append(numbers, number)
		}
	}
	if n != nil && len(numbers) == 0 {
		r.failAt(n.Line, "the list of coaches is empty")
	}
	return numbers
}

func (r *yamlReader) consist(pair yamlPair, labels map[string]string) *Consist {
	c := &Consist{Name: pair.key.text}
	total := 0
	rowsTaken := map[int]int{}
	for _, n := range r.list(pair.value) {
		f := r.fields(n, "coaches!", "class!", "seats!", "row", "berths", "label")
		name := r.word(f["class"]).text
		coach := r.coachLayout(f, name, labels)
		var known bool
		if coach.Class, known = c.Class(name); !known {
			coach.Class = rail.Class(len(c.Classes))
			c.Classes = append(c.Classes, ClassSeats{Name: name})
		}
		for _, coach.Number = range r.coachNumbers(f["coaches"]) {
			if _, twice := c.Seat(coach.Class, coach.Number, 1); twice {
				r.failAt(n.Line, "coach %d already has seats of class %s", coach.Number, name)
			}
			if perRow := coach.perRow(); perRow > 0 {
				coach.RowsBefore = rowsTaken[coach.Number]
				rowsTaken[coach.Number] += (coach.Seats + perRow - 1) / perRow
			}
			c.Coaches = append(c.Coaches, coach)
			total += coach.Seats
		}
		if total > rail.MaxSeats || len(c.Classes) > rail.MaxClasses {
			r.failAt(n.Line, "a consist may have at most %d seats and %d classes", rail.MaxSeats, rail.MaxClasses)
		}
	}
	if total == 0 {
		r.failAt(pair.key.line, "the consist %s has no coaches", c.Name)
	}
	slices.SortFunc(c.Coaches, func(a, b Coach) int { return cmp.Or(cmp.Compare(a.Class, b.Class), a.Number-b.Number) })
	next := rail.Seat(0)
	for i := range c.Coaches {
		coach := &c.Coaches[i]
		class := &c.Classes[coach.Class]
		if class.Seats == 0 {
			class.First = next
		}
		coach.First = next
		class.Seats += coach.Seats
		next += rail.Seat(coach.Seats)
	}
	return c
}

// coachLayout reads the seats, rows, berths and label that an entry's coaches share.
func (r *yamlReader) coachLayout(f map[string]*yaml.Node, class string, labels map[string]string) Coach {
	row := r.word(f["row"])
	coach := Coach{Seats: r.number(f["seats"], 1, rail.MaxSeats), Row: strings.Join(strings.Fields(row.text), " ")}
	if !rowLetters.MatchString(coach.Row) {
		r.failAt(row.line, `a row is one letter for each seat and a space for the aisle, such as "ABC DF"`)
	}
	var levels []string
	for _, w := range r.words(f["berths"]) {
		if levels = append(levels, fold(w.text)); !slices.Contains(threeLevels, fold(w.text)) || coach.Row != "" {
			r.failAt(w.line, "berths are lower, middle or upper, in a coach that has no `row`")
		}
	}
	switch {
	case f["berths"] != nil || coach.Row != "":
	case hardSleeperClass.MatchString(class):
		levels = threeLevels
	case sleeperClass.MatchString(class):
		levels = []string{"lower", "upper"}
	}
	for _, level := range levels {
		coach.Berths = append(coach.Berths, Berth{level, labels[level]})
	}
	kind := "numbered"
	switch {
	case coach.Row != "":
		kind = "seat"
	case len(levels) > 0:
		kind = "berth"
	case standingClass.MatchString(class):
		kind = "standing"
	}
	coach.Label = cmp.Or(r.label(f["label"]), labels[kind])
	return coach
}
