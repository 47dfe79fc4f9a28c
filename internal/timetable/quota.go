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
	kept []keptBlock // in the order of their seats
}

type keptBlock struct {
	Block
	boarding stopSet
	reach    rail.Stop // a ride must start before this stop and get as far as it; 0 for any ride
	release  rail.Seconds
}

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
	for i := range trip.quota.kept {
		k := &trip.quota.kept[i]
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
			kept, fits := b.entitlement(block, trip)
			ranges := q.seatsFor(block, trip.Consist)
			if !fits || ranges == nil {
				b.misfits[block] = append(b.misfits[block], trip.Train)
				continue
			}
			b.fitted[block] = true
			for _, kept.Block = range ranges {
				q.kept = append(q.kept, kept)
			}
			slices.SortFunc(q.kept, func(a, b keptBlock) int { return cmp.Compare(a.First, b.First) })
		}
	}
	if !rule.Timed && q.kept == nil {
		return nil
	}
	return q
}

// entitlement works out which of a trip's rides a block is kept for.
func (b *binder) entitlement(block *plan.BlockRule, trip *Trip) (kept keptBlock, fits bool) {
	kept.release = block.Release
	for i, call := range trip.Calls {
		stop := rail.Stop(i + 1)
		if fits && kept.reach == 0 && b.names(block.AsFarAs, trip, stop) {
			kept.reach = stop
		}
		if call.Board && (block.BoardAt == nil || b.names(block.BoardAt, trip, stop)) {
			kept.boarding.add(stop)
			fits = true
		}
	}
	return kept, fits && (block.AsFarAs == nil || kept.reach != 0)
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
	floor := consist.Classes[class].First
	end := floor + rail.Seat(consist.Classes[class].Seats)
	wanted := rail.Seat(block.Seats)
	for i := len(q.kept) - 1; wanted > 0; i-- {
		below := Block{First: floor, End: floor}
		if i >= 0 && q.kept[i].First >= end {
			continue
		} else if i >= 0 && q.kept[i].First >= floor {
			below = q.kept[i].Block
		}
		if end == floor {
			return nil
		}
		if n := min(wanted, end-below.End); n > 0 {
			ranges = append(ranges, Block{end - n, end, block.Reuse})
			wanted -= n
		}
		end = below.First
	}
	return ranges
}
