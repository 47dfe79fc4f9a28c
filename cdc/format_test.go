package cdc_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/internal/cdctest"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Users' databases hold bytes like these, so every later release must read them. Never edit them.
var (
	format1Batch = cdctest.Unhex(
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
)

func TestFormat1OfTheJournal(t *testing.T) {
	paid := rail.Ticket{
		ID: 300, Run: 0x015748, Seat: 5, From: 1, To: 3, Status: rail.Paid,
		Document: rail.DocumentHash{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
	}
	refunded := paid
	refunded.Status = rail.Refunded
	want := []cdc.Change{
		{Op: cdc.InsertTicket, After: paid},
		{Op: cdc.UpdateTicket, Before: paid, After: refunded},
		{Op: cdc.DeleteTicket, Before: rail.Ticket{ID: 1, Run: 0xff00015748, Seat: 258, From: 2, To: 255, Status: rail.Held}},
		{Op: cdc.TruncateTickets},
		{Op: cdc.PutRun, Run: rail.Run{ID: paid.Run, Stops: 4, Cancelled: true, ClassSeats: []rail.ClassSize{10, 300}}},
		{Op: cdc.DeleteRun, Run: rail.Run{ID: paid.Run}},
		{Op: cdc.TruncateRuns},
		{Op: cdc.SetEdition, Edition: rail.Edition{Version: 2, LastDay: 22344}},
	}
	prev, part, end := rail.Position{Time: 1000, LSN: 100}, rail.Position{Time: 1005, LSN: 150, Part: 1}, rail.Position{Time: 1007, LSN: 300}

	read, err := cdc.DecodeBatch(format1Batch)
	require.NoError(t, err)
	got := map[rail.Position][]cdc.Change{}
	require.NoError(t, read.Each(func(at rail.Position, changes cdc.Changes) (err error) {
		got[at], err = cdctest.List(changes)
		return err
	}))
	require.Equal(t, map[rail.Position][]cdc.Change{part: want, end: nil}, got)

	written := cdc.Batch{Prev: prev, End: prev}
	written.Add(part, encodeChanges(want))
	written.Add(end, nil)
	require.Equal(t, format1Batch, written.Encode())
}

func encodeChanges(list []cdc.Change) (changes cdc.Changes) {
	for i := range list {
		changes = changes.Append(&list[i])
	}
	return changes
}

func TestFormat1OfACheckpoint(t *testing.T) {
	changes, err := cdc.RecordContent(cdctest.Format1Chunk)
	require.NoError(t, err)
	got, err := cdctest.List(changes)
	require.NoError(t, err)
	require.Equal(t, []cdc.Change{
		{Op: cdc.SetEdition, Edition: rail.Edition{Version: 2, LastDay: 22344}},
		{Op: cdc.PutRun, Run: rail.Run{ID: 0x015748, Stops: 4, ClassSeats: []rail.ClassSize{10, 300}}},
		{Op: cdc.InsertTicket, After: rail.Ticket{Run: 0x015748, Seat: 5, From: 1, To: 3, Status: rail.Paid}},
	}, got)
}

func TestStoredStatusNumbersAreFixed(t *testing.T) {
	for i, name := range strings.Fields("held paid collected entered exited cancelled expired refunded changed") {
		require.Equal(t, name, rail.Status(i+1).String())
	}
}

func TestDamageToARecordIsSeen(t *testing.T) {
	for i := range 8 * len(format1Batch) {
		flipped := slices.Clone(format1Batch)
		flipped[i/8] ^= 1 << (i % 8)
		_, err := cdc.DecodeBatch(flipped)
		require.ErrorIs(t, err, cdc.ErrDamaged)
		_, err = cdc.DecodeBatch(format1Batch[:i/8])
		require.ErrorIs(t, err, cdc.ErrDamaged)
	}
	_, err := cdc.DecodeBatch(cdc.AppendChecksum([]byte{cdc.Format + 1}))
	require.ErrorContains(t, err, "upgrade seatgrid")
}

// FuzzBatch adds a checksum to its input, or next to none would get past that check.
func FuzzBatch(f *testing.F) {
	f.Add(format1Batch[:len(format1Batch)-4])
	f.Add(cdctest.Unhex("01 000000 000000 000000 ffffffffffffffff7f"))
	f.Fuzz(func(t *testing.T, record []byte) {
		var (
			batch cdc.Batch
			err   error
		)
		cdctest.RequireFrugal(t, len(record), func() {
			_, _ = cdc.DecodeBatch(record)
			if batch, err = cdc.DecodeBatch(cdc.AppendChecksum(slices.Clip(record))); err == nil {
				var change cdc.Change
				err = batch.Each(func(_ rail.Position, changes cdc.Changes) error { return changes.Each(&change, func(*cdc.Change) {}) })
			}
		})
		if err == nil {
			again, err := cdc.DecodeBatch(batch.Encode())
			require.NoError(t, err)
			require.Equal(t, batch, again)
		}
	})
}

func FuzzChanges(f *testing.F) {
	batch, err := cdc.DecodeBatch(format1Batch)
	require.NoError(f, err)
	require.NoError(f, batch.Each(func(_ rail.Position, changes cdc.Changes) error {
		f.Add([]byte(changes))
		return nil
	}))
	f.Add(cdctest.Unhex("05 0000000000 ff ff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		cdctest.RequireFrugal(t, len(data), func() { _ = cdc.Changes(data).Each(new(cdc.Change), func(*cdc.Change) {}) })
		if list, err := cdctest.List(data); err == nil {
			again, err := cdctest.List(encodeChanges(list))
			require.NoError(t, err)
			require.Equal(t, list, again)
		}
	})
}
