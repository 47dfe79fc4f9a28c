// Package seating chooses which of the seats on sale a party gets. [NewLayout] prepares a consist once,
// [Layouts] caches the result, and [Layout.Choose] makes each choice. It does no I/O.
package seating

import (
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Wishes is what a passenger may wish for.
var Wishes = [...]orderdb.Wish{"window", "aisle", "lower", "middle", "upper"}

// features has a bit for each of Wishes.
type features uint8

func featureOf(wish orderdb.Wish) features {
	if i := slices.Index(Wishes[:], wish); i >= 0 {
		return 1 << i
	}
	return 0
}

// Layout says where each seat of a consist is. Its index is the rail.Seat.
type Layout []seatPlace

type seatPlace struct {
	// row is the seat's number in a coach without rows.
	coach, row int32
	features   features
	// afterAisle says that an aisle parts the seat from the one before it in its row.
	afterAisle bool
}

// NewLayout prepares a consist for choosing seats.
func NewLayout(c *timetable.Consist) (l Layout) {
	for _, class := range c.Classes {
		for i := range rail.Seat(class.Seats) {
			place := c.Locate(class.First + i)
			s := seatPlace{coach: int32(place.Coach), row: int32(place.Row), features: featureOf(orderdb.Wish(place.Berth))}
			if place.Row == 0 {
				s.row = int32(place.Number)
			}
			if place.Window {
				s.features |= featureOf("window")
			}
			if place.Aisle {
				s.features |= featureOf("aisle")
				s.afterAisle = strings.Contains(c.CoachOf(class.First+i).Row, " "+place.Letter)
			}
			l = append(l, s)
		}
	}
	return l
}

// Party is what seats are chosen for.
type Party struct {
	Size     int
	Wishes   []orderdb.Wish // by passenger, or empty
	From, To rail.Stop
	// Kept is the blocks that quotas keep now. A ride that may have such seats takes them first.
	Kept []timetable.Block
}

// A choice's score is the sum of its faults, each weighing more than all lighter ones together.
const (
	perSeatBetween = 1 << 0
	perLegWasted   = 1 << 16
	perOpenSeat    = 1 << 28
	perParting     = 1 << 32
	perWishUnmet   = 1 << 37
	perRowApart    = 1 << 41
	perCoachApart  = 1 << 57
)

// parting says how far two seats of a party, the second after the first, are from side by side: 1 if
// the aisle is between them, and 2 if someone else's seat is.
func (l Layout) parting(first, second rail.Seat) int64 {
	switch {
	case second != first+1:
		return 2
	case l[second].afterAisle:
		return 1
	}
	return 0
}

// SideBySide reports whether seats are next to each other in one row, with no aisle or other seat between.
func (l Layout) SideBySide(seats []rail.Seat) bool {
	seats = slices.Sorted(slices.Values(seats))
	for i := 1; i < len(seats); i++ {
		a, b := l[seats[i-1]], l[seats[i]]
		if a.coach != b.coach || a.row != b.row || l.parting(seats[i-1], seats[i]) != 0 {
			return false
		}
	}
	return true
}

// Choose returns a seat for each passenger. onSale must be in order, and have at least as many seats as
// the party needs.
//
// It slides a window of the party's size along onSale, and takes the window with the lowest score: the
// fewest coaches, then the fewest rows, the most wishes met, the fewest strangers and aisles between
// its seats, the most seats that quotas keep, and the tightest fit, which leaves long gaps for long rides.
// The window's sums are updated as seats enter and leave it, so a choice takes one pass.
func (l Layout) Choose(seats *compute.Seats, onSale []rail.Seat, p Party) []rail.Seat {
	if seats.Unnumbered(onSale[0]) {
		return slices.Clone(onSale[:p.Size]) // its places are all alike
	}
	var (
		// wanted counts the party's wishes, and offered the window's seats that meet each.
		wanted, offered [len(Wishes)]int64
		// costs is a ring with the cost of each seat in the window, and cost is their sum.
		costs [MaxParty]int64
		cost  int64
		// coachChanges counts the neighbours in the window that are in different coaches.
		coachChanges int64
		// partings sums the parting of the neighbours in the window.
		partings int64
		// best is the first index of the best window so far.
		best      int
		bestScore int64 = -1
	)
	for _, wish := range p.Wishes {
		tally(&wanted, featureOf(wish), +1)
	}
	for last, seat := range onSale {
		first := last - p.Size + 1
		slot := &costs[last%p.Size]
		cost -= *slot
		*slot = p.cost(seats, seat)
		cost += *slot
		if last > 0 && l[seat].coach != l[onSale[last-1]].coach {
			coachChanges++
		}
		if first > 0 && l[onSale[first]].coach != l[onSale[first-1]].coach {
			coachChanges--
		}
		if last > 0 {
			partings += l.parting(onSale[last-1], seat)
		}
		if first > 0 {
			partings -= l.parting(onSale[first-1], onSale[first])
		}
		var unmet int64
		if len(p.Wishes) > 0 {
			tally(&offered, l[seat].features, +1)
			if first > 0 {
				tally(&offered, l[onSale[first-1]].features, -1)
			}
			for i := range wanted {
				unmet += max(wanted[i]-offered[i], 0)
			}
		}
		if first < 0 {
			continue // the window is not full yet
		}
		seatsBetween := int64(int(seat-onSale[first]) + 1 - p.Size)
		score := coachChanges*perCoachApart + unmet*perWishUnmet + partings*perParting + cost + seatsBetween*perSeatBetween
		if coachChanges == 0 {
			score += int64(l[seat].row-l[onSale[first]].row) * perRowApart
		}
		if bestScore < 0 || score < bestScore {
			best, bestScore = first, score
		}
		if score == 0 {
			break // nothing can beat it
		}
	}
	return l.matchWishes(slices.Clone(onSale[best:best+p.Size]), p.Wishes)
}

// tally adds n to the count of each feature in f.
func tally(counts *[len(Wishes)]int64, f features, n int64) {
	for i := range counts {
		counts[i] += int64(f>>i&1) * n
	}
}

// cost is the part of a score that one seat has by itself: the free legs that the ride would leave on
// either side of it, and whether it is open to all rides when the party could have had a kept one.
func (p *Party) cost(seats *compute.Seats, seat rail.Seat) int64 {
	first, last := seats.Gap(seat, p.From, p.To)
	cost := int64(last-first-(p.To-p.From)) * perLegWasted
	if len(p.Kept) > 0 && !slices.ContainsFunc(p.Kept, func(b timetable.Block) bool { return b.First <= seat && seat < b.End }) {
		cost += perOpenSeat
	}
	return cost
}

// matchWishes orders the seats so that as many passengers as can have their wish.
func (l Layout) matchWishes(seats []rail.Seat, wishes []orderdb.Wish) []rail.Seat {
	var granted [MaxParty]bool
	for passenger, wish := range wishes {
		for i, seat := range seats {
			if !granted[i] && l[seat].features&featureOf(wish) != 0 {
				seats[passenger], seats[i] = seats[i], seats[passenger]
				granted[passenger] = true
				break
			}
		}
	}
	return seats
}

// MaxParty is the most passengers that one order may seat.
const MaxParty = 9
