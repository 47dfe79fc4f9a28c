package gate

import "github.com/seatgrid/seatgrid/internal/source"

// Tickets is the ticket rows of one source, as gates and pickup change them.
type Tickets struct{ db *source.DB }

// TicketsIn returns the tickets of a source.
func TicketsIn(db *source.DB) Tickets { return Tickets{db} }
