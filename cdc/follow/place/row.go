package place

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Column is the index of a value in a row.
type Column int

// The values of a row, in order. A column that the mapping's query lacks is null.
const (
	Ticket Column = iota
	TripID
	Train
	ServiceDate
	Date
	FromStop
	ToStop
	From
	To
	Class
	Coach
	Seat
	Status
	IDType
	IDNumber
	Name
	Fare
	// Columns is how many values a Placer reads. A row may have more after them.
	Columns = iota
)

var columnNames = [Columns]string{
	"ticket", "trip_id", "train", "service_date", "date", "from_stop", "to_stop", "from", "to",
	"class", "coach", "seat", "status", "id_type", "id_number", "name", "fare_hundredths",
}

// String returns the column's name in a mapping's query.
func (c Column) String() string { return columnNames[c] }

// row is values in Postgres's text format, by Column. A null is nil.
type row [][]byte

// text returns a value without the spaces around it, such as those that pad a char(n).
func (r row) text(c Column) []byte { return bytes.TrimSpace(r[c]) }

func (r row) has(c Column) bool { return len(r.text(c)) > 0 }

// either returns the first column if the row has a value for it, and otherwise the second.
func (r row) either(first, second Column) Column {
	if r.has(first) {
		return first
	}
	return second
}

// number reads a whole number, which a numeric column may print as 12.00.
func (r row) number(c Column) (int, bool) {
	const mostDigits = 15
	digits, fraction, _ := bytes.Cut(r.text(c), []byte("."))
	if len(digits) == 0 || len(digits) > mostDigits || len(bytes.Trim(fraction, "0")) > 0 {
		return 0, false
	}
	n := 0
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = n*10 + int(digit-'0')
	}
	return n, true
}

func (r row) status() (rail.Status, bool) {
	if status, known := rail.ParseStatus(string(r[Status])); known {
		return status, true
	}
	return rail.ParseStatus(input.Fold(string(r[Status])))
}

// fare reports false for a fare that is missing or is no amount. That is no reason to leave a seat uncounted.
func (r row) fare() (rail.Money, bool) {
	if !r.has(Fare) {
		return 0, false
	}
	if hundredths, whole := r.number(Fare); whole {
		return rail.Money(hundredths), true
	}
	hundredths, err := strconv.ParseFloat(string(r.text(Fare)), 64)
	isAmount := err == nil && hundredths >= 0 && hundredths < 1e15
	if !isAmount {
		return 0, false
	}
	return rail.Money(math.Round(hundredths)), true
}

var residentType = []byte(rail.Resident)

func (r row) document(key *rail.DocumentKey) rail.DocumentHash {
	if r.has(IDType) {
		return key.HashBytes(r[IDType], r[IDNumber])
	}
	return key.HashBytes(residentType, r[IDNumber])
}

var longNumber = regexp.MustCompile(`\p{Nd}{6}`)

// describe names a column and its value for a cause. It leaves out a value that could be personal, because
// documents and names do get typed into the wrong field.
func (r row) describe(c Column) string {
	if !r.has(c) {
		return c.String() + " (empty)"
	}
	value := string(r.text(c))
	squeezed := input.Squeeze(value)
	repeats := func(personal Column) bool {
		secret := input.Squeeze(string(r[personal]))
		return secret != "" && strings.Contains(squeezed, secret)
	}
	_, isDate := parseDay(value)
	if repeats(IDNumber) || repeats(Name) || !isDate && longNumber.MatchString(squeezed) {
		return c.String() + " (value withheld)"
	}
	return c.String() + " " + strconv.Quote(rail.Clip(value))
}

// day is the value of a date column, which may also be a timestamp.
type day struct {
	// date is the day as it is written. For a timestamp with a zone, that is the day in the session's zone.
	date rail.Date
	// at is the instant of a timestamp with a zone. For one without, it is the time on the clock, read as UTC.
	at               rail.Instant
	hasTime, hasZone bool
}

var timestampLayouts = []struct {
	layout  string
	hasZone bool
}{
	{"2006-01-02 15:04:05Z07", true},
	{"2006-01-02 15:04:05", false},
	{"2006-01-02 15:04:05Z07:00", true},
	{"2006-01-02 15:04", false},
}

func parseDay(text string) (day, bool) {
	if date, err := rail.ParseDate(text); err == nil {
		return day{date: date}, true
	}
	for _, form := range timestampLayouts {
		if t, err := time.Parse(form.layout, strings.Replace(text, "T", " ", 1)); err == nil {
			return day{date: rail.DateOf(t), at: rail.InstantOf(t), hasTime: true, hasZone: form.hasZone}, true
		}
	}
	return day{}, false
}
