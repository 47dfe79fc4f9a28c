package cdc

import (
	"encoding/hex"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

func unhex(fields ...string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(strings.Join(fields, ""), " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

// Users' databases hold bytes like these, so every later release must read them. Never edit them.
var (
	format1Batch = unhex(
		"01",          // format
		"e807 64 00",  // Prev: time 1000, LSN 100
		"07 c801 00",  // End, as a step from Prev
		"05 32 01 5c", // a step to part 1 of a transaction, and the size of its changes
		"01 27 ac02 4857010000 0500 01 03 0102030405060708090a0b0c",    // insert: paid, with id 300, run, seat, stops and document
		"02 27 ac02 4857010000 0500 01 03 0102030405060708090a0b0c 80", // update: the old ticket, then only the status, refunded
		"03 13 01 48570100ff 0201 02 ff",                               // delete: held, and nobody named
		"04",                                                           // truncate tickets
		"05 4857010000 04 05 0a00 2c01",                                // put run: 4 stops, cancelled, two classes
		"06 4857010000",                                                // delete run
		"07",                                                           // truncate runs
		"08 02000000 48570000",                                         // set edition
		"02 9601 00 00",                                                // a step to its end, with no more changes
		"143a3cde",                                                     // CRC-32C
	)
	format1Chunk = unhex(
		"01",                            // format
		"08 02000000 48570000",          // the edition
		"05 4857010000 04 04 0a00 2c01", // a run
		"01 22 4857010000 0500 01 03",   // a seat: a paid ticket without its id or document
		"9aa401d8",                      // CRC-32C
	)
)

func TestFormat1OfTheJournal(t *testing.T) {
	paid := rail.Ticket{
		ID: 300, Run: 0x015748, Seat: 5, From: 1, To: 3, Status: rail.Paid,
		Document: rail.DocumentHash{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
	}
	refunded := paid
	refunded.Status = rail.Refunded
	want := []Change{
		{Op: InsertTicket, After: paid},
		{Op: UpdateTicket, Before: paid, After: refunded},
		{Op: DeleteTicket, Before: rail.Ticket{ID: 1, Run: 0xff00015748, Seat: 258, From: 2, To: 255, Status: rail.Held}},
		{Op: TruncateTickets},
		{Op: PutRun, Run: rail.Run{ID: paid.Run, Stops: 4, Cancelled: true, ClassSeats: []uint16{10, 300}}},
		{Op: DeleteRun, Run: rail.Run{ID: paid.Run}},
		{Op: TruncateRuns},
		{Op: SetEdition, Edition: rail.Edition{Version: 2, LastDay: 22344}},
	}
	prev, part, end := rail.Position{Time: 1000, LSN: 100}, rail.Position{Time: 1005, LSN: 150, Part: 1}, rail.Position{Time: 1007, LSN: 300}

	read, err := DecodeBatch(format1Batch)
	require.NoError(t, err)
	got := map[rail.Position][]Change{}
	require.NoError(t, read.Each(func(at rail.Position, changes Changes) (err error) {
		got[at], err = listChanges(changes)
		return err
	}))
	require.Equal(t, map[rail.Position][]Change{part: want, end: nil}, got)

	written := Batch{Prev: prev, End: prev}
	written.Add(part, encodeChanges(want))
	written.Add(end, nil)
	require.Equal(t, format1Batch, written.Encode())
}

func encodeChanges(list []Change) (changes Changes) {
	for i := range list {
		changes = appendChange(changes, &list[i])
	}
	return changes
}

func TestFormat1OfACheckpoint(t *testing.T) {
	s := &sorter{open: [][]byte{{format}, {format}}, Snapshots: &Snapshots{Placement: Placement{
		Run:      func(rail.RunID) uint8 { return 0 },
		Document: func(rail.DocumentHash) uint8 { return 1 },
	}}}
	require.NoError(t, s.edition(editionRow()))
	require.NoError(t, s.run(runRow(0x015748, "open")))
	require.NoError(t, s.ticket(aTicketRow))
	require.NoError(t, s.ticket(ticketRow(2, 5, "refunded", aPassport)))
	require.Equal(t, format1Chunk, seal(s.open[0]))
	// The passenger's partition has the whole ticket, with the document's hash under the zero key.
	require.Equal(t, unhex("01", "08 02000000 48570000", "01 27 01 4857010000 0500 01 03", "c61eb55198d6f1ded9203e54"), s.open[1])

	changes, err := unseal(format1Chunk)
	require.NoError(t, err)
	got, err := listChanges(changes)
	require.NoError(t, err)
	require.Equal(t, []Change{
		{Op: SetEdition, Edition: rail.Edition{Version: 2, LastDay: 22344}},
		{Op: PutRun, Run: rail.Run{ID: 0x015748, Stops: 4, ClassSeats: []uint16{10, 300}}},
		{Op: InsertTicket, After: rail.Ticket{Run: 0x015748, Seat: 5, From: 1, To: 3, Status: rail.Paid}},
	}, got)
}

func TestStoredNumbersAndPartsAreFixed(t *testing.T) {
	for i, name := range strings.Fields("held paid collected entered exited cancelled expired refunded changed") {
		require.Equal(t, name, rail.Status(i+1).String())
	}
	require.Equal(t, 500_000, partChanges, "a journal may end between two parts")
}

func TestDamageToARecordIsSeen(t *testing.T) {
	for i := range 8 * len(format1Batch) {
		flipped := slices.Clone(format1Batch)
		flipped[i/8] ^= 1 << (i % 8)
		_, err := DecodeBatch(flipped)
		require.ErrorIs(t, err, ErrDamaged)
		_, err = DecodeBatch(format1Batch[:i/8])
		require.ErrorIs(t, err, ErrDamaged)
	}
	_, err := DecodeBatch(seal([]byte{format + 1}))
	require.ErrorContains(t, err, "upgrade seatgrid")
}

// requireFrugal requires f to allocate in proportion to its input. The runtime counts small objects
// a span at a time, hence the allowance.
func requireFrugal(t *testing.T, inputBytes int, f func()) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	f()
	metrics.Read(sample)
	require.Less(t, sample[0].Value.Uint64()-before, uint64(1<<20+64*inputBytes))
}

// FuzzBatch seals its input, or next to none would get past the checksum.
func FuzzBatch(f *testing.F) {
	f.Add(format1Batch[:len(format1Batch)-4])
	f.Add(unhex("01 000000 000000 000000 ffffffffffffffff7f"))
	f.Fuzz(func(t *testing.T, record []byte) {
		var (
			batch Batch
			err   error
		)
		requireFrugal(t, len(record), func() {
			_, _ = DecodeBatch(record)
			if batch, err = DecodeBatch(seal(slices.Clip(record))); err == nil {
				var change Change
				err = batch.Each(func(_ rail.Position, changes Changes) error { return changes.Each(&change, func(*Change) {}) })
			}
		})
		if err == nil {
			again, err := DecodeBatch(batch.Encode())
			require.NoError(t, err)
			require.Equal(t, batch, again)
		}
	})
}

func FuzzChanges(f *testing.F) {
	batch, err := DecodeBatch(format1Batch)
	require.NoError(f, err)
	require.NoError(f, batch.Each(func(_ rail.Position, changes Changes) error {
		f.Add([]byte(changes))
		return nil
	}))
	f.Add(unhex("05 0000000000 ff ff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		requireFrugal(t, len(data), func() { _ = Changes(data).Each(new(Change), func(*Change) {}) })
		if list, err := listChanges(data); err == nil {
			again, err := listChanges(encodeChanges(list))
			require.NoError(t, err)
			require.Equal(t, list, again)
		}
	})
}
