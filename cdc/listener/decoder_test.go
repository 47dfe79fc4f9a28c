package listener

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/internal/cdctest"
	"github.com/seatgrid/seatgrid/cdc/internal/cursor"
	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// The OIDs of the tables in made-up streams.
const (
	ticketsOID = iota + 1
	runsOID
	editionOID
	strangerOID
)

// message is a pgoutput message under construction.
type message []byte

func (m message) u16(n int) message     { return binary.BigEndian.AppendUint16(m, uint16(n)) }
func (m message) u32(n int) message     { return binary.BigEndian.AppendUint32(m, uint32(n)) }
func (m message) u64(n int) message     { return binary.BigEndian.AppendUint64(m, uint64(n)) }
func (m message) text(s string) message { return append(append(m, s...), 0) }

// unchanged stands for a large value that an update left alone.
var unchanged = []byte("unchanged")

func (m message) tuple(kind byte, values [][]byte) message {
	m = append(m, kind).u16(len(values))
	for _, value := range values {
		switch {
		case value == nil:
			m = append(m, 'n')
		case slices.Equal(value, unchanged):
			m = append(m, 'u')
		default:
			m = append(append(m, 'b').u32(len(value)), value...)
		}
	}
	return m
}

func begin(lsn, micros int) message { return message{'B'}.u64(lsn).u64(micros).u32(7) }
func commit(lsn int) message        { return message{'C', 0}.u64(lsn).u64(lsn + 8).u64(0) }

func describe(oid int, identity byte, columns ...string) message {
	m := append(message{'R'}.u32(oid).text("any").text("name"), identity).u16(len(columns))
	for _, column := range columns {
		m = append(m, 0).text(column).u32(0).u32(0)
	}
	return m
}

func captureMessage(prefix, state string) message {
	return append(message{'M', 0}.u64(0).text(prefix).u32(len(state)), state...)
}

func insertRow(oid int, row [][]byte) message { return message{'I'}.u32(oid).tuple('N', row) }
func deleteRow(oid int, row [][]byte) message { return message{'D'}.u32(oid).tuple('O', row) }
func updateRow(oid int, before, after [][]byte) message {
	return message{'U'}.u32(oid).tuple('O', before).tuple('N', after)
}

func ticketRow(id, seat int, status string, number []byte) [][]byte {
	var m message
	return [][]byte{m.u64(id), m.u64(0x015748), m.u16(seat), m.u16(1), m.u16(3), []byte(status), []byte("passport"), number}
}

func runRow(id int, status string) [][]byte {
	var m message
	return [][]byte{m.u64(id), m.u16(4), []byte(status), m.u32(1).u32(0).u32(21).u32(2).u32(1).u32(2).u16(10).u32(2).u16(300)}
}

func editionRow() [][]byte { return [][]byte{message{}.u32(2), message{}.u32(11387)} }

var (
	aPassport  = []byte("ZZ0000001")
	aTicketRow = ticketRow(1, 5, "paid", aPassport)
	// opening begins a transaction in which every table is described.
	opening = []message{
		begin(100, 5), describe(ticketsOID, 'f', tickets.columns...), describe(runsOID, 'f', runColumns...),
		describe(editionOID, 'f', edition.columns...), describe(strangerOID, 'd', "n"),
	}
	everyMessage = slices.Concat(opening, []message{
		captureMessage(source.CapturePrefix, "state"), captureMessage("somebody else's", "x"), {'O'}, {'Y'}, message{'A'}.u32(7).u32(7),
		insertRow(ticketsOID, aTicketRow),
		updateRow(ticketsOID, aTicketRow, aTicketRow),
		updateRow(ticketsOID, aTicketRow, ticketRow(1, 6, "collected", unchanged)),
		deleteRow(ticketsOID, aTicketRow),
		insertRow(strangerOID, [][]byte{nil}),
		insertRow(runsOID, runRow(8, "open")),
		updateRow(runsOID, runRow(8, "open"), runRow(9, "cancelled")),
		insertRow(editionOID, editionRow()),
		append(message{'T'}.u32(3), 0).u32(strangerOID).u32(ticketsOID).u32(runsOID),
		commit(100),
	})
)

type emitted struct {
	at      rail.Position
	changes cdc.Changes
	count   int
}

func newDecoder(head rail.Position, into *[]emitted) *decoder {
	return &decoder{
		head:    head,
		now:     time.Now,
		capture: source.Capture{State: "state", Tables: map[uint32]string{ticketsOID: "tickets", runsOID: "runs", editionOID: "edition", strangerOID: ""}},
		commit: func(at rail.Position, changes cdc.Changes, count int) error {
			*into = append(*into, emitted{at, slices.Clone(changes), count})
			return nil
		},
	}
}

func decodeAll(head rail.Position, messages []message) (transactions []emitted, err error) {
	d := newDecoder(head, &transactions)
	for i := 0; i < len(messages) && err == nil; i++ {
		err = d.decode(messages[i])
	}
	return transactions, err
}

func TestDecodingEveryKindOfMessage(t *testing.T) {
	transactions, err := decodeAll(rail.Position{}, everyMessage)
	require.NoError(t, err)
	require.Len(t, transactions, 1)
	require.Equal(t, rail.Position{Time: pgoutput.EpochMicros + 5, LSN: 108}, transactions[0].at)
	got, err := cdctest.List(transactions[0].changes)
	require.NoError(t, err)

	document := new(rail.DocumentKey).HashBytes([]byte("passport"), aPassport)
	paid := rail.Ticket{ID: 1, Run: 0x015748, Seat: 5, From: 1, To: 3, Status: rail.Paid, Document: document}
	collected := paid
	collected.Seat, collected.Status = 6, rail.Collected
	require.Equal(t, []cdc.Change{
		{Op: cdc.InsertTicket, After: paid},
		{Op: cdc.UpdateTicket, Before: paid, After: collected},
		{Op: cdc.DeleteTicket, Before: paid},
		{Op: cdc.PutRun, Run: rail.Run{ID: 8, Stops: 4, ClassSeats: []rail.ClassSize{10, 300}}},
		{Op: cdc.DeleteRun, Run: rail.Run{ID: 8}},
		{Op: cdc.PutRun, Run: rail.Run{ID: 9, Stops: 4, Cancelled: true, ClassSeats: []rail.ClassSize{10, 300}}},
		{Op: cdc.ReviseRuns},
		{Op: cdc.SetEdition, Edition: rail.Edition{Version: 2, LastDay: 22344}},
		{Op: cdc.TruncateTickets},
		{Op: cdc.TruncateRuns},
	}, got)
}

func TestTheDecoderRefusesWhatItCannotTrust(t *testing.T) {
	for cause, messages := range map[string][]message{
		"was altered":           {captureMessage(source.CapturePrefix, "other")},
		"table was altered":     {describe(99, 'f', tickets.columns...)},
		"REPLICA IDENTITY FULL": {describe(ticketsOID, 'd', tickets.columns...)},
		"has no column id":      {describe(ticketsOID, 'f', tickets.columns[1:]...)},
		"never described":       {insertRow(99, aTicketRow)},
		"without its old row":   {message{'U'}.u32(ticketsOID).tuple('N', aTicketRow)},
		"the schema forbids":    {insertRow(ticketsOID, slices.Concat([][]byte{[]byte("no integer")}, aTicketRow[1:]))},
		"malformed":             {insertRow(ticketsOID, ticketRow(1, 5, "paid", unchanged))},
		"unexpected":            {{'S'}},
		"is missing":            {begin(200, 6)},
		"out of order":          {commit(200)},
	} {
		transactions, err := decodeAll(rail.Position{}, slices.Concat(opening, messages, []message{commit(100)}))
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), string(aPassport))
		require.Empty(t, transactions, cause)
	}
	_, err := decodeAll(rail.Position{}, slices.Concat(opening[1:], []message{insertRow(ticketsOID, aTicketRow)}))
	require.ErrorIs(t, err, pgoutput.ErrDisorder)
}

func TestACutMessageNeverGivesAnotherTransaction(t *testing.T) {
	whole, err := decodeAll(rail.Position{}, everyMessage)
	require.NoError(t, err)
	for i, full := range everyMessage {
		for size := range len(full) {
			messages := slices.Clone(everyMessage)
			messages[i] = full[:size]
			if got, err := decodeAll(rail.Position{}, messages); err == nil {
				require.Equal(t, whole, got, "message %d cut to %d bytes", i, size)
			} else {
				require.Empty(t, got)
			}
		}
	}
}

func TestPositionsRiseThoughTheClockStepsBack(t *testing.T) {
	head := rail.Position{Time: pgoutput.EpochMicros + 50, LSN: 108}
	got, err := decodeAll(head, []message{begin(100, 50), commit(100), begin(108, 40), commit(108)})
	require.NoError(t, err)
	require.Equal(t, []emitted{{at: rail.Position{Time: head.Time, LSN: 116}}}, got, "the first is in the journal already")
}

func TestAnOversizedTransactionResumesAtItsNextPart(t *testing.T) {
	require.Equal(t, 500_000, partChanges, "a stored journal may end between two parts")
	messages := slices.Concat(opening, slices.Repeat([]message{insertRow(ticketsOID, ticketRow(1, 5, "paid", []byte{}))}, 2*partChanges+3), []message{commit(100)})
	parts, err := decodeAll(rail.Position{}, messages)
	require.NoError(t, err)
	require.Len(t, parts, 3)
	at := rail.Position{Time: pgoutput.EpochMicros + 5, LSN: 100}
	for i, part := range parts[:2] {
		at.Part = uint32(i + 1)
		require.Equal(t, at, part.at)
		require.Equal(t, partChanges, part.count)
	}
	require.Equal(t, rail.Position{Time: at.Time, LSN: 108}, parts[2].at)
	require.Equal(t, 3, parts[2].count)

	resumed, err := decodeAll(parts[0].at, messages)
	require.NoError(t, err)
	require.Equal(t, parts[1:], resumed)
}

// FuzzDecoder reads a stream as messages that each follow their length.
func FuzzDecoder(f *testing.F) {
	frame := func(messages ...message) (stream []byte) {
		for _, m := range messages {
			stream = append(append(stream, byte(len(m))), m...)
		}
		return stream
	}
	for _, m := range everyMessage[len(opening):] {
		f.Add(frame(m, commit(100)))
	}
	f.Add(frame(commit(100), begin(200, 1), opening[1], insertRow(ticketsOID, aTicketRow), commit(200)))
	f.Add(frame(append(message{'R'}.u32(ticketsOID).text("").text(""), 'f').u16(-1)))
	f.Add(frame(append(message{'T'}.u32(-1), 0)))
	f.Add(frame(message{'M', 0}.u64(0).text("").u32(-1)))
	f.Fuzz(func(t *testing.T, stream []byte) {
		messages := slices.Clone(opening)
		in := cursor.New(stream)
		for in.Len() > 0 {
			messages = append(messages, in.Sized(min(uint64(in.Byte()), uint64(in.Len()))))
		}
		var transactions []emitted
		cdctest.RequireFrugal(t, len(stream), func() { transactions, _ = decodeAll(rail.Position{}, messages) })
		var last rail.Position
		for _, each := range transactions {
			list, err := cdctest.List(each.changes)
			require.NoError(t, err)
			require.Len(t, list, each.count)
			require.True(t, last.Before(each.at))
			last = each.at
		}
	})
}

// BenchmarkDecoder decodes a transaction of one sale and one change of status.
func BenchmarkDecoder(b *testing.B) {
	d := newDecoder(rail.Position{}, nil)
	d.commit = func(rail.Position, cdc.Changes, int) error { return nil }
	for _, m := range append(slices.Clone(opening), commit(100)) {
		require.NoError(b, d.decode(m))
	}
	sale := []message{
		begin(200, 6), insertRow(ticketsOID, aTicketRow), updateRow(ticketsOID, aTicketRow, ticketRow(1, 5, "collected", aPassport)), commit(200),
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, m := range sale {
			if err := d.decode(m); err != nil {
				b.Fatal(err)
			}
		}
	}
}
