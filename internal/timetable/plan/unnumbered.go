package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// An unnumbered class takes a range of seat indexes like any other, one for each place. Its tickets
// reserve no place, so many share an index, which says only their class and coach. A ticket without a
// coach has the first index of its class, and one with a coach has the last index of that coach.
// seatgrid.place_ticket() follows the same rule.

// NoCoach is the coach of a ticket that names none, and the Number of the single Coach of a class
// that the plan lists without coaches.
const NoCoach = -1

// NoSeat is the number of the seat of a ticket in an unnumbered class.
const NoSeat = 0

// UnnumberedSeat returns the index for a ticket of an unnumbered class, in a coach or in NoCoach.
// It reports false when the class is numbered, or has no places in that coach.
func (c *Consist) UnnumberedSeat(class rail.Class, coach int) (rail.Seat, bool) {
	if !c.Classes[class].Unnumbered {
		return 0, false
	}
	if coach == NoCoach {
		return c.Classes[class].First, true
	}
	first, ok := c.Seat(class, coach, 1)
	if !ok {
		return 0, false
	}
	return first + rail.Seat(c.CoachOf(first).Seats-1), true
}

// CoachOrNil returns the coach as a nullable column or field has it.
func (p SeatPlace) CoachOrNil() *int {
	if p.Coach == NoCoach {
		return nil
	}
	return &p.Coach
}

// NumberOrNil returns the seat's number as a nullable column or field has it.
func (p SeatPlace) NumberOrNil() *int {
	if p.Number == NoSeat {
		return nil
	}
	return &p.Number
}

// AppendJSON writes the members "coach" and "seat", each a number or null, without allocating.
func (p SeatPlace) AppendJSON(b []byte) []byte {
	b = appendNullable(append(b, `"coach":`...), p.Coach, NoCoach)
	return appendNullable(append(b, `,"seat":`...), p.Number, NoSeat)
}

func appendNullable(b []byte, n, null int) []byte {
	if n == null {
		return append(b, "null"...)
	}
	return strconv.AppendInt(b, int64(n), 10)
}

func (c *Consist) locateUnnumbered(s rail.Seat, coach *Coach) SeatPlace {
	place := SeatPlace{Class: coach.Class, Coach: coach.Number, Number: NoSeat}
	if s == c.Classes[coach.Class].First {
		place.Coach = NoCoach
	}
	return place
}

func namesCoach(label string) bool { return strings.Contains(label, "{coach") }

// unnumberedCoaches reads an entry of a consist that says `numbered: false`. It returns what the
// entry's coaches share, and their numbers.
func (r *parser) unnumberedCoaches(entry *yaml.Node, f map[string]*yaml.Node, labels map[string]string) (Coach, []int) {
	coach := Coach{
		Seats: r.Number(f["seats"], 1, rail.MaxSeats),
		Label: cmp.Or(r.label(f["label"]), labels["standing"]),
	}
	if f["row"] != nil || f["berths"] != nil {
		r.FailAt(entry.Line, "an unnumbered class has no `row` or `berths`")
	}
	for _, field := range labelField.FindAllString(coach.Label, -1) {
		if !namesCoach(field) {
			r.FailAt(entry.Line, "an unnumbered class has no %s to print; give it a `label` whose only field is {coach}", field)
		}
	}
	if f["coaches"] == nil {
		return coach, []int{NoCoach}
	}
	if coach.Seats == 1 { // its one index could not tell a ticket in this coach from one in none
		r.FailAt(entry.Line, "a coach of an unnumbered class needs at least 2 places; leave out `coaches` for a single one")
	}
	return coach, r.coachNumbers(f["coaches"])
}

// checkFurtherEntry refuses an entry of a consist that contradicts the earlier entries of its class.
func (r *parser) checkFurtherEntry(entry *yaml.Node, c *Consist, class rail.Class, unnumbered bool, numbers []int) {
	name := c.Classes[class].Name
	_, listedWithoutCoaches := c.Seat(class, NoCoach, 1)
	switch {
	case c.Classes[class].Unnumbered != unnumbered:
		r.FailAt(entry.Line, "class %s is both numbered and unnumbered in this consist; make two classes of it", name)
	case listedWithoutCoaches || slices.Contains(numbers, NoCoach):
		r.FailAt(entry.Line, "class %s is listed twice, so each of its entries needs `coaches`", name)
	}
}
