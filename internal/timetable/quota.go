package timetable

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Block is a range of seats, from First up to but not including End, that a quota keeps back.
type Block struct {
	First, End rail.Seat
	// Reuse says that once a seat of the block has any ticket, its unsold pieces are on sale to everyone.
	Reuse bool
}

type quotaRule struct {
	trainMatch
	timed      bool // the rule says when a run goes on sale
	daysBefore rail.Date
	opensAt    Seconds
	blocks     []blockRule
}

type blockRule struct {
	line    int
	class   string
	coaches []int
	seats   int
	boardAt []word
	asFarAs []word
	release Seconds // before the train leaves its first stop; negative for never
	reuse   bool
}

// quota is a quota rule fitted to one trip's stops and seats.
type quota struct {
	*quotaRule
	kept []keptBlock // in the order of their seats
}

type keptBlock struct {
	Block
	boarding stopSet
	reach    rail.Stop // a ride must start before this stop and get as far as it; 0 for any ride
	release  Seconds
}

type stopSet [4]uint64

func (s *stopSet) add(stop rail.Stop)      { s[stop/64] |= 1 << (stop % 64) }
func (s *stopSet) has(stop rail.Stop) bool { return s[stop/64]>>(stop%64)&1 != 0 }

// Rationed reports whether Sale may keep back any of the trip's free seats.
func (t *Trip) Rationed() bool { return t.quota != nil || t.Withdrawn }

// SaleOpens returns the moment a run goes on sale. It reports false when the plan sets none.
func (t *Timetable) SaleOpens(trip *Trip, day rail.Date) (rail.Instant, bool) {
	if trip.quota == nil || !trip.quota.timed {
		return 0, false
	}
	origin := t.zones[trip.Calls[0].Station]
	return origin.wallClock(origin.date(t.Departs(trip, day, 1))-trip.quota.daysBefore, trip.quota.opensAt), true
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

func (r *yamlReader) quotaRule(n *yaml.Node, p *Plan) quotaRule {
	f := r.fields(n, "match!", "on_sale", "blocks")
	rule := quotaRule{trainMatch: r.trainMatch(f["match"]), timed: f["on_sale"] != nil}
	sale := r.fields(f["on_sale"], "days_before!", "at")
	rule.daysBefore = rail.Date(r.number(sale["days_before"], 0, 3660))
	if at := r.word(sale["at"]); at.text != "" {
		var ok bool
		if rule.opensAt, ok = parseClock(at.text); !ok || rule.opensAt >= rail.SecondsPerDay {
			r.failAt(at.line, `%q should be a time of day such as "08:30"`, at.text)
		}
	}
	for _, n := range r.list(f["blocks"]) {
		block := r.blockRule(n, p)
		for _, other := range rule.blocks {
			if other.class == block.class && slices.ContainsFunc(block.coaches, func(c int) bool { return slices.Contains(other.coaches, c) }) {
				r.failAt(block.line, "this block shares a coach with the one on line %d", other.line)
			}
		}
		rule.blocks = append(rule.blocks, block)
	}
	return rule
}

func (r *yamlReader) blockRule(n *yaml.Node, p *Plan) blockRule {
	f := r.fields(n, "class!", "coaches", "seats", "board_at", "as_far_as", "release_hours", "reuse")
	block := blockRule{
		line:    n.Line,
		class:   r.class(r.word(f["class"]), p),
		coaches: r.coachNumbers(f["coaches"]),
		seats:   r.number(f["seats"], 1, rail.MaxSeats),
		boardAt: r.words(f["board_at"]),
		asFarAs: r.words(f["as_far_as"]),
		release: -1,
		reuse:   r.flag(f["reuse"]),
	}
	if f["release_hours"] != nil {
		const secondsPerHundredth, longest = 36, 1 << 30
		block.release = Seconds(min(r.decimal(f["release_hours"], 2)*secondsPerHundredth, longest))
	}
	if (block.seats == 0) == (block.coaches == nil) {
		r.failAt(n.Line, "a block needs either `coaches` or `seats`")
	}
	if block.boardAt == nil && block.asFarAs == nil {
		r.failAt(n.Line, "a block needs `board_at` or `as_far_as`, to say whom it is kept for")
	}
	return block
}

// quota fits a rule to a trip. A block whose stops or seats the trip lacks is left out.
func (b *binder) quota(rule *quotaRule, trip *Trip) *quota {
	q := &quota{quotaRule: rule}
	// Named coaches go first, so that a number of seats is taken from what they leave.
	for _, byCoach := range []bool{true, false} {
		for i := range rule.blocks {
			block := &rule.blocks[i]
			if byCoach != (block.coaches != nil) {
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
	if !rule.timed && q.kept == nil {
		return nil
	}
	return q
}

// entitlement works out which of a trip's rides a block is kept for.
func (b *binder) entitlement(block *blockRule, trip *Trip) (kept keptBlock, fits bool) {
	kept.release = block.release
	for i, call := range trip.Calls {
		stop := rail.Stop(i + 1)
		if fits && kept.reach == 0 && b.names(block.asFarAs, trip, stop) {
			kept.reach = stop
		}
		if call.Board && (block.boardAt == nil || b.names(block.boardAt, trip, stop)) {
			kept.boarding.add(stop)
			fits = true
		}
	}
	return kept, fits && (block.asFarAs == nil || kept.reach != 0)
}

// names reports whether any of the words means this stop of the trip.
func (b *binder) names(words []word, trip *Trip, stop rail.Stop) bool {
	named := false
	for _, w := range words { // all of them, so that a misspelt one is always reported
		switch fold(w.text) {
		case "origin":
			named = named || stop == 1
		case "terminus":
			named = named || int(stop) == len(trip.Calls)
		default:
			place := b.place(w)
			named = named || place != nil && place.has(trip.Calls[stop-1].Station)
		}
	}
	return named
}

// seatsFor returns a block's seats, or nil when the consist lacks any of them. A number of seats
// is taken from the end of the class.
func (q *quota) seatsFor(block *blockRule, consist *Consist) []Block {
	class, ok := consist.Class(block.class)
	if !ok {
		return nil
	}
	var ranges []Block
	for _, number := range block.coaches {
		first, ok := consist.Seat(class, number, 1)
		if !ok {
			return nil
		}
		ranges = append(ranges, Block{first, first + rail.Seat(consist.coachOf(first).Seats), block.reuse})
	}
	floor := consist.Classes[class].First
	end := floor + rail.Seat(consist.Classes[class].Seats)
	wanted := rail.Seat(block.seats)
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
			ranges = append(ranges, Block{end - n, end, block.reuse})
			wanted -= n
		}
		end = below.First
	}
	return ranges
}
