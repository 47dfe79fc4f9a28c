package gtfs

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
)

const (
	maxRowBytes   = 1 << 20
	maxTitleLines = 20
	separators    = ",;\t|"
)

// table reads one file of a feed, a row at a time. A fault in a row spoils only that row.
// After one in the file itself, which is kept in Err, next reports false.
type table struct {
	input.Faults
	source  *meter
	rows    *csv.Reader // nil if no header was found
	header  []string
	row     []string
	skipped int // lines up to and including the header
	count   int // rows read so far

	log      *faultLog
	rowFault *input.FileError // the first mistake in the current row
	skips    int              // values that were passed over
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
func newTable(name string, source *meter, required []string, log *faultLog) *table {
	t := &table{Faults: input.Faults{File: name}, source: source, log: log}
	text := bufio.NewReaderSize(input.Decode(source), 64<<10)
	// If no line is the header, the error is about the line that came closest.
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
			}
			if len(lacks) < len(missing) {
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
	r.Comma = separator
	r.FieldsPerRecord = -1 // rows may leave out their last values
	r.ReuseRecord = true
	r.TrimLeadingSpace = separator != '\t' // trimming would swallow the tabs between empty values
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

// next moves to the next row. It skips empty rows, and repeats of the header as in files that were joined.
func (t *table) next() bool {
	for t.Err == nil && t.rows != nil {
		t.log.refuse(t.takeFault())
		if t.log.isFull() {
			t.FailAt(0, "there are too many mistakes to read on")
			return false
		}
		var err error
		var syntax *csv.ParseError
		t.source.rowBytes = 0
		t.row, err = t.rows.Read()
		switch {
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
		t.count++
		switch {
		case t.count > maxFeedRows:
			t.abort("a file may have at most %d rows", maxFeedRows)
		case filled > len(t.header):
			t.fail("the row has %d values and the header has %d; put quotes around a value that contains the separator", filled, len(t.header))
			return true // so that its id is known, and the rows that refer to it add no faults
		case filled == 1 && len(t.row) == 1 && len(t.header) > 2:
			t.fail("the line has no %q in it, so it is not a row of this table; remove it", t.rows.Comma)
		case filled > 0 && !slices.EqualFunc(t.row, t.header, strings.EqualFold):
			return true
		}
	}
	return false
}

func (t *table) line() int {
	line, _ := t.rows.FieldPos(0)
	return t.skipped + line
}

// fail records a mistake in the current row, unless it has one already.
func (t *table) fail(format string, args ...any) {
	if t.rowFault == nil {
		t.rowFault = t.faultAt(t.line(), format, args...)
	}
}

// abort records a mistake that ends the reading of the feed.
func (t *table) abort(format string, args ...any) { t.FailAt(t.line(), format, args...) }
