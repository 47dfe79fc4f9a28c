// Package timetable holds the railway's words and static facts: GTFS feeds, the sales plan,
// stations, the rides between two places, and journeys.
package timetable

import (
	"fmt"
	"time"
)

// Limits that the stored formats depend on.
const (
	MaxStops   = 255
	MaxClasses = 16
	MaxSeats   = 32767 // on one train; a seat's index fits a Postgres smallint
	MaxSources = 16
	MaxTripNo  = 1<<24 - 1
)

// Date is a calendar day, counted from 1970-01-01.
type Date int32

const secondsPerDay = 24 * 60 * 60

// DateOf returns the day that t falls on in its own time zone.
func DateOf(t time.Time) Date {
	y, m, d := t.Date()
	return Date(time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// UTC returns the day's midnight in UTC, which is how Postgres drivers carry a date.
func (d Date) UTC() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

func (d Date) String() string { return d.UTC().Format(time.DateOnly) }

// Instant is a moment in Unix seconds.
type Instant int64

// InstantOf truncates t to the second.
func InstantOf(t time.Time) Instant { return Instant(t.Unix()) }

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.Unix(int64(i), 0).UTC() }

// Add returns the instant d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d/time.Second) }

// TripNo counts from 1. With a service day it stands for one train in every version of the timetable,
// whatever trip_id each version gives that train.
type TripNo uint32

// RunID names a trip on its service day. It fits 40 bits.
type RunID uint64

// NewRunID names the run of a trip on a service day.
func NewRunID(trip TripNo, day Date) RunID { return RunID(trip)<<16 | RunID(uint16(day)) }

// TripNo returns the run's trip.
func (r RunID) TripNo() TripNo { return TripNo(r >> 16) }

// Date returns the run's service day.
func (r RunID) Date() Date { return Date(uint16(r)) }

// Stop is a position along a trip, from 1.
type Stop uint8

// Seat is a seat's index within its consist, from 0. The seats of a class are contiguous.
type Seat uint16

// Class is a class's index within its consist, from 0.
type Class uint8

// Source is a ticket database's index, from 0. Users never see it: show them its Ordinal.
type Source uint8

// Ordinal returns the source's number as plans, flags, messages and metrics give it, from 1.
func (s Source) Ordinal() int { return int(s) + 1 }

// Version counts imports, from 1.
type Version uint32

// Edition says which timetable a source's runs follow, and how far its sale window is open.
type Edition struct {
	Version Version
	LastDay Date
}

// Run is a row of seatgrid.runs, with enough of its shape to keep seats without a timetable.
type Run struct {
	ID         RunID
	Stops      Stop
	Cancelled  bool
	ClassSeats []uint16 // by Class
}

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

// The states up to Exited take the seat.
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
)

var statusNames = [...]string{"", "held", "paid", "collected", "entered", "exited", "cancelled", "expired", "refunded", "changed", "unreadable"}

// Live reports whether a ticket in this state takes its seat.
func (s Status) Live() bool { return s >= Held && s <= Exited || s == Unreadable }

func (s Status) String() string {
	if int(s) >= len(statusNames) {
		return fmt.Sprintf("status %d", uint8(s))
	}
	return statusNames[s]
}

// ParseStatus reads a status as seatgrid.tickets spells it.
func ParseStatus(text string) (Status, bool) {
	for s := Held; s <= Changed; s++ {
		if statusNames[s] == text {
			return s, true
		}
	}
	return 0, false
}
