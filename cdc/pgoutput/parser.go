package pgoutput

import (
	"fmt"

	"github.com/seatgrid/seatgrid/cdc/internal/cursor"
)

// Parser reads the messages of one stream. The zero Parser is ready for a stream of binary values.
type Parser struct {
	// Text must be set if the stream was started without the option `binary`. A selected value that
	// comes in the other format makes its message malformed.
	Text bool

	// relations holds the latest description of each table, by OID.
	relations map[uint32]*Relation
	// inTransaction is true between a Begin and its Commit. message.LSN is then the Begin's.
	inTransaction bool
	message       Message
}

// InTransaction reports whether a Begin has been parsed and its Commit has not. A Logical message
// may come on either side of that.
func (p *Parser) InTransaction() bool { return p.inTransaction }

// Parse reads the stream's next message. The result shares memory with data and with the Parser, so
// it is valid only until the next call. A Relation stays valid.
func (p *Parser) Parse(data []byte) (*Message, error) {
	in := cursor.New(data)
	m := &p.message
	m.Kind = Kind(in.Byte())
	var err error
	switch m.Kind {
	case Insert, Update, Delete:
		err = p.change(&in)
	case Begin:
		err = p.begin(&in)
	case Commit:
		err = p.commit(&in)
	case Describe:
		p.describe(&in)
	case Truncate:
		err = p.truncate(&in)
	case Logical:
		in.Byte()   // flags
		in.Uint64() // the message's own LSN
		m.Prefix = in.Text()
		m.Content = in.Sized(uint64(in.Uint32()))
	case origin, dataType, streamAbort:
	default:
		err = fmt.Errorf("unexpected replication message %q", byte(m.Kind))
	}
	if in.Failed() {
		return nil, ErrMalformed
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (p *Parser) begin(in *cursor.Cursor) error {
	if p.inTransaction {
		return ErrDisorder
	}
	p.inTransaction = true
	p.message.LSN = in.Uint64()
	p.message.Time = int64(in.Uint64()) + EpochMicros
	p.message.XID = in.Uint32()
	return nil
}

func (p *Parser) commit(in *cursor.Cursor) error {
	in.Byte() // flags
	start := in.Uint64()
	end := in.Uint64()
	in.Uint64() // the time, which the Begin gave already
	if !p.inTransaction || start != p.message.LSN || end <= start {
		return ErrDisorder
	}
	p.inTransaction = false
	p.message.EndLSN = end
	return nil
}

func (p *Parser) describe(in *cursor.Cursor) {
	relation := readRelation(in)
	if p.relations == nil {
		p.relations = map[uint32]*Relation{}
	}
	p.relations[relation.OID] = relation
	p.message.Relation = relation
}

// change reads an Insert, Update or Delete. Each of its rows follows a byte that says which it is.
func (p *Parser) change(in *cursor.Cursor) error {
	const newRow = 'N'
	if !p.inTransaction {
		return ErrDisorder
	}
	relation := p.relations[in.Uint32()]
	if relation == nil {
		return errUndescribed
	}
	m := &p.message
	m.Relation = relation
	m.OldRow = NoOldRow
	m.Old = relation.old
	m.New = relation.new
	if len(relation.new) == 0 {
		return nil
	}
	format := byte(binaryValue)
	if p.Text {
		format = textValue
	}
	which := in.Byte()
	if old := OldRow(which); m.Kind != Insert && (old == OldKey || old == FullOldRow) {
		relation.readRow(in, format, m.Old, NoOldRow)
		m.OldRow = old
		if m.Kind == Delete {
			return nil
		}
		which = in.Byte()
	}
	if which != newRow || m.Kind == Delete {
		return ErrMalformed
	}
	relation.readRow(in, format, m.New, m.OldRow)
	return nil
}

func (p *Parser) truncate(in *cursor.Cursor) error {
	if !p.inTransaction {
		return ErrDisorder
	}
	count := in.Uint32()
	in.Byte() // whether CASCADE and RESTART IDENTITY were given
	p.message.Truncated = p.message.Truncated[:0]
	for ; count > 0 && !in.Failed(); count-- {
		relation := p.relations[in.Uint32()]
		if relation == nil {
			return errUndescribed
		}
		p.message.Truncated = append(p.message.Truncated, relation)
	}
	return nil
}
