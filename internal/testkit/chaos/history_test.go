package chaos

import (
	"slices"
	"sort"
	"time"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// ticket is a live ticket. No two share a seat, so counts follow from overlaps alone.
type ticket struct {
	id        rail.TicketID
	run       rail.RunID
	seat      rail.Seat
	from, to  rail.Stop
	passenger int
}

// runState is the live tickets of a run or a passenger after one transaction. The transaction
// committed at some moment between sent and known.
type runState struct {
	tickets     []ticket
	claims      []legacy.Claim // in place of tickets, in the history of a followed database
	sent, known time.Time
}

// history is every state that a run or a passenger has had. One writer owns it.
type history struct{ states []runState }

func newHistory() *history { return &history{states: []runState{{}}} }

func (h *history) live() []ticket { return h.states[len(h.states)-1].tickets }

func (h *history) record(ended, sold []ticket, sent, known time.Time) {
	tickets := slices.DeleteFunc(slices.Clone(h.live()), func(t ticket) bool { return slices.Contains(ended, t) })
	h.states = append(h.states, runState{tickets: append(tickets, sold...), sent: sent, known: known})
}

// allowed returns the states that a reply may show: it must reflect every commit up to floor, and
// cannot reflect one that was sent after it arrived.
func (h *history) allowed(floor, arrived time.Time) []runState {
	first := sort.Search(len(h.states), func(i int) bool { return h.states[i].known.After(floor) }) - 1
	end := sort.Search(len(h.states), func(i int) bool { return h.states[i].sent.After(arrived) })
	return h.states[first:max(first, end)]
}

// remaining counts a ride's free seats by class.
func (s runState) remaining(consist *timetable.Consist, from, to rail.Stop) map[string]int {
	counts := map[string]int{}
	for _, class := range consist.Classes {
		counts[class.Name] = class.Seats
	}
	for _, t := range s.tickets {
		if t.from < to && from < t.to {
			counts[consist.Classes[consist.Locate(t.seat).Class].Name]--
		}
	}
	return counts
}

func ids(tickets []ticket) (sorted []rail.TicketID) {
	for _, t := range tickets {
		sorted = append(sorted, t.id)
	}
	slices.Sort(sorted)
	return sorted
}
