package index

import "github.com/seatgrid/seatgrid/internal/rail"

// Over says whether a ride ended long enough ago to be forgotten.
type Over func(run rail.RunID, to rail.Stop) bool

// Expired returns the tickets whose rides are over. It only reads, so queries can go on beside it.
func (t *Table) Expired(over Over) (expired []rail.Ticket) {
	for e := range t.all() {
		if ticket := e.ticket(); over(ticket.Run, ticket.To) {
			expired = append(expired, ticket)
		}
	}
	return expired
}

// find returns one ticket of a passenger.
func (t *Table) find(d rail.DocumentHash, id rail.TicketID) (entry, bool) {
	if tickets := t.spilled[d]; tickets != nil {
		e, ok := tickets[id]
		return e, ok
	}
	for e := range t.entriesOf(d) {
		if e.id == id {
			return e, true
		}
	}
	return entry{}, false
}

// Diff reports each ticket in which t differs from want. It leaves out those whose rides are over,
// because two copies need not forget them at the same moment.
func (t *Table) Diff(want *Table, over Over, report func(ticket rail.Ticket, what string)) {
	differs := func(e entry, what string) {
		if ticket := e.ticket(); !over(ticket.Run, ticket.To) {
			report(ticket, what)
		}
	}
	found := 0
	for w := range want.all() {
		e, ok := t.find(w.document, w.id)
		if !ok {
			differs(w, "the ticket is missing from the index")
			continue
		}
		found++
		if e != w {
			differs(w, "the ticket differs in the index")
		}
	}
	if found == t.Len() {
		return // every ticket of t has been matched, so there is no extra one to look for
	}
	for e := range t.all() {
		if _, ok := want.find(e.document, e.id); !ok {
			differs(e, "the ticket should not be in the index")
		}
	}
}
