package timetable

import (
	"cmp"
	"slices"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Block is a range of seats, from First up to but not including End, that a quota keeps back.
type Block struct {
	First, End rail.Seat
	// Reuse says that once a seat of the block has any ticket, its unsold pieces are on sale to everyone.
	Reuse bool
}

// quota is a quota rule fitted to one trip's stops and seats.
type quota struct {
	*plan.QuotaRule
	blocks []fittedBlock // in the order of their seats
}

// fittedBlock is a range of one trip's seats, with the rides that it is kept for.
type fittedBlock struct {
	Block
	boarding stopSet      // a ride must start at one of these stops
	reach    rail.Stop    // a ride must start before this stop and get as far as it; 0 for any ride
	release  rail.Seconds // as plan.BlockRule.Release
}

// stopSet has one bit for each rail.Stop.
type stopSet [4]uint64

func (s *stopSet) add(stop rail.Stop)      { s[stop/64] |= 1 << (stop % 64) }
func (s *stopSet) has(stop rail.Stop) bool { return s[stop/64]>>(stop%64)&1 != 0 }

// Rationed reports whether Sale may keep back any of the trip's free seats.
func (t *Trip) Rationed() bool { return t.quota != nil || t.Withdrawn }

// SaleOpens returns the moment a run goes on sale. It reports false when the plan sets none.
func (t *Timetable) SaleOpens(trip *Trip, day rail.Date) (rail.Instant, bool) {
	if trip.quota == nil || !trip.quota.Timed {
		return 0, false
	}
	origin := t.zones[trip.Calls[0].Station]
	return origin.WallClock(origin.Date(t.Departs(trip, day, 1))-trip.quota.DaysBefore, trip.quota.OpensAt), true
}

// Sale is the quota rule that the count and the allocator share. It reports whether the run is on
// sale, and appends to dst the seats that this ride may not have now, in order and without overlap.
func (t *Timetable) Sale(dst []Block, trip *Trip, day rail.Date, from, to rail.Stop, now rail.Instant) (withheld []Block, open bool) {
	if trip.Withdrawn {
		return dst, false
	}
	if trip.quota == nil {
		return dst, true
	}
	if opens, timed := t.SaleOpens(trip, day); timed && now < opens {
		return dst, false
	}
	untilDeparture := t.Departs(trip, day, 1) - now
	for i := range trip.quota.blocks {
		k := &trip.quota.blocks[i]
		released := k.release >= 0 && untilDeparture <= rail.Instant(k.release)
		entitled := k.boarding.has(from) && (k.reach == 0 || from < k.reach && to >= k.reach)
		if !released && !entitled {
			dst = append(dst, k.Block)
		}
	}
	return dst, true
}

// quota fits a rule to a trip. A block whose stops or seats the trip lacks is left out.
func (b *binder) quota(rule *plan.QuotaRule, trip *Trip) *quota {
	q := &quota{QuotaRule: rule}
	// Named coaches go first, so that a number of seats is taken from what they leave.
	for _, byCoach := range []bool{true, false} {
		for i := range rule.Blocks {
			block := &rule.Blocks[i]
			if byCoach != (block.Coaches != nil) {
				continue
			}
			b.checkUnnumbered(block, trip)
			fitted, fits := b.entitlement(block, trip)
			ranges := q.seatsFor(block, trip.Consist)
			if !fits || ranges == nil {
				b.misfits[block] = append(b.misfits[block], trip.Train)
				continue
			}
			b.fitted[block] = true
			for _, seats := range ranges {
				fitted.Block = seats
				q.blocks = append(q.blocks, fitted)
			}
			slices.SortFunc(q.blocks, func(a, b fittedBlock) int { return cmp.Compare(a.First, b.First) })
		}
	}
	if !rule.Timed && q.blocks == nil {
		return nil
	}
	return q
}

// checkUnnumbered refuses a block that needs to tell one place of an unnumbered class from another. A kept
// trip has the consist of an earlier plan, and must not make this one an error.
func (b *binder) checkUnnumbered(block *plan.BlockRule, trip *Trip) {
	consist := trip.Consist
	class, ok := consist.Class(block.Class)
	if ok && !trip.Kept && consist.Classes[class].Unnumbered && (block.Coaches != nil || block.Reuse) {
		b.FailAt(block.Line, "class %s is unnumbered in the consist %s, so a block of it takes `seats`, and neither `coaches` nor `reuse`",
			block.Class, consist.Name)
	}
}

// entitlement works out which of a trip's rides a block is kept for.
func (b *binder) entitlement(block *plan.BlockRule, trip *Trip) (fitted fittedBlock, fits bool) {
	fitted.release = block.Release
	for i, call := range trip.Calls {
		stop := rail.Stop(i + 1)
		if fits && fitted.reach == 0 && b.names(block.AsFarAs, trip, stop) {
			fitted.reach = stop
		}
		if call.Board && (block.BoardAt == nil || b.names(block.BoardAt, trip, stop)) {
			fitted.boarding.add(stop)
			fits = true
		}
	}
	return fitted, fits && (block.AsFarAs == nil || fitted.reach != 0)
}

// names reports whether any of the words means this stop of the trip.
func (b *binder) names(words []input.Word, trip *Trip, stop rail.Stop) bool {
	named := false
	for _, w := range words { // all of them, so that a misspelt one is always reported
		switch input.Fold(w.Text) {
		case "origin":
			named = named || stop == 1
		case "terminus":
			named = named || int(stop) == len(trip.Calls)
		default:
			place := b.t.Places.Resolve(w, &b.Faults)
			named = named || place != nil && place.Has(trip.Calls[stop-1].Station)
		}
	}
	return named
}

// seatsFor returns a block's seats, or nil when the consist lacks any of them. A number of seats
// is taken from the end of the class.
func (q *quota) seatsFor(block *plan.BlockRule, consist *Consist) []Block {
	class, ok := consist.Class(block.Class)
	if !ok {
		return nil
	}
	var ranges []Block
	for _, number := range block.Coaches {
		first, ok := consist.Seat(class, number, 1)
		if !ok {
			return nil
		}
		ranges = append(ranges, Block{first, first + rail.Seat(consist.CoachOf(first).Seats), block.Reuse})
	}
	if block.Seats > 0 {
		return q.lastFreeSeats(consist.Classes[class], block)
	}
	return ranges
}

// lastFreeSeats takes a block's number of seats from the end of a class, passing over those that other
// blocks have. It returns nil if too few are left.
func (q *quota) lastFreeSeats(class plan.ClassSeats, block *plan.BlockRule) []Block {
	var ranges []Block
	wanted := rail.Seat(block.Seats)
	end := class.First + rail.Seat(class.Seats) // the seats from here on are dealt with
	takeDownTo := func(first rail.Seat) {
		if n := min(wanted, end-first); n > 0 {
			ranges = append(ranges, Block{end - n, end, block.Reuse})
			wanted -= n
		}
	}
	for _, other := range slices.Backward(q.blocks) {
		if class.First <= other.First && other.First < end {
			takeDownTo(other.End)
			end = other.First
		}
	}
	takeDownTo(class.First)
	if wanted > 0 {
		return nil
	}
	return ranges
}
