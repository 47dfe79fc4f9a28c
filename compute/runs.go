package compute

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/timetable"
)

// Kind is the kind of the grid's entries that are runs.
const Kind grid.Kind = 0

var le = binary.LittleEndian

func runKey(id timetable.RunID) (key [8]byte) {
	le.PutUint64(key[:], uint64(id))
	return key
}

// Key returns a run's key in Olric.
func Key(id timetable.RunID) string {
	key := runKey(id)
	return string(key[:])
}

// Hash places a run in the grid.
func Hash(id timetable.RunID) grid.Hash {
	key := runKey(id)
	return grid.HashKey(key[:])
}

type slotState uint8

const (
	used slotState = 1 << iota
	cancelled
	deleted
	// oversold mirrors Seats.excess, so that a query need not load the seats.
	oversold
)

// slot has all that a query needs to find a run's counts, in a quarter of a cache line.
type slot struct {
	idLow   uint32
	idHigh  uint8
	stops   timetable.Stop
	classes uint8
	state   slotState
	table   uint32 // start in Runs.tables
	seats   uint32 // index in Runs.seats
}

func (s *slot) id() timetable.RunID { return timetable.RunID(s.idHigh)<<32 | timetable.RunID(s.idLow) }

func (s *slot) live() bool { return s.state&(used|deleted) == used }

// Runs is one copy's runs. The zero value is empty.
type Runs struct {
	slots  []slot // open addressing, at most two thirds used
	tables []uint16
	// seats and tables keep what deleted and reshaped runs left behind until the next Sweep.
	seats []Seats
	live  int
	// loading defers the pair tables to Settle.
	loading bool
}

// LoadRuns returns an empty table that takes many tickets quickly, and answers after Settle.
func LoadRuns() *Runs { return &Runs{loading: true} }

// Settle ends the loading.
func (r *Runs) Settle() {
	r.loading, r.tables, r.seats = false, slices.Clone(r.tables), slices.Clone(r.seats)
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

// probe returns the run's slot, or the unused one where it belongs. There must be slots.
func (r *Runs) probe(id timetable.RunID, hash grid.Hash) *slot {
	for i := hash.Slot(len(r.slots)); ; i = (i + 1) & (len(r.slots) - 1) {
		if s := &r.slots[i]; s.state == 0 || s.id() == id {
			return s
		}
	}
}

func (r *Runs) find(id timetable.RunID, hash grid.Hash) *slot {
	if len(r.slots) > 0 {
		if s := r.probe(id, hash); s.live() {
			return s
		}
	}
	return nil
}

func (r *Runs) table(s *slot) pairTable {
	if s.stops > maxTableStops || r.loading {
		return nil
	}
	return r.tables[s.table:][:pairs(s.stops)*int(s.classes)]
}

// Put opens a run or changes its status. A run whose shape is the same keeps its tickets.
func (r *Runs) Put(run timetable.Run) {
	seats := NewSeats(run)
	s := r.find(run.ID, Hash(run.ID))
	if s == nil || !r.seats[s.seats].sameShape(&seats) {
		s = r.insert(run.ID, seats)
	}
	if s.state &^= cancelled; run.Cancelled {
		s.state |= cancelled
	}
}

func (r *Runs) insert(id timetable.RunID, seats Seats) *slot {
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
	r.seats, r.tables = append(r.seats, seats), append(r.tables, make([]uint16, tableSize(&seats))...)
	r.table(s).recount(&seats)
	s.noteExcess(&seats)
	return s
}

func (s *slot) noteExcess(seats *Seats) {
	if s.state &^= oversold; seats.excess != 0 {
		s.state |= oversold
	}
}

// Delete removes a run.
func (r *Runs) Delete(id timetable.RunID) {
	if s := r.find(id, Hash(id)); s != nil {
		r.remove(s)
	}
}

func (r *Runs) remove(s *slot) {
	r.seats[s.seats], s.state = Seats{}, s.state|deleted
	r.live--
}

// Take gives a live ticket its seat; hash is that of its run. A run that has left memory is ignored.
func (r *Runs) Take(t *timetable.Ticket, hash grid.Hash) { r.flip(t, hash, +1) }

// Free undoes Take.
func (r *Runs) Free(t *timetable.Ticket, hash grid.Hash) { r.flip(t, hash, -1) }

func (r *Runs) flip(t *timetable.Ticket, hash grid.Hash, tickets int32) {
	if s := r.find(t.Run, hash); s != nil {
		seats := &r.seats[s.seats]
		seats.flip(t.Seat, t.From, t.To, tickets, r.table(s))
		s.noteExcess(seats)
	}
}

// FreeAll forgets every ticket.
func (r *Runs) FreeAll() {
	for s := range r.all() {
		seats := &r.seats[s.seats]
		seats.taken, seats.excess = nil, 0
		r.table(s).recount(seats)
		s.noteExcess(seats)
	}
}

// Sweep removes the runs that are over, and gives their memory back once that is worth a copy.
func (r *Runs) Sweep(over func(timetable.RunID) bool) {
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
	*r = *packed
}

// Diff reports each run in which r differs from want, apart from those that are over.
func (r *Runs) Diff(want *Runs, over func(timetable.RunID) bool, report func(run timetable.RunID, what string)) {
	for w := range want.all() {
		switch s := r.find(w.id(), Hash(w.id())); {
		case over(w.id()):
		case s == nil:
			report(w.id(), "the run is missing")
		case s.stops != w.stops || s.classes != w.classes || !r.seats[s.seats].sameShape(&want.seats[w.seats]):
			report(w.id(), "its stops or classes differ")
		case !r.seats[s.seats].sameTickets(&want.seats[w.seats]):
			report(w.id(), "its seats differ")
		case !slices.Equal(r.table(s), want.table(w)):
			report(w.id(), "its counts differ")
		case s.state != w.state:
			report(w.id(), "its status differs")
		case w.state&oversold != 0:
			report(w.id(), "Postgres itself holds overlapping tickets; refund one, then run `seatgrid migrate`")
		}
	}
	for s := range r.all() {
		if !over(s.id()) && want.find(s.id(), Hash(s.id())) == nil {
			report(s.id(), "the run should not exist")
		}
	}
}
