package index

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Kind is the kind of the grid's entries that are passengers.
const Kind grid.Kind = 1

var le = binary.LittleEndian

// Hash places a passenger in the grid. The document's hash is the key in Olric.
func Hash(d rail.DocumentHash) grid.Hash { return grid.HashKey(d[:]) }

// entry is a ticket in 32 bytes. A run's id has 40 bits, and is split in two to avoid padding.
type entry struct {
	id       rail.TicketID
	document rail.DocumentHash
	runLow   uint32
	seat     rail.Seat
	runHigh  uint8
	from, to rail.Stop
	status   rail.Status
}

func pack(t *rail.Ticket) entry {
	return entry{
		id: t.ID, document: t.Document, runLow: uint32(t.Run), runHigh: uint8(t.Run >> 32),
		seat: t.Seat, from: t.From, to: t.To, status: t.Status,
	}
}

// used reports whether a slot holds a ticket. No ticket has the zero status.
func (e *entry) used() bool { return e.status != 0 }

func (e *entry) ticket() rail.Ticket {
	run := rail.RunID(e.runHigh)<<32 | rail.RunID(e.runLow)
	return rail.Ticket{ID: e.id, Run: run, Document: e.document, Seat: e.seat, From: e.from, To: e.to, Status: e.status}
}

// rank is the number by which entries are sorted. A document's hash is already uniform, so its first
// four bytes will do. Two passengers may share a rank.
func rank(d *rail.DocumentHash) uint32 { return le.Uint32(d[:]) }

// maxInline is how many tickets of one passenger stay in the table. A program that sells a million
// under one placeholder number would otherwise make every change scan them all.
const maxInline = 48

// Table is one copy's live tickets. The zero value is empty.
//
// It is a hash table with linear probing, kept sorted. Two things always hold:
//
//   - Entries stand in order of rank, so a passenger's tickets are close together.
//   - Each entry is at or after its home slot, with no free slot between the two.
//
// A search starts at the home slot and stops at a free slot or a higher rank. That stays short even
// when the table is 70 to 87% full. Any number of goroutines may read a table while none changes it.
type Table struct {
	// entries has no pointers, so the garbage collector never scans it.
	entries []entry
	// homes is how many slots can be a home slot. Those after them take what is pushed off the end.
	homes int
	// inline counts the used slots of entries.
	inline int
	// spilled has the passengers who went past maxInline. Such a passenger has nothing in entries.
	spilled map[rail.DocumentHash]map[rail.TicketID]entry
}

// home scales a document's rank to a slot, so that a higher rank never has an earlier home.
func (t *Table) home(d *rail.DocumentHash) int {
	return int(uint64(rank(d)) * uint64(t.homes) >> 32)
}

// span returns the slots from first up to end that hold the document's rank. If there are none, both
// are the slot where it would go.
func (t *Table) span(d *rail.DocumentHash) (first, end int) {
	r := rank(d)
	first = t.home(d)
	for first < len(t.entries) && t.entries[first].used() && rank(&t.entries[first].document) < r {
		first++
	}
	end = first
	for end < len(t.entries) && t.entries[end].used() && rank(&t.entries[end].document) == r {
		end++
	}
	return first, end
}

// Len counts the tickets.
func (t *Table) Len() int {
	n := t.inline
	for _, tickets := range t.spilled {
		n += len(tickets)
	}
	return n
}

// Put adds or replaces a live ticket.
func (t *Table) Put(ticket *rail.Ticket) {
	if tickets := t.spilled[ticket.Document]; tickets != nil {
		tickets[ticket.ID] = pack(ticket)
		return
	}
	if 8*(t.inline+1) > 7*t.homes { // more than 7/8 full
		t.resize(t.homes + t.homes/4 + 8)
	}
	first, end := t.span(&ticket.Document)
	for i := first; i < end; i++ {
		if e := &t.entries[i]; e.id == ticket.ID && e.document == ticket.Document {
			*e = pack(ticket)
			return
		}
	}
	// Make room at end, by shifting the entries between there and the next free slot.
	free := end
	for free < len(t.entries) && t.entries[free].used() {
		free++
	}
	if free == len(t.entries) {
		t.extend()
	}
	copy(t.entries[end+1:free+1], t.entries[end:free])
	t.entries[end] = pack(ticket)
	t.inline++
	if end-first >= maxInline {
		t.spill(ticket.Document)
	}
}

// extend adds overflow slots. Plain append would add a quarter of the table.
func (t *Table) extend() {
	longer := make([]entry, len(t.entries)+max(64, len(t.entries)-t.homes))
	copy(longer, t.entries)
	t.entries = longer
}

// spill moves a passenger's tickets from the slots to a map of their own.
func (t *Table) spill(d rail.DocumentHash) {
	tickets := map[rail.TicketID]entry{}
	for _, e := range slices.Collect(t.entriesOf(d)) {
		t.Remove(d, e.id)
		tickets[e.id] = e
	}
	if t.spilled == nil {
		t.spilled = map[rail.DocumentHash]map[rail.TicketID]entry{}
	}
	t.spilled[d] = tickets
}

// Remove forgets a ticket, if it is there.
func (t *Table) Remove(d rail.DocumentHash, id rail.TicketID) {
	if tickets := t.spilled[d]; tickets != nil {
		delete(tickets, id)
		if len(tickets) == 0 {
			delete(t.spilled, d)
		}
		return
	}
	first, end := t.span(&d)
	for i := first; i < end; i++ {
		if t.entries[i].id != id || t.entries[i].document != d {
			continue
		}
		// Close the gap: each later entry that is not in its home slot moves back by one.
		for ; i+1 < len(t.entries) && t.entries[i+1].used() && t.home(&t.entries[i+1].document) <= i; i++ {
			t.entries[i] = t.entries[i+1]
		}
		t.entries[i] = entry{}
		t.inline--
		return
	}
}

// resize spreads the entries over a number of homes in one pass.
func (t *Table) resize(homes int) {
	old := t.entries
	t.entries = make([]entry, homes+min(homes/8, 256))
	t.homes = homes
	next := 0 // the slot after the last one filled
	for i := range old {
		if e := &old[i]; e.used() {
			next = max(next, t.home(&e.document))
			if next == len(t.entries) {
				t.extend()
			}
			t.entries[next] = *e
			next++
		}
	}
}

// entriesOf yields a passenger's entries.
func (t *Table) entriesOf(d rail.DocumentHash) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		first, end := t.span(&d)
		for i := first; i < end; i++ {
			if t.entries[i].document == d && !yield(t.entries[i]) {
				return
			}
		}
		for _, e := range t.spilled[d] {
			if !yield(e) {
				return
			}
		}
	}
}

// all yields every entry.
func (t *Table) all() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for i := range t.entries {
			if t.entries[i].used() && !yield(t.entries[i]) {
				return
			}
		}
		for _, tickets := range t.spilled {
			for _, e := range tickets {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Shrink gives back the memory of removed tickets, if the table is less than about two thirds full.
func (t *Table) Shrink() {
	if 3*t.inline < 2*t.homes-64 {
		t.resize(t.inline + t.inline/4 + 8)
	}
}
