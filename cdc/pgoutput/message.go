package pgoutput

import "errors"

// EpochMicros is 2000-01-01 in Unix microseconds. Postgres counts its timestamps from there.
const EpochMicros = 946_684_800_000_000

// After any of these errors the stream cannot be trusted, and the Parser must not be used again.
var (
	ErrMalformed = errors.New("a replication message is cut short or malformed")
	ErrDisorder  = errors.New("a replication message is missing or out of order")

	errUndescribed = errors.New("a change names a table that was never described")
)

// Kind is the first byte of a message.
type Kind byte

// The kinds of message, and the fields of Message that each one sets.
const (
	Begin    Kind = 'B' // LSN, Time, XID
	Commit   Kind = 'C' // LSN, EndLSN
	Describe Kind = 'R' // Relation
	Insert   Kind = 'I' // Relation, New
	Update   Kind = 'U' // Relation, OldRow, Old, New
	Delete   Kind = 'D' // Relation, OldRow, Old
	Truncate Kind = 'T' // Truncated
	Logical  Kind = 'M' // Prefix, Content

	// The contents of these are not read.
	origin   Kind = 'O'
	dataType Kind = 'Y'
	// Postgres can send a Stream Abort even though it was asked to stream no open transactions.
	streamAbort Kind = 'A'
)

// OldRow says how much of the previous row came with an update or a delete. The table's replica
// identity decides that.
type OldRow byte

const (
	// NoOldRow goes with an update that left the key as it was.
	NoOldRow OldRow = 0
	// OldKey has values only in the key's columns. The others are nil.
	OldKey OldRow = 'K'
	// FullOldRow goes with REPLICA IDENTITY FULL.
	FullOldRow OldRow = 'O'
)

// Row holds the values of the selected columns, in the order of selection. Null is nil.
type Row [][]byte

// Message is one parsed message. Only the fields that its Kind names are meaningful, and a caller
// should ignore a Kind that it does not know.
type Message struct {
	Kind Kind

	// LSN is where the transaction's commit record starts, and EndLSN is where it ends. A stream
	// that starts at EndLSN begins with the next transaction.
	LSN, EndLSN uint64
	// Time is when the transaction committed by Postgres's clock, in Unix microseconds.
	Time int64
	XID  uint32

	Relation *Relation
	OldRow   OldRow
	// Old and New are empty for a table of which no column is selected. OldRow is then NoOldRow.
	Old, New  Row
	Truncated []*Relation

	// Prefix and Content are the arguments of pg_logical_emit_message.
	Prefix, Content []byte
}
