package mapping

import (
	"fmt"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/input/trainglob"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Mapping says which of a railway's databases to follow, and how to read tickets from them.
// It never changes once parsed, and is safe for concurrent use.
type Mapping struct {
	Databases []Database // at least one
	// Publication is a plain lower-case name, which needs no quotes in SQL.
	Publication string
	// Parts has at least one part. Each is run on every database.
	Parts []Part
	// Trains has the globs of the trains that the databases sell, as they are written.
	Trains []string

	pattern trainglob.Pattern
}

// Sells reports whether the followed databases sell the train with a public number. It matches globs, so
// a caller that asks often should remember the answers.
func (m *Mapping) Sells(train string) bool {
	_, found := trainglob.NewMatcher([]trainglob.Pattern{m.pattern}).Find(train)
	return found
}

// Part is one entry of `tickets`, for one of its shards. Its texts have {shard} filled in.
type Part struct {
	// Name is unique in the mapping, and does not depend on the entry's place in the file, so that a ticket keeps its
	// identity and its gate mark when the mapping is edited. It is the watched table that carries the ticket, such as
	// "app.item_07". "#2" follows it in a second part with the same table.
	Name string
	// Query is one SELECT, with no semicolon or comment at its end.
	Query string
	Watch []Watch // at least one
	// Static has the tables that the query reads without watching them, because they never change a ticket.
	Static []string
	// WriteBack has a statement for each gate mark that the railway wants delivered. Its $1 is the ticket.
	WriteBack map[rail.Status]string
	// Line is where the query stands in the file.
	Line int

	file string
}

// Watch is a table whose changes make the follower read tickets again.
type Watch struct {
	Table string // as SQL spells it
	Keys  []Key  // at least one
	Line  int
}

// Key is a column of a watched table's key.
type Key struct {
	Column string
	// Carrier is the query's column that has the same value.
	Carrier string
}

// Fault returns an error about a line of the part, which names the mapping's file.
func (p *Part) Fault(line int, format string, args ...any) error {
	return &input.FileError{File: p.file, Line: line, Cause: fmt.Sprintf(format, args...)}
}
