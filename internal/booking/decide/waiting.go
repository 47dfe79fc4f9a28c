package decide

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// waitingPassengers is the orders that each passenger has on one run's waitlist.
type waitingPassengers map[rail.DocumentHash][]*resolvedOrder

func (w waitingPassengers) add(o *resolvedOrder) {
	for i := range o.partySize() {
		if document := o.order.Documents.At(i); document != nobody {
			w[document] = append(w[document], o)
		}
	}
}

// has reports whether one of an order's passengers already waits for its class on some of its legs.
// Waiting for another class is allowed, since whichever comes first will do.
func (w waitingPassengers) has(o *resolvedOrder) bool {
	sameWait := func(other *resolvedOrder) bool {
		return other.class == o.class && periodOf(&other.ride).overlaps(&o.ride)
	}
	for i := range o.partySize() {
		if slices.ContainsFunc(w[o.order.Documents.At(i)], sameWait) {
			return true
		}
	}
	return false
}
