package gtfs

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// text returns a value of the row. It shares the row's memory, so clone what is kept.
func (t *table) text(c column) string {
	if c < 0 || int(c) >= len(t.row) {
		return ""
	}
	text := strings.TrimSpace(t.row[c])
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		t.abort("%s is not UTF-8 text; save the file as UTF-8", t.header[c])
	}
	return text
}

// need is text for a required column.
func (t *table) need(c column) string {
	text := t.text(c)
	if text == "" {
		t.fail("%s is empty", t.header[c])
	}
	return text
}

// reject reports that a value is not what its column should hold.
func (t *table) reject(c column, expected string) {
	t.fail("%s is %q; it should be %s", t.header[c], rail.Clip(t.text(c)), expected)
}

// number reads a whole number from 0 to most, or returns -1 for an empty value.
func (t *table) number(c column, most int) int {
	text := t.text(c)
	if text == "" {
		return -1
	}
	n, err := strconv.ParseFloat(text, 64) // data frames write a column with gaps as 1.0
	if err != nil || n < 0 || n > float64(most) || n != math.Trunc(n) {
		t.reject(c, "a whole number from 0 to "+strconv.Itoa(most))
		return -1
	}
	return int(n)
}

func (t *table) needNumber(c column, most int) int {
	t.need(c)
	return t.number(c, most)
}

// decimal reads a number of at most the given size. It reports false for an empty value.
func (t *table) decimal(c column, most float64) (float64, bool) {
	text := t.text(c)
	if text == "" {
		return 0, false
	}
	if t.rows.Comma != ',' {
		text = strings.Replace(text, ",", ".", 1)
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.Abs(n) > most {
		t.reject(c, "a number such as 12.5, up to "+strconv.FormatFloat(most, 'f', -1, 64))
		return 0, false
	}
	return n, true
}

// blankTime stands for a time that the feed leaves out.
const blankTime rail.Seconds = -1

func (t *table) clock(c column) rail.Seconds {
	text := t.text(c)
	if text == "" {
		return blankTime
	}
	s, ok := rail.ParseClock(text)
	if !ok || s > rail.MaxTripDays*rail.SecondsPerDay {
		t.reject(c, "a time on the 24-hour clock such as 08:05:00, or 25:30:00 after midnight, up to "+rail.Seconds(rail.MaxTripDays*rail.SecondsPerDay).String())
	}
	return s
}

func (t *table) date(c column) rail.Date {
	day, err := rail.ParseDate(strings.TrimSuffix(t.need(c), ".0"))
	if err != nil {
		t.fail("%s: %v", t.header[c], err)
	}
	return day
}

// define records the id in a column with its value, and returns the id. It reports an id that is used twice.
func define[V any](t *table, c column, ids map[string]V, value V) string {
	id := strings.Clone(t.need(c))
	if _, twice := ids[id]; twice {
		t.fail("%s %q is used twice", t.header[c], rail.Clip(id))
	}
	ids[id] = value
	return id
}

// refer looks up an id that another file defines.
func refer[V any](t *table, c column, ids map[string]V, file string) (V, bool) {
	value, ok := ids[t.need(c)]
	if !ok {
		t.fail("%s %q is not in %s", t.header[c], rail.Clip(t.text(c)), file)
	}
	return value, ok
}
