package rail

// Reseating lists the tickets that a change of a run's seats has touched, each list in order of id.
type Reseating struct {
	// Reseated have another seat, or were displaced and have a seat again.
	Reseated []TicketID
	// Displaced have lost their seat.
	Displaced []TicketID
	// Released were held and not yet paid for. One of their order found no seat, so they are cancelled.
	Released []TicketID
}
