package reseat

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// ticket is a live or displaced ticket, as its row has it.
type ticket struct {
	ID rail.TicketID
	// Party is the same for the tickets of one order. It is the lowest of their ids.
	Party         rail.TicketID
	Class         string
	Coach, Number int // plan.NoCoach and plan.NoSeat where the row has none
	From, To      rail.Stop
	Status        rail.Status
}

// train is the seats that a run has now.
type train struct {
	consist *timetable.Consist
	stops   rail.Stop
	closed  map[rail.Seat]bool
}

// seatMap gives tickets their seats.
type seatMap map[rail.TicketID]rail.Seat

// plan returns the seat of every ticket that has one afterwards. A ticket moves only if its own seat is
// gone, and is left out only if no open seat of its class is free for its whole ride.
func (tr train) plan(tickets []ticket) seatMap {
	kept := seatMap{}
	var staying []ticket
	moving := map[rail.Class][]ticket{}
	for _, t := range tickets {
		if seat, ok := tr.keptSeat(t); ok {
			kept[t.ID] = seat
			staying = append(staying, t)
		} else if class, ok := tr.consist.Class(t.Class); ok {
			moving[class] = append(moving[class], t)
		}
	}

	layout := seating.NewLayout(tr.consist)
	seats := maps.Clone(kept)
	for class, movers := range moving {
		if tr.consist.Classes[class].Unnumbered {
			maps.Copy(seats, tr.planUnnumbered(class, movers))
			continue
		}
		chosen := tr.newChooser(layout, class, staying, kept).byParty(movers)
		if len(chosen) < len(movers) {
			// Sitting together matters less than having a seat.
			packed := tr.newChooser(layout, class, staying, kept).tightly(movers)
			if seatsMore(movers, packed, chosen) {
				chosen = packed
			}
		}
		maps.Copy(seats, chosen)
	}
	return seats
}

// formerSeat returns the seat that the ticket's row names, if the consist has it. An unnumbered
// class has no seats.
func (tr train) formerSeat(t ticket) (rail.Seat, bool) {
	class, ok := tr.consist.Class(t.Class)
	if !ok || tr.consist.Classes[class].Unnumbered {
		return 0, false
	}
	return tr.consist.Seat(class, t.Coach, t.Number)
}

// keptSeat returns the ticket's seat if it need not move. A passenger who has left the train is not
// moved out of a closed seat.
func (tr train) keptSeat(t ticket) (rail.Seat, bool) {
	seat, exists := tr.formerSeat(t)
	return seat, exists && t.Status.Live() && (!tr.closed[seat] || t.Status == rail.Exited)
}

// The order in which tickets get the free seats.
const (
	rankBoarded = iota
	rankPaid
	rankUnpaid
	ranks
)

func (t ticket) rank() int {
	switch t.Status {
	case rail.Entered, rail.Exited:
		return rankBoarded
	case rail.Held:
		return rankUnpaid
	default:
		return rankPaid
	}
}

// seatsMore reports whether a seats more of the tickets than b, comparing rank by rank.
func seatsMore(tickets []ticket, a, b seatMap) bool {
	count := func(seats seatMap) []int {
		seated := make([]int, ranks)
		for _, t := range tickets {
			if _, ok := seats[t.ID]; ok {
				seated[t.rank()]++
			}
		}
		return seated
	}
	return slices.Compare(count(a), count(b)) > 0
}

// chooser is one attempt at seating the tickets of one class.
type chooser struct {
	train
	layout seating.Layout
	class  rail.Class
	// taken has the closed seats as sold from end to end.
	taken compute.Seats
	// partySeat has a seat of each party that has one in this class.
	partySeat map[rail.TicketID]rail.Seat
	chosen    seatMap
}

func (tr train) newChooser(layout seating.Layout, class rail.Class, staying []ticket, kept seatMap) *chooser {
	c := &chooser{
		train: tr, layout: layout, class: class,
		taken:     compute.NewSeats(rail.Run{Stops: tr.stops, ClassSeats: tr.consist.ClassSeats()}),
		partySeat: map[rail.TicketID]rail.Seat{}, chosen: seatMap{},
	}
	for seat := range tr.closed {
		c.taken.Take(seat, 1, tr.stops)
	}
	for _, t := range staying {
		seat := kept[t.ID]
		if tr.consist.CoachOf(seat).Class == class {
			c.taken.Take(seat, t.From, t.To)
			c.partySeat[t.Party] = seat
		}
	}
	return c
}

// free lists the seats that are free for a ticket's ride. Quotas do not apply: a passenger with a ticket
// comes before one who may buy later.
func (c *chooser) free(t ticket) []rail.Seat {
	return c.taken.OnSale(nil, c.class, t.From, t.To, nil)
}

func (c *chooser) give(t ticket, seat rail.Seat) {
	c.taken.Take(seat, t.From, t.To)
	c.partySeat[t.Party] = seat
	c.chosen[t.ID] = seat
}

// byParty seats whole parties in order of boarding. Within a rank, a party that does not fit as a whole
// waits for the others, and then gets what is left.
func (c *chooser) byParty(tickets []ticket) seatMap {
	for rank := range ranks {
		var split []ticket
		for _, party := range partiesOf(tickets, rank) {
			if !c.seatParty(party) {
				split = append(split, party...)
			}
		}
		for _, t := range split {
			c.seatParty([]ticket{t})
		}
	}
	return c.chosen
}

// partiesOf groups the tickets of one rank into parties that share a ride, in order of boarding.
func partiesOf(tickets []ticket, rank int) (parties [][]ticket) {
	byRideAndParty := func(a, b ticket) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(b.To, a.To), cmp.Compare(a.Party, b.Party))
	}
	tickets = slices.DeleteFunc(slices.Clone(tickets), func(t ticket) bool { return t.rank() != rank })
	slices.SortStableFunc(tickets, byRideAndParty)
	for len(tickets) > 0 {
		size := 1
		for size < min(len(tickets), seating.MaxParty) && byRideAndParty(tickets[0], tickets[size]) == 0 {
			size++
		}
		parties = append(parties, tickets[:size])
		tickets = tickets[size:]
	}
	return parties
}

// seatParty seats all of the tickets, which share a ride, or none.
func (c *chooser) seatParty(party []ticket) bool {
	first := party[0]
	free := c.free(first)
	if len(free) < len(party) {
		return false
	}
	seats := c.formerSeats(party, free)
	if companion, ok := c.partySeat[first.Party]; seats == nil && ok {
		seats = c.nearest(free, companion)
	}
	if seats == nil {
		seats = c.layout.Choose(&c.taken, free, seating.Party{Size: len(party), From: first.From, To: first.To})
	}
	for i, t := range party {
		c.give(t, seats[i])
	}
	return true
}

// formerSeats returns the seats that displaced tickets had, if all of them are free again.
func (c *chooser) formerSeats(party []ticket, free []rail.Seat) (seats []rail.Seat) {
	for _, t := range party {
		seat, exists := c.formerSeat(t)
		if !exists || !slices.Contains(free, seat) || slices.Contains(seats, seat) {
			return nil
		}
		seats = append(seats, seat)
	}
	return seats
}

// nearest sorts seats by their distance from a seat: first in coaches, and then in seats.
func (c *chooser) nearest(seats []rail.Seat, to rail.Seat) []rail.Seat {
	apart := func(a, b int) int { return max(a-b, b-a) }
	coach := c.consist.CoachOf(to).Number
	slices.SortStableFunc(seats, func(a, b rail.Seat) int {
		return cmp.Or(
			cmp.Compare(apart(c.consist.CoachOf(a).Number, coach), apart(c.consist.CoachOf(b).Number, coach)),
			cmp.Compare(apart(int(a), int(to)), apart(int(b), int(to))))
	})
	return seats
}

// tightly seats as many tickets as it can, one by one. Each, in order of alighting, takes the seat that
// was vacated last. On empty seats no other choice fits more rides.
func (c *chooser) tightly(tickets []ticket) seatMap {
	tickets = slices.Clone(tickets)
	slices.SortStableFunc(tickets, func(a, b ticket) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.To, b.To), cmp.Compare(b.From, a.From), cmp.Compare(a.Party, b.Party))
	})
	for _, t := range tickets {
		free := c.free(t)
		if len(free) == 0 {
			continue
		}
		c.give(t, slices.MinFunc(free, func(a, b rail.Seat) int {
			firstA, lastA := c.taken.Gap(a, t.From, t.To)
			firstB, lastB := c.taken.Gap(b, t.From, t.To)
			return cmp.Or(cmp.Compare(firstB, firstA), cmp.Compare(lastA, lastB))
		}))
	}
	return c.chosen
}
