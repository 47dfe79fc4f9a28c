// Package index finds a passenger's live tickets by document, and holds the gates' rules.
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

// entry is a ticket in 32 bytes. It is unused while status is zero.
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
	return entry{t.ID, t.Document, uint32(t.Run), t.Seat, uint8(t.Run >> 32), t.From, t.To, t.Status}
}

func (e *entry) ticket() rail.Ticket {
	run := rail.RunID(e.runHigh)<<32 | rail.RunID(e.runLow)
	return rail.Ticket{ID: e.id, Run: run, Document: e.document, Seat: e.seat, From: e.from, To: e.to, Status: e.status}
}

// rank orders the table. A document's hash is already uniform.
func rank(d *rail.DocumentHash) uint32 { return le.Uint32(d[:]) }

// maxInline is how many tickets of one passenger stay in the table. A program that sells a million
// under one placeholder number would otherwise make every change scan them all.
const maxInline = 48

// Table is one copy's live tickets. The zero value is empty.
//
// It is an ordered hash table: entries stand in order of rank, each at or after its home slot with
// no gap between. A search stops at the first higher rank, so the table can be 70 to 87% full.
type Table struct {
	entries []entry // no pointers, so the collector never scans it
	homes   int     // entries beyond this only take overflow
	inline  int
	crowds  map[rail.DocumentHash]map[rail.TicketID]entry
}

func (t *Table) home(d *rail.DocumentHash) int {
	return int(uint64(rank(d)) * uint64(t.homes) >> 32)
}

// span returns the slots that hold the document's rank, or where it would go.
func (t *Table) span(d *rail.DocumentHash) (first, end int) {
	r := rank(d)
	for first = t.home(d); first < len(t.entries) && t.entries[first].status != 0 && rank(&t.entries[first].document) < r; {
		first++
	}
	for end = first; end < len(t.entries) && t.entries[end].status != 0 && rank(&t.entries[end].document) == r; {
		end++
	}
	return first, end
}

// Len counts the tickets.
func (t *Table) Len() int {
	n := t.inline
	for _, crowd := range t.crowds {
		n += len(crowd)
	}
	return n
}

// Put adds or replaces a live ticket.
func (t *Table) Put(ticket *rail.Ticket) {
	if crowd := t.crowds[ticket.Document]; crowd != nil {
		crowd[ticket.ID] = pack(ticket)
		return
	}
	if 8*(t.inline+1) > 7*t.homes {
		t.resize(t.homes + t.homes/4 + 8)
	}
	first, end := t.span(&ticket.Document)
	for i := first; i < end; i++ {
		if e := &t.entries[i]; e.id == ticket.ID && e.document == ticket.Document {
			*e = pack(ticket)
			return
		}
	}
	free := end
	for free < len(t.entries) && t.entries[free].status != 0 {
		free++
	}
	if free == len(t.entries) {
		t.extend()
	}
	copy(t.entries[end+1:free+1], t.entries[end:free])
	t.entries[end] = pack(ticket)
	if t.inline++; end-first >= maxInline {
		t.crowdOut(ticket.Document)
	}
}

// extend adds overflow slots. Plain append would add a quarter of the table.
func (t *Table) extend() {
	longer := make([]entry, len(t.entries)+max(64, len(t.entries)-t.homes))
	copy(longer, t.entries)
	t.entries = longer
}

func (t *Table) crowdOut(d rail.DocumentHash) {
	crowd := map[rail.TicketID]entry{}
	for _, e := range slices.Collect(t.of(d)) {
		t.Remove(d, e.id)
		crowd[e.id] = e
	}
	if t.crowds == nil {
		t.crowds = map[rail.DocumentHash]map[rail.TicketID]entry{}
	}
	t.crowds[d] = crowd
}

// Remove forgets a ticket, if it is there.
func (t *Table) Remove(d rail.DocumentHash, id rail.TicketID) {
	if crowd := t.crowds[d]; crowd != nil {
		if delete(crowd, id); len(crowd) == 0 {
			delete(t.crowds, d)
		}
		return
	}
	for i, end := t.span(&d); i < end; i++ {
		if t.entries[i].id != id || t.entries[i].document != d {
			continue
		}
		for ; i+1 < len(t.entries) && t.entries[i+1].status != 0 && t.home(&t.entries[i+1].document) <= i; i++ {
			t.entries[i] = t.entries[i+1]
		}
		t.entries[i] = entry{}
		t.inline--
		return
	}
}

// resize spreads the entries over a number of homes in one pass.
func (t *Table) resize(homes int) {
	old, next := t.entries, 0
	t.entries, t.homes = make([]entry, homes+min(homes/8, 256)), homes
	for i := range old {
		if e := &old[i]; e.status != 0 {
			if next = max(next, t.home(&e.document)); next == len(t.entries) {
				t.extend()
			}
			t.entries[next] = *e
			next++
		}
	}
}

// of yields a passenger's entries.
func (t *Table) of(d rail.DocumentHash) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for i, end := t.span(&d); i < end; i++ {
			if t.entries[i].document == d && !yield(t.entries[i]) {
				return
			}
		}
		for _, e := range t.crowds[d] {
			if !yield(e) {
				return
			}
		}
	}
}

func (t *Table) all() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for i := range t.entries {
			if t.entries[i].status != 0 && !yield(t.entries[i]) {
				return
			}
		}
		for _, crowd := range t.crowds {
			for _, e := range crowd {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Over says whether a ride ended long enough ago to be forgotten.
type Over func(run rail.RunID, to rail.Stop) bool

// Expired returns the tickets whose rides are over. It only reads, so queries can go on beside it.
func (t *Table) Expired(over Over) (expired []rail.Ticket) {
	for e := range t.all() {
		if ticket := e.ticket(); over(ticket.Run, ticket.To) {
			expired = append(expired, ticket)
		}
	}
	return expired
}

// Shrink gives back the memory of removed tickets.
func (t *Table) Shrink() {
	if 3*t.inline < 2*t.homes-64 {
		t.resize(t.inline + t.inline/4 + 8)
	}
}

func (t *Table) find(d rail.DocumentHash, id rail.TicketID) (entry, bool) {
	if crowd := t.crowds[d]; crowd != nil {
		e, ok := crowd[id]
		return e, ok
	}
	for e := range t.of(d) {
		if e.id == id {
			return e, true
		}
	}
	return entry{}, false
}

// Diff reports each ticket in which t differs from want, apart from those that are over.
func (t *Table) Diff(want *Table, over Over, report func(ticket rail.Ticket, what string)) {
	differs := func(e entry, what string) {
		if ticket := e.ticket(); !over(ticket.Run, ticket.To) {
			report(ticket, what)
		}
	}
	found := 0
	for w := range want.all() {
		e, ok := t.find(w.document, w.id)
		if !ok {
			differs(w, "the ticket is missing from the index")
			continue
		}
		if found++; e != w {
			differs(w, "the ticket differs in the index")
		}
	}
	if found == t.Len() {
		return
	}
	for e := range t.all() {
		if _, ok := want.find(e.document, e.id); !ok {
			differs(e, "the ticket should not be in the index")
		}
	}
}
