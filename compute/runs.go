package compute

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Kind is the kind of the grid's entries that are runs.
const Kind grid.Kind = 0

var le = binary.LittleEndian

func runKey(id rail.RunID) (key [8]byte) {
	le.PutUint64(key[:], uint64(id))
	return key
}

// Key returns a run's key in Olric.
func Key(id rail.RunID) string {
	key := runKey(id)
	return string(key[:])
}

// Hash places a run in the grid.
func Hash(id rail.RunID) grid.Hash {
	key := runKey(id)
	return grid.HashKey(key[:])
}

type slotState uint8

const (
	// used is set once a slot has held a run, and is never cleared.
	used slotState = 1 << iota
	cancelled
	// deleted marks a removed run. The slot stays used, so that a search goes on past it.
	deleted
	// irregular marks a run with extra claims, so that listing such runs need not load the seats.
	irregular
)

// slot has all that a query needs to find a run's counts, in a quarter of a cache line.
type slot struct {
	idLow   uint32
	idHigh  uint8
	stops   rail.Stop
	classes uint8
	state   slotState
	table   uint32 // start in Runs.tables
	seats   uint32 // index in Runs.seats
}

func (s *slot) id() rail.RunID { return rail.RunID(s.idHigh)<<32 | rail.RunID(s.idLow) }

func (s *slot) live() bool { return s.state&(used|deleted) == used }

// Runs is one copy's runs. The zero value is empty.
type Runs struct {
	slots []slot // open addressing, at most two thirds used
	// tables holds the runs' pair tables end to end, and seats their bits. Both only grow, and keep
	// what deleted and reshaped runs left behind until Sweep packs them.
	tables []uint16
	seats  []Seats
	live   int // how many slots are used and not deleted
	// disruptions has an entry for each live run that has one.
	disruptions map[rail.RunID]rail.EncodedDisruption
	// loading defers the pair tables to Settle.
	loading bool
	// revision changes whenever a run comes, goes or changes its shape.
	revision uint64
	// sweptBy is the railway time by which every run that Sweep removed had ended.
	sweptBy rail.Instant
}

// LoadRuns returns an empty table that takes many tickets quickly, and answers after Settle.
func LoadRuns() *Runs { return &Runs{loading: true} }

// Settle ends the loading: it frees spare capacity, and derives the pair tables.
func (r *Runs) Settle() {
	r.loading = false
	r.tables = slices.Clone(r.tables)
	r.seats = slices.Clone(r.seats)
	for s := range r.all() {
		r.table(s).recount(&r.seats[s.seats])
	}
}

// Len counts the runs.
func (r *Runs) Len() int { return r.live }

func (r *Runs) all() iter.Seq[*slot] {
	return func(yield func(*slot) bool) {
		for i := range r.slots {
			if s := &r.slots[i]; s.live() && !yield(s) {
				return
			}
		}
	}
}

// probe returns the run's slot, or the unused one where it belongs. r.slots must not be empty.
func (r *Runs) probe(id rail.RunID, hash grid.Hash) *slot {
	for i := hash.Slot(len(r.slots)); ; i = (i + 1) & (len(r.slots) - 1) {
		if s := &r.slots[i]; s.state == 0 || s.id() == id {
			return s
		}
	}
}

func (r *Runs) find(id rail.RunID, hash grid.Hash) *slot {
	if len(r.slots) > 0 {
		if s := r.probe(id, hash); s.live() {
			return s
		}
	}
	return nil
}

// table returns the run's pair table, or nil if it has none.
func (r *Runs) table(s *slot) pairTable {
	if s.stops > maxTableStops || r.loading {
		return nil
	}
	return r.tables[s.table:][:pairs(s.stops)*int(s.classes)]
}

// Put opens a run, or changes its status or shape. It keeps the tickets that the run has, also those
// that came while it was absent.
func (r *Runs) Put(run rail.Run) {
	seats := NewSeats(run)
	s := r.find(run.ID, Hash(run.ID))
	if s == nil {
		s = r.insert(run.ID, seats)
	} else if old := &r.seats[s.seats]; !old.sameShape(&seats) {
		seats.adoptClaims(old)
		*old = Seats{}
		s = r.insert(run.ID, seats)
		r.closeSeats(s)
	}
	s.state &^= cancelled
	if run.Cancelled {
		s.state |= cancelled
	}
}

// insert adds a run, or replaces it. It may move every slot.
func (r *Runs) insert(id rail.RunID, seats Seats) *slot {
	if 3*(len(r.seats)+1) > 2*len(r.slots) {
		old := r.slots
		r.slots = make([]slot, max(16, 2*len(old)))
		for i := range old {
			if s := &old[i]; s.live() {
				*r.probe(s.id(), Hash(s.id())) = *s
			}
		}
	}
	s := r.probe(id, Hash(id))
	if !s.live() {
		r.live++
	}
	*s = slot{
		idLow: uint32(id), idHigh: uint8(id >> 32), stops: seats.stops, classes: uint8(len(seats.ends)),
		state: used, table: uint32(len(r.tables)), seats: uint32(len(r.seats)),
	}
	r.seats = append(r.seats, seats)
	r.tables = append(r.tables, make([]uint16, tableSize(&seats))...)
	r.table(s).recount(&seats)
	s.noteExtraClaims(&seats)
	r.revision++
	return s
}

func (s *slot) noteExtraClaims(seats *Seats) {
	s.state &^= irregular
	if seats.extra != nil {
		s.state |= irregular
	}
}

// absent reports whether the slot only keeps the tickets of a run that Postgres does not have.
func (s *slot) absent() bool { return s.stops == 0 }

// Delete removes a run. Live tickets that it leaves behind are kept, and count again if it returns.
func (r *Runs) Delete(id rail.RunID) {
	s := r.find(id, Hash(id))
	if s == nil {
		return
	}
	delete(r.disruptions, id)
	if seats := &r.seats[s.seats]; seats.extra != nil || seats.anyTaken() || seats.riders.any() {
		r.Put(rail.Run{ID: id})
	} else {
		r.remove(s)
	}
}

// DeleteAll is Delete for every run.
func (r *Runs) DeleteAll() {
	for _, s := range slices.Clone(r.slots) { // Delete may move the slots
		if s.live() {
			r.Delete(s.id())
		}
	}
}

func (r *Runs) remove(s *slot) {
	r.seats[s.seats] = Seats{}
	delete(r.disruptions, s.id())
	s.state |= deleted
	r.live--
	r.revision++
}

// Take gives a live ticket its seat; hash is that of its run.
func (r *Runs) Take(t *rail.Ticket, hash grid.Hash) {
	s := r.find(t.Run, hash)
	if s == nil {
		s = r.insert(t.Run, Seats{})
	}
	r.claim(s, t, +1)
}

// Free undoes Take. A run that has left memory is ignored.
func (r *Runs) Free(t *rail.Ticket, hash grid.Hash) {
	if s := r.find(t.Run, hash); s != nil {
		r.claim(s, t, -1)
	}
}

func (r *Runs) claim(s *slot, t *rail.Ticket, tickets int32) {
	seats := &r.seats[s.seats]
	seats.claimRide(t.Seat, t.From, t.To, tickets, r.table(s))
	r.claimsChanged(s, seats)
}

func (r *Runs) claimsChanged(s *slot, seats *Seats) {
	s.noteExtraClaims(seats)
	if s.absent() && seats.extra == nil {
		r.remove(s)
	}
}

// FreeAll forgets every ticket.
func (r *Runs) FreeAll() {
	for s := range r.all() {
		seats := &r.seats[s.seats]
		seats.taken, seats.extra, seats.riders = nil, nil, nil
		r.table(s).recount(seats)
		r.claimsChanged(s, seats)
	}
}

// Sweep removes the runs that are over, which had ended by the given time. Once removed runs exceed
// a sixteenth of the live ones, it rebuilds the table to free their memory.
func (r *Runs) Sweep(by rail.Instant, over func(rail.RunID) bool) {
	r.sweptBy = max(r.sweptBy, by)
	for s := range r.all() {
		if over(s.id()) {
			r.remove(s)
		}
	}
	if len(r.seats) <= r.live+r.live/16 {
		return
	}
	packed := LoadRuns()
	for s := range r.all() {
		packed.insert(s.id(), r.seats[s.seats]).state = s.state
	}
	packed.Settle()
	packed.revision = r.revision + 1
	packed.sweptBy = r.sweptBy
	packed.disruptions = r.disruptions
	*r = *packed
}

// Diff reports each run in which r differs from want, apart from those that are over.
func (r *Runs) Diff(want *Runs, over func(rail.RunID) bool, report func(run rail.RunID, what string)) {
	for w := range want.all() {
		s := r.find(w.id(), Hash(w.id()))
		switch {
		case over(w.id()):
		case s == nil && w.absent() && w.state&irregular == 0: // neither has the run, or tickets for it
		case s == nil:
			report(w.id(), "the run is missing")
		case s.stops != w.stops || s.classes != w.classes || !r.seats[s.seats].sameShape(&want.seats[w.seats]):
			report(w.id(), "its stops or classes differ")
		case !r.seats[s.seats].sameTickets(&want.seats[w.seats]):
			report(w.id(), "its seats differ")
		case !slices.Equal(r.disruptions[w.id()], want.disruptions[w.id()]):
			report(w.id(), "its delays, skipped stops or closed seats differ")
		case !slices.Equal(r.table(s), want.table(w)):
			report(w.id(), "its counts differ")
		case s.state != w.state:
			report(w.id(), "its status differs")
		}
	}
	for s := range r.all() {
		if !over(s.id()) && want.find(s.id(), Hash(s.id())) == nil {
			report(s.id(), "the run should not exist")
		}
	}
}
