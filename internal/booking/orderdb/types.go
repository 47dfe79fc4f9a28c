package orderdb

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Status is an order's state.
type Status string

// An order that is paid, rejected, cancelled or expired has ended.
const (
	Queued     Status = "queued"
	Waitlisted Status = "waitlisted"
	Held       Status = "held"
	Paid       Status = "paid"
	Rejected   Status = "rejected"
	Cancelled  Status = "cancelled"
	Expired    Status = "expired"
)

// Reason says why the railway refused or ended an order.
type Reason string

// The reasons are part of the API.
const (
	SoldOut           Reason = "sold_out"
	OverlappingRide   Reason = "overlapping_ride"
	TrainCancelled    Reason = "train_cancelled"
	StopSkipped       Reason = "stop_skipped"
	MissedConnection  Reason = "missed_connection"
	Departed          Reason = "departed"
	NotOnSale         Reason = "not_on_sale"
	TimetableChanged  Reason = "timetable_changed"
	WaitlistClosed    Reason = "waitlist_closed"
	AlreadyWaitlisted Reason = "already_waitlisted"
	WaitlistFull      Reason = "waitlist_full"
	SoldElsewhere     Reason = "sold_elsewhere"
	DatabaseRefused   Reason = "database_refused"
	TicketGone        Reason = "ticket_gone"
)

// Wish is the kind of seat that a passenger would like, or empty.
type Wish string

// Leg is one ride of an order.
type Leg struct {
	Run    rail.RunID  `json:"run"`
	Source rail.Source `json:"source,omitempty"`
	From   rail.Stop   `json:"from"`
	To     rail.Stop   `json:"to"`
	Class  string      `json:"class"`
	// Stations is a digest of the two stations, which an import could move to other stops.
	Stations uint32 `json:"stations"`
}

// Request is what an order asks for.
type Request struct {
	Legs     []Leg          `json:"legs"`
	Wishes   []Wish         `json:"wishes,omitempty"` // by passenger, if anybody has one
	Waitlist bool           `json:"waitlist,omitempty"`
	Replaces *rail.TicketID `json:"replaces,omitempty"`
	// KeptFare takes the place of the plan's fare when the railway rebooks a passenger.
	KeptFare *KeptFare `json:"kept_fare,omitempty"`
}

// KeptFare is what was paid for the ticket that an order replaces.
type KeptFare struct {
	// Hundredths is nil if its seller recorded no fare.
	Hundredths *int64 `json:"hundredths"`
}

// Documents is the hashes of a party's documents, end to end.
type Documents []byte

const hashBytes = len(rail.DocumentHash{})

// Len returns the size of the party.
func (d Documents) Len() int { return len(d) / hashBytes }

// At returns one passenger's hash.
func (d Documents) At(i int) rail.DocumentHash { return rail.DocumentHash(d[i*hashBytes:]) }

// Entry is an order as it joins a queue.
type Entry struct {
	ID ID
	// Fingerprint is a hash of the request, which tells a retry from another request with the same id.
	Fingerprint int64
	Request
	Documents Documents
	// Passengers is the id_type, id_number and name of each in turn, without control characters.
	Passengers []string
}

// Names returns the name of each passenger.
func (e *Entry) Names() (names []string) {
	const fieldsPerPassenger = 3
	for passenger := range slices.Chunk(e.Passengers, fieldsPerPassenger) {
		names = append(names, passenger[len(passenger)-1])
	}
	return names
}

// IsHead reports whether the order's legs are rows of their own.
func (e *Entry) IsHead() bool { return !e.ID.IsPart() && (len(e.Legs) > 1 || e.Replaces != nil) }
