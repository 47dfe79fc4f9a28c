package gtfs

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	maxRowBytes   = 1 << 20
	maxTitleLines = 20
	separators    = ",;\t|"
)

// table reads one file of a feed, a row at a time. After a fault, next reports false.
type table struct {
	input.Faults
	source  *meter
	rows    *csv.Reader
	header  []string
	row     []string
	skipped int // lines up to and including the header
	count   int
}

// column is a position in the header, or -1 when the file lacks the column.
type column int

// meter reports progress, and stops a row that never ends.
type meter struct {
	io.Reader
	advance  func(bytes int)
	rowBytes int
}

var errLongRow = errors.New("a row is longer than 1 MiB; look for a quote that is never closed")

func (m *meter) Read(p []byte) (int, error) {
	if m.rowBytes > maxRowBytes {
		return 0, errLongRow
	}
	n, err := m.Reader.Read(p)
	m.rowBytes += n
	m.advance(n)
	return n, err
}

// newTable finds the header: the first line that names the required columns, whatever separates them.
func newTable(name string, source *meter, required []string) *table {
	t := &table{Faults: input.Faults{File: name}, source: source}
	text := bufio.NewReaderSize(input.Decode(source), 64<<10)
	missing, missingLine := required, 0
	for t.skipped < maxTitleLines {
		line, err := text.ReadString('\n')
		t.skipped++
		if strings.Contains(strings.TrimSpace(line), "\r") {
			t.FailAt(t.skipped, "lines end in a bare carriage return; save the file with LF or CRLF line ends")
			return t
		}
		if missingLine == 0 && strings.TrimSpace(line) != "" {
			missingLine = t.skipped
		}
		for _, separator := range separators {
			t.header, _ = newCSV(strings.NewReader(line), separator).Read()
			for i := range t.header {
				t.header[i] = columnName(t.header[i])
			}
			lacks := slices.DeleteFunc(slices.Clone(required), func(name string) bool { return slices.Contains(t.header, name) })
			if len(lacks) == 0 {
				t.rows = newCSV(text, separator)
				return t
			} else if len(lacks) < len(missing) {
				missing, missingLine = lacks, t.skipped
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.FailAt(t.skipped, "%v", err)
			return t
		}
	}
	if missingLine > 0 { // an empty file is a table without rows
		t.FailAt(missingLine, "the header lacks the column %s", strings.Join(missing, " and "))
	}
	return t
}

func newCSV(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return r
}

func columnName(text string) string {
	return strings.Join(strings.FieldsFunc(input.Fold(text), input.IsSeparator), "_")
}

func (t *table) column(name string) column {
	i := slices.Index(t.header, name)
	if i >= 0 && slices.Contains(t.header[i+1:], name) {
		t.FailAt(t.skipped, "the header has the column %s twice", name)
	}
	return column(i)
}

func (t *table) next() bool {
	for t.Err == nil && t.rows != nil {
		var err error
		var syntax *csv.ParseError
		t.source.rowBytes = 0
		switch t.row, err = t.rows.Read(); {
		case errors.Is(err, io.EOF):
			return false
		case errors.As(err, &syntax):
			t.FailAt(t.skipped+syntax.StartLine, `%v; put the whole value in quotes, and write a quote within it as ""`, syntax.Err)
			return false
		case err != nil:
			t.FailAt(0, "after row %d: %v", t.count, err)
			return false
		}
		filled := len(t.row)
		for filled > 0 && strings.TrimSpace(t.row[filled-1]) == "" {
			filled--
		}
		if t.count++; t.count > maxFeedRows {
			t.fail("a file may have at most %d rows", maxFeedRows)
		} else if filled > len(t.header) {
			t.fail("the row has %d values and the header has %d; put quotes around a value that contains the separator", filled, len(t.header))
		} else if filled == 1 && len(t.row) == 1 && len(t.header) > 2 {
			t.fail("the line has no %q in it, so it is not a row of this table; remove it", t.rows.Comma)
		} else if filled > 0 && !slices.EqualFunc(t.row, t.header, strings.EqualFold) {
			return true
		}
	}
	return false
}

func (t *table) line() int {
	line, _ := t.rows.FieldPos(0)
	return t.skipped + line
}

func (t *table) fail(format string, args ...any) { t.FailAt(t.line(), format, args...) }

// text returns a value of the row. It shares the row's memory, so clone what is kept.
func (t *table) text(c column) string {
	if c < 0 || int(c) >= len(t.row) {
		return ""
	}
	text := strings.TrimSpace(t.row[c])
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		t.fail("%s is not UTF-8 text; save the file as UTF-8", t.header[c])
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

// define gives a new id a value.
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
	return value, ok && t.Err == nil
}
