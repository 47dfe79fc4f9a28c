package plan

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Consist is the coaches and seats of a train. It is part of the stored form.
type Consist struct {
	Name    string       `json:"name"`
	Classes []ClassSeats `json:"classes"` // by Class
	Coaches []Coach      `json:"coaches"` // in the order of their seats: by class, then by number
}

// ClassSeats is the range of seats that one class takes.
type ClassSeats struct {
	Name  string    `json:"name"`
	First rail.Seat `json:"first"`
	Seats int       `json:"seats"`
	// Unnumbered says that its tickets reserve no seat. Seats is then its capacity on each leg.
	Unnumbered bool `json:"unnumbered,omitempty"`
}

// Coach is the seats of one class in one coach.
type Coach struct {
	Number     int        `json:"number"`
	Class      rail.Class `json:"class"`
	First      rail.Seat  `json:"first"`
	Seats      int        `json:"seats"`
	Row        string     `json:"row,omitempty"`         // a row's letters; a space is the aisle
	Berths     []Berth    `json:"berths,omitempty"`      // a row's berths, in a coach without letters
	RowsBefore int        `json:"rows_before,omitempty"` // rows that other classes take in this coach
	Label      string     `json:"label"`                 // the format of a seat's label
}

// Berth is one level of a sleeper.
type Berth struct {
	Level string `json:"level"` // lower, middle or upper
	Name  string `json:"name"`  // as a label prints it
}

// SeatPlace says where a seat is.
type SeatPlace struct {
	Class         rail.Class
	Coach         int // may be NoCoach in an unnumbered class
	Number        int // from 1 within the coach and class; NoSeat in an unnumbered class
	Row           int // from 1; 0 when the plan gives neither letters nor berths
	Letter        string
	Window, Aisle bool
	Berth         string // lower, middle, upper or empty
}

// Key is a digest of what fixes a seat's index: the classes, their coaches and the counts.
func (c *Consist) Key() string {
	var text []byte
	for _, coach := range c.Coaches {
		text = fmt.Appendf(text, "%q %d %d\n", c.Classes[coach.Class].Name, coach.Number, coach.Seats)
		if c.Classes[coach.Class].Unnumbered {
			text = append(text, "unnumbered\n"...)
		}
	}
	return input.Digest(text)
}

// ClassSeats returns the size of each class.
func (c *Consist) ClassSeats() []rail.ClassSize {
	seats := make([]rail.ClassSize, len(c.Classes))
	for i, class := range c.Classes {
		seats[i] = rail.NewClassSize(class.Seats, class.Unnumbered)
	}
	return seats
}

// Class finds a class by its name, in any letter case.
func (c *Consist) Class(name string) (rail.Class, bool) {
	name = strings.TrimSpace(name)
	for i := range c.Classes {
		if strings.EqualFold(c.Classes[i].Name, name) {
			return rail.Class(i), true
		}
	}
	return 0, false
}

// Seat is the inverse of Locate. It reports false when the consist has no such seat.
func (c *Consist) Seat(class rail.Class, coach, number int) (rail.Seat, bool) {
	for i := range c.Coaches {
		if k := &c.Coaches[i]; k.Class == class && k.Number == coach && number >= 1 && number <= k.Seats {
			return k.First + rail.Seat(number-1), true
		}
	}
	return 0, false
}

// CoachOf returns the coach that a seat is in. The seat must exist.
func (c *Consist) CoachOf(s rail.Seat) *Coach {
	return &c.Coaches[sort.Search(len(c.Coaches), func(i int) bool { return c.Coaches[i].First > s })-1]
}

// perRow returns how many seats make a row, or 0 in a coach without rows.
func (c *Coach) perRow() int {
	n := len(c.Berths)
	for i := range len(c.Row) {
		if c.Row[i] != ' ' {
			n++
		}
	}
	return n
}

// Locate says where a seat is. The seat must exist.
func (c *Consist) Locate(s rail.Seat) SeatPlace {
	coach := c.CoachOf(s)
	if c.Classes[coach.Class].Unnumbered {
		return c.locateUnnumbered(s, coach)
	}
	n := int(s - coach.First)
	place := SeatPlace{Class: coach.Class, Coach: coach.Number, Number: n + 1}
	perRow := coach.perRow()
	if perRow == 0 {
		return place
	}
	place.Row = coach.RowsBefore + n/perRow + 1
	at := n % perRow
	if len(coach.Berths) > 0 {
		place.Berth = coach.Berths[at].Level
		return place
	}
	// Turn the seat's place in the row into its index in the row's text, which also has spaces.
	row := coach.Row
	for i := 0; i <= at; i++ {
		if row[i] == ' ' {
			at++
		}
	}
	place.Letter = row[at : at+1]
	place.Window = at == 0 || at == len(row)-1
	place.Aisle = at > 0 && row[at-1] == ' ' || at < len(row)-1 && row[at+1] == ' '
	return place
}

var labelField = regexp.MustCompile(`\{(coach|row|number|letter|berth)(?::(\d))?\}`)

// Label prints a seat as it stands on a ticket, such as "05车 12F".
func (c *Consist) Label(s rail.Seat) string {
	coach, place := c.CoachOf(s), c.Locate(s)
	if place.Coach == NoCoach && namesCoach(coach.Label) {
		return c.Classes[place.Class].Name
	}
	return labelField.ReplaceAllStringFunc(coach.Label, func(field string) string {
		name, pad, _ := strings.Cut(field[1:len(field)-1], ":")
		n := place.Number
		switch name {
		case "letter":
			return place.Letter
		case "berth":
			if place.Berth == "" {
				return ""
			}
			return coach.Berths[(n-1)%len(coach.Berths)].Name
		case "coach":
			n = place.Coach
		case "row":
			n = place.Row
		}
		digits, _ := strconv.Atoi(pad)
		return fmt.Sprintf("%0*d", digits, n)
	})
}
