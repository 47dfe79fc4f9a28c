package rail

import "fmt"

// TicketID is a ticket's primary key, unique across sources.
type TicketID int64

// Ticket is a row of seatgrid.tickets, without the passenger's name or document number.
type Ticket struct {
	ID       TicketID
	Run      RunID
	Document DocumentHash // zero when the ticket names nobody
	Seat     Seat
	From, To Stop
	Status   Status
}

// Status is a ticket's state. The numbers are stored in the journal.
type Status uint8

// A ticket in any state from Held to Exited takes its seat.
const (
	Held Status = iota + 1
	Paid
	Collected
	Entered
	Exited
	Cancelled
	Expired
	Refunded
	Changed
	// Unreadable stands for a row that the schema forbids, such as one with an unknown status. It is
	// live on a seat that no train has, which keeps its run flagged until the row is corrected.
	Unreadable
	// Displaced is a ticket that is paid for and has lost its seat. Its Seat is any seat of its class, or
	// NoSeat if the run no longer has that class.
	Displaced
)

// NoSeat is a seat that no train has.
const NoSeat Seat = MaxSeats

var statusNames = [...]string{
	"", "held", "paid", "collected", "entered", "exited", "cancelled", "expired", "refunded", "changed", "unreadable", "displaced",
}

// Live reports whether a ticket in this state takes its seat.
func (s Status) Live() bool { return s >= Held && s <= Exited || s == Unreadable }

// Valid reports whether a ticket in this state is still its passenger's: it is live or displaced.
func (s Status) Valid() bool { return s.Live() || s == Displaced }

func (s Status) String() string {
	if int(s) >= len(statusNames) {
		return fmt.Sprintf("status %d", uint8(s))
	}
	return statusNames[s]
}

// ParseStatus reads a status as seatgrid.tickets spells it.
func ParseStatus(text string) (Status, bool) {
	for s := Held; s <= Displaced; s++ {
		if statusNames[s] == text && s != Unreadable {
			return s, true
		}
	}
	return 0, false
}
