package compute

import (
	"errors"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

var errDamaged = errors.New("damaged run data")

const (
	tableHeadBytes = 8
	runHeadBytes   = 16
	claimBytes     = 7
	// unnumberedBit is free in a class's end, which is at most rail.MaxSeats.
	unnumberedBit = 1 << 15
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
	b = le.AppendUint64(b, uint64(r.sweptBy))
	for s := range r.all() {
		b = r.appendRun(b, s)
	}
	return b, nil
}

// appendRun writes one run, in little-endian order:
//
//	8 bytes  the run's id
//	4        the number of counted claims
//	1 each   its stops, its classes, whether it is cancelled, and whether its bits follow
//	2 each   Seats.ends, with unnumberedBit set for an unnumbered class
//	8 each   Seats.taken, unless the run has never sold
//	7 each   the counted claims: seat (2), leg (1) and tickets (4)
//	uvarint  the length of its disruption, which follows
func (r *Runs) appendRun(b []byte, s *slot) []byte {
	seats := &r.seats[s.seats]
	b = le.AppendUint64(b, uint64(s.id()))
	claimsAt, claims := len(b), uint32(0)
	b = le.AppendUint32(b, 0) // filled in once they are written
	b = append(b, byte(s.stops), s.classes, byte(s.state&cancelled), byte(min(len(seats.taken), 1)))
	for class, end := range seats.ends {
		if seats.unnumbered.has(rail.Class(class)) {
			end |= unnumberedBit
		}
		b = le.AppendUint16(b, uint16(end))
	}
	b = slices.Grow(b, 8*len(seats.taken))
	for _, word := range seats.taken {
		b = le.AppendUint64(b, word)
	}
	for at, tickets := range seats.countedClaims() {
		b = le.AppendUint16(b, uint16(at.seat))
		b = append(b, at.leg)
		b = le.AppendUint32(b, uint32(tickets))
		claims++
	}
	le.PutUint32(b[claimsAt:], claims)
	return appendDisruption(b, r.disruptions[s.id()])
}

// UnmarshalBinary replaces the runs.
func (r *Runs) UnmarshalBinary(b []byte) error {
	if len(b) < tableHeadBytes {
		return errDamaged
	}
	next := LoadRuns()
	next.sweptBy = rail.Instant(le.Uint64(b))
	b = b[tableHeadBytes:]
	for len(b) > 0 {
		if len(b) < runHeadBytes || b[13] > rail.MaxClasses || len(b) < runHeadBytes+2*int(b[13]) {
			return errDamaged
		}
		id := rail.RunID(le.Uint64(b))
		state := slotState(b[14])
		sold := b[15] != 0
		claims := int(le.Uint32(b[8:]))
		seats := Seats{stops: rail.Stop(b[12]), ends: make([]rail.Seat, b[13])}
		b = b[runHeadBytes:]
		for i := range seats.ends {
			end := rail.Seat(le.Uint16(b))
			seats.ends[i] = end &^ unnumberedBit
			if end&unnumberedBit != 0 {
				seats.unnumbered |= 1 << i
			}
			b = b[2:]
		}
		if id>>40 != 0 || !slices.IsSorted(seats.ends) ||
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
		if len(b)/claimBytes < claims {
			return errDamaged
		}
		for range claims {
			at, tickets := seatLeg{rail.Seat(le.Uint16(b)), b[2]}, int32(le.Uint32(b[3:]))
			if seats.has(at) && seats.Unnumbered(at.seat) {
				seats.addRiders(at, tickets)
			} else {
				seats.addExtra(at, tickets)
			}
			b = b[claimBytes:]
		}
		disruption, rest, err := cutDisruption(b)
		if err != nil {
			return errDamaged
		}
		b = rest
		next.insert(id, seats).state |= state & cancelled
		next.Disrupt(id, disruption.Encode())
	}
	next.Settle()
	*r = *next
	return nil
}
