package compute

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// Disrupt replaces a run's disruption, and takes its closed seats off sale. A run that has left memory
// is ignored.
func (r *Runs) Disrupt(id rail.RunID, disruption rail.EncodedDisruption) {
	s := r.find(id, Hash(id))
	if s == nil {
		return
	}
	if len(disruption) == 0 {
		delete(r.disruptions, id)
	} else {
		if r.disruptions == nil {
			r.disruptions = map[rail.RunID]rail.EncodedDisruption{}
		}
		r.disruptions[id] = slices.Clone(disruption)
	}
	r.closeSeats(s)
}

// closeSeats makes a run's seats and counts follow its disruption.
func (r *Runs) closeSeats(s *slot) {
	disruption, _ := r.disruptions[s.id()].Decode() // the journal and a transfer have checked it
	seats := &r.seats[s.seats]
	before := seats.closed
	seats.Close(disruption.Closed)
	if !slices.Equal(before, seats.closed) {
		r.table(s).recount(seats)
	}
}

// Close takes exactly these seats off sale. Tickets on them keep their claims.
func (s *Seats) Close(seats []rail.Seat) {
	s.closed = nil
	for _, seat := range seats {
		if seat >= s.size() {
			continue
		}
		if s.closed == nil {
			s.closed = make([]uint64, (int(s.size())+63)/64)
		}
		s.closed[seat/64] |= 1 << (seat % 64)
	}
}

// IsClosed reports whether a seat is off sale. The seat must exist.
func (s *Seats) IsClosed(seat rail.Seat) bool { return s.closedIn(int(seat/64))&(1<<(seat%64)) != 0 }

// openIn counts the seats in [first, end) that are not closed.
func (s *Seats) openIn(first, end rail.Seat) int {
	open := int(end - first)
	for word, closed := range s.closed {
		open -= bits.OnesCount64(closed & within(word, first, end))
	}
	return open
}

// closedIn returns the closed seats of a word.
func (s *Seats) closedIn(word int) uint64 {
	if s.closed == nil {
		return 0
	}
	return s.closed[word]
}

// appendDisrupted writes every run that is cancelled or has a disruption:
//
//	8 bytes  the run's id
//	1        whether it is cancelled
//	uvarint  the length of its disruption, which follows
func (r *Runs) appendDisrupted(b []byte) []byte {
	for i := range r.slots {
		s := &r.slots[i]
		if !s.live() {
			continue
		}
		disruption := r.disruptions[s.id()]
		if s.state&cancelled == 0 && disruption == nil {
			continue
		}
		b = le.AppendUint64(b, uint64(s.id()))
		b = append(b, byte(s.state&cancelled))
		b = appendDisruption(b, disruption)
	}
	return b
}

// readDisrupted appends the runs that appendDisrupted wrote.
func readDisrupted(entries []running.Entry, b []byte) ([]running.Entry, error) {
	const headBytes = 9
	for len(b) > 0 {
		if len(b) < headBytes {
			return nil, errDamaged
		}
		entry := running.Entry{Run: rail.RunID(le.Uint64(b)), Cancelled: b[8] != 0}
		var err error
		if entry.Disruption, b, err = cutDisruption(b[headBytes:]); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func appendDisruption(b []byte, disruption rail.EncodedDisruption) []byte {
	return append(binary.AppendUvarint(b, uint64(len(disruption))), disruption...)
}

// cutDisruption reads what appendDisruption wrote, and returns the bytes after it.
func cutDisruption(b []byte) (d rail.Disruption, rest []byte, err error) {
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return d, nil, errDamaged
	}
	b = b[n:]
	d, err = rail.EncodedDisruption(b[:size]).Decode()
	return d, b[size:], err
}
