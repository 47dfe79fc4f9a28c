package compute

import (
	"errors"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/timetable"
)

var errDamaged = errors.New("damaged run data")

const (
	runHeadBytes = 16
	// maxTableBytes refuses input that would unpack to far more than a partition can hold: an
	// unsold run of 64 stops and 16 classes takes 48 bytes here and 64 KB in memory.
	maxTableBytes = 256 << 20
)

// Get returns a run in its binary form.
func (r *Runs) Get(hash grid.Hash) (key string, value []byte, ok bool) {
	for s := range r.all() {
		if Hash(s.id()) == hash {
			return Key(s.id()), r.appendRun(nil, s), true
		}
	}
	return "", nil, false
}

// AppendBinary writes every run. Pair tables are left for the reader to derive.
func (r *Runs) AppendBinary(b []byte) ([]byte, error) {
	for s := range r.all() {
		b = r.appendRun(b, s)
	}
	return b, nil
}

func (r *Runs) appendRun(b []byte, s *slot) []byte {
	seats := &r.seats[s.seats]
	b = le.AppendUint32(le.AppendUint64(b, uint64(s.id())), uint32(seats.excess))
	b = append(b, byte(s.stops), s.classes, byte(s.state&cancelled), byte(min(len(seats.taken), 1)))
	for _, end := range seats.ends {
		b = le.AppendUint16(b, uint16(end))
	}
	b = slices.Grow(b, 8*len(seats.taken))
	for _, word := range seats.taken {
		b = le.AppendUint64(b, word)
	}
	return b
}

// UnmarshalBinary replaces the runs.
func (r *Runs) UnmarshalBinary(b []byte) error {
	next := LoadRuns()
	for len(b) > 0 {
		if len(b) < runHeadBytes || b[13] > timetable.MaxClasses || len(b) < runHeadBytes+2*int(b[13]) {
			return errDamaged
		}
		id, state, sold := timetable.RunID(le.Uint64(b)), slotState(b[14]), b[15] != 0
		seats := Seats{excess: int32(le.Uint32(b[8:])), stops: timetable.Stop(b[12]), ends: make([]timetable.Seat, b[13])}
		b = b[runHeadBytes:]
		for i := range seats.ends {
			seats.ends[i], b = timetable.Seat(le.Uint16(b)), b[2:]
		}
		if id>>40 != 0 || !slices.IsSorted(seats.ends) || seats.size() > timetable.MaxSeats ||
			sold && len(b) < 8*seats.words() || 2*len(next.tables) > maxTableBytes {
			return errDamaged
		}
		if sold {
			seats.taken = make([]uint64, seats.words())
			for i := range seats.taken {
				seats.taken[i] = le.Uint64(b[8*i:])
			}
			b = b[8*len(seats.taken):]
		}
		next.insert(id, seats).state |= state & cancelled
	}
	next.Settle()
	*r = *next
	return nil
}
