package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/input/yamlfile"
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

func (r *parser) labels(n *yaml.Node) map[string]string {
	labels := maps.Clone(defaultLabels)
	given := r.Fields(n, slices.Sorted(maps.Keys(labels))...)
	for key, label := range labels {
		labels[key] = cmp.Or(r.label(given[key]), label)
	}
	return labels
}

func (r *parser) label(n *yaml.Node) string {
	w := r.Word(n)
	if strings.ContainsAny(labelField.ReplaceAllString(w.Text, ""), "{}") {
		r.FailAt(w.Line, "a label's fields are {coach}, {row}, {letter}, {number} and {berth}; {coach:2} pads with zeros")
	}
	return w.Text
}

// coachNumbers reads a list of numbers and ranges such as 2-8.
func (r *parser) coachNumbers(n *yaml.Node) []int {
	var numbers []int
	for _, w := range r.Words(n) {
		from, to, isRange := strings.Cut(w.Text, "-")
		first := r.ParseNumber(input.Word{Text: from, Line: w.Line}, 0, maxCoachNumber)
		last := first
		if isRange {
			last = r.ParseNumber(input.Word{Text: to, Line: w.Line}, first, maxCoachNumber)
		}
		for number := first; number <= last && r.Err == nil; number++ {
			if slices.Contains(numbers, number) {
				r.FailAt(w.Line, "coach %d is listed twice", number)
			}
			numbers = append(numbers, number)
		}
	}
	if n != nil && len(numbers) == 0 {
		r.FailAt(n.Line, "the list of coaches is empty")
	}
	return numbers
}

func (r *parser) consist(pair yamlfile.Pair, labels map[string]string) *Consist {
	c := &Consist{Name: pair.Key.Text}
	total := 0
	rowsTaken := map[int]int{} // by coach number: the rows of the classes listed so far
	for _, n := range r.List(pair.Value) {
		f := r.Fields(n, "coaches", "class!", "seats!", "numbered", "row", "berths", "label")
		name := r.Word(f["class"]).Text
		unnumbered := f["numbered"] != nil && !r.Flag(f["numbered"])
		var (
			coach   Coach
			numbers []int
		)
		switch {
		case unnumbered:
			coach, numbers = r.unnumberedCoaches(n, f, labels)
		case f["coaches"] == nil:
			r.FailAt(n.Line, "`coaches` is missing; only a class with `numbered: false` may leave it out")
		default:
			coach, numbers = r.coachLayout(f, name, labels), r.coachNumbers(f["coaches"])
		}
		class, known := c.Class(name)
		if known {
			r.checkFurtherEntry(n, c, class, unnumbered, numbers)
		} else {
			class = rail.Class(len(c.Classes))
			c.Classes = append(c.Classes, ClassSeats{Name: name, Unnumbered: unnumbered})
		}
		coach.Class = class
		for _, number := range numbers {
			coach.Number = number
			if _, twice := c.Seat(coach.Class, coach.Number, 1); twice {
				r.FailAt(n.Line, "coach %d already has seats of class %s", coach.Number, name)
			}
			if perRow := coach.perRow(); perRow > 0 {
				coach.RowsBefore = rowsTaken[coach.Number]
				rowsTaken[coach.Number] += (coach.Seats + perRow - 1) / perRow
			}
			c.Coaches = append(c.Coaches, coach)
			total += coach.Seats
		}
		if total > rail.MaxSeats || len(c.Classes) > rail.MaxClasses {
			r.FailAt(n.Line, "a consist may have at most %d seats and %d classes", rail.MaxSeats, rail.MaxClasses)
		}
	}
	if total == 0 {
		r.FailAt(pair.Key.Line, "the consist %s has no coaches", c.Name)
	}
	c.numberSeats()
	return c
}

// numberSeats sorts the coaches, and gives each class and each coach its range of seats.
func (c *Consist) numberSeats() {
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
}

// coachLayout reads the seats, rows, berths and label that an entry's coaches share.
func (r *parser) coachLayout(f map[string]*yaml.Node, class string, labels map[string]string) Coach {
	row := r.Word(f["row"])
	coach := Coach{Seats: r.Number(f["seats"], 1, rail.MaxSeats), Row: strings.Join(strings.Fields(row.Text), " ")}
	if !rowLetters.MatchString(coach.Row) {
		r.FailAt(row.Line, `a row is one letter for each seat and a space for the aisle, such as "ABC DF"`)
	}
	var levels []string
	for _, w := range r.Words(f["berths"]) {
		level := input.Fold(w.Text)
		levels = append(levels, level)
		if !slices.Contains(threeLevels, level) || coach.Row != "" {
			r.FailAt(w.Line, "berths are lower, middle or upper, in a coach that has no `row`")
		}
	}
	switch {
	case f["berths"] != nil || coach.Row != "":
		// The plan gives the layout. Otherwise the name of the class suggests it.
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
