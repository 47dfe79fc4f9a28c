package rail

// Limits that the stored formats depend on.
const (
	MaxStops   = 255
	MaxClasses = 16
	MaxSeats   = 32767 // on one train; a seat's index fits a Postgres smallint
	MaxSources = 16
	MaxTripNo  = 1<<24 - 1

	MaxTripDays      = 30        // from the start of a service day to a trip's last arrival
	LastDate    Date = 1<<16 - 1 // the last day that a RunID can hold
)

// TripNo counts from 1. With a service day it stands for one train in every version of the timetable,
// whatever trip_id each version gives that train.
type TripNo uint32

// RunID names a trip on its service day. It fits 40 bits: the TripNo, and then 16 bits of the Date.
type RunID uint64

// NewRunID names the run of a trip on a service day.
func NewRunID(trip TripNo, day Date) RunID { return RunID(trip)<<16 | RunID(uint16(day)) }

// TripNo returns the run's trip.
func (r RunID) TripNo() TripNo { return TripNo(r >> 16) }

// Date returns the run's service day.
func (r RunID) Date() Date { return Date(uint16(r)) }

// Stop is the number of one of a trip's calls, from 1.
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
	ClassSeats []ClassSize // by Class
}
