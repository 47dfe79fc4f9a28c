package pgoutput

import (
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/cdc/internal/cursor"
)

// Relation is a table as Postgres last described it.
type Relation struct {
	OID          uint32
	Schema, Name string
	// FullIdentity is true for REPLICA IDENTITY FULL.
	FullIdentity bool
	// Columns are those that the publication sends, in the order in which it sends them.
	Columns []Column

	// places holds, for each of Columns, its index in a Row or notSelected. It is nil before Select.
	places []int16
	// old and new are the rows of the table's latest change. Each has one value for each selected column.
	old, new Row
}

// Column is one column of a Relation.
type Column struct {
	Name    string
	TypeOID uint32
	// Key is true for a column of the replica identity, which by default is the primary key.
	Key bool
}

const notSelected = -1

// The first byte of each value in a row.
const (
	nullValue   = 'n'
	textValue   = 't'
	binaryValue = 'b'
	// unchangedValue stands for a large (TOASTed) value that an update left alone.
	unchangedValue = 'u'
)

func readRelation(in *cursor.Cursor) *Relation {
	r := &Relation{OID: in.Uint32()}
	r.Schema = string(in.Text())
	r.Name = string(in.Text())
	r.FullIdentity = in.Byte() == 'f'
	for count := in.Uint16(); count > 0 && !in.Failed(); count-- {
		column := Column{Key: in.Byte()&1 != 0}
		column.Name = string(in.Text())
		column.TypeOID = in.Uint32()
		in.Uint32() // the type's modifier
		r.Columns = append(r.Columns, column)
	}
	return r
}

// Select chooses the columns, each named once, whose values the table's changes will carry. If one
// is not among Columns, the error says "has no column NAME", to follow the name of the table.
//
// A selected value that is large enough to be TOASTed can be read from an update only if its column
// is part of the replica identity. Otherwise the update is malformed.
func (r *Relation) Select(columns ...string) error {
	places := slices.Repeat([]int16{notSelected}, len(r.Columns))
	for place, name := range columns {
		i := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == name })
		if i < 0 {
			return fmt.Errorf("has no column %s", name)
		}
		places[i] = int16(place)
	}
	r.places = places
	r.old = make(Row, len(columns))
	r.new = make(Row, len(columns))
	return nil
}

// readRow reads the selected values into row. An unchanged value is taken from r.old, of which
// known says how much belongs to this change.
func (r *Relation) readRow(in *cursor.Cursor, format byte, row Row, known OldRow) {
	if int(in.Uint16()) != len(r.places) {
		in.Fail()
		return
	}
	for i, place := range r.places {
		kind := in.Byte()
		var value []byte
		if kind == binaryValue || kind == textValue {
			value = in.Sized(uint64(in.Uint32()))
		}
		switch {
		case place == notSelected:
		case kind == format || kind == nullValue:
			row[place] = value
		case kind == unchangedValue && (known == FullOldRow || known == OldKey && r.Columns[i].Key):
			row[place] = r.old[place]
		default:
			in.Fail()
			return
		}
	}
}
