package timetable

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Ride is a run from one stop to a later one. It holds no pointers, so the garbage collector need not scan
// slices of rides.
type Ride struct {
	Run                          rail.RunID
	Departs, Arrives             rail.Instant
	Trip                         TripIndex
	FromStation, ToStation       StationIndex
	DepartsOffset, ArrivesOffset int32 // UTC offsets in seconds
	// DepartsLate and ArrivesLate are zero in a ride from the timetable. Package running sets them.
	DepartsLate, ArrivesLate rail.Seconds
	Source                   rail.Source
	From, To                 rail.Stop
}

// ExpectedDeparts returns when the train will really leave.
func (r *Ride) ExpectedDeparts() rail.Instant { return r.Departs + rail.Instant(r.DepartsLate) }

// ExpectedArrives returns when the train will really arrive.
func (r *Ride) ExpectedArrives() rail.Instant { return r.Arrives + rail.Instant(r.ArrivesLate) }

// Rides appends the rides between two places that leave on a date at the boarding station, in order
// of departure, then trip_id. Each call where one may board is paired with the first later call
// where one may alight at each of the destination's stations.
func (t *Timetable) Rides(dst []Ride, from, to *Place, date rail.Date) []Ride {
	records := t.records(from, to)
	if z := t.onlyZone; z != nil {
		midnight := rail.Instant(date) * rail.SecondsPerDay
		margin := rail.Instant(t.longest) + zoneSlack*rail.SecondsPerDay
		if span := z.Span(midnight - margin); span.End > midnight+margin {
			return t.steadyRides(dst, records, date, span.Offset)
		}
	}
	// Otherwise the local date of a departure may differ from its service day, so try the days around it.
	start := len(dst)
	for i := range records {
		r := &records[i]
		for day := date - rail.Date(r.nights) - zoneSlack; day <= date-rail.Date(r.nights)+zoneSlack; day++ {
			if t.calendars[r.days].has(day) && t.Today(r.fromStation, t.Departs(&t.Trips[r.trip], day, r.from)) == date {
				dst = append(dst, t.UncheckedRide(r.trip, day, r.from, r.to))
			}
		}
	}
	slices.SortFunc(dst[start:], compareRides)
	return dst
}

// steadyRides is the fast path of Rides, for days on which all clocks keep one offset. The records are then
// already in order, and their times need no time zone.
func (t *Timetable) steadyRides(dst []Ride, records []rideRecord, date rail.Date, offset int32) []Ride {
	midnight := rail.Instant(date)*rail.SecondsPerDay - rail.Instant(offset)
	n := len(dst)
	dst = slices.Grow(dst, len(records))[:n+len(records)]
	for i := range records {
		r := &records[i]
		day := date - rail.Date(r.nights)
		// This is !c.has(day), written so that a calendar without exceptions costs no call.
		if c := &t.calendars[r.days]; !c.Weekly(day) && c.Flips == nil || c.Flips != nil && !c.has(day) {
			continue
		}
		ride := &dst[n]
		n++
		ride.Run, ride.Trip, ride.Source = rail.NewRunID(r.no, day), r.trip, r.source
		ride.From, ride.To, ride.FromStation, ride.ToStation = r.from, r.to, r.fromStation, r.toStation
		ride.Departs = midnight + rail.Instant(r.clock)
		ride.Arrives = ride.Departs + rail.Instant(r.duration)
		ride.DepartsOffset, ride.ArrivesOffset = offset, offset
		ride.DepartsLate, ride.ArrivesLate = 0, 0
	}
	return dst[:n]
}

func compareRides(a, b Ride) int {
	return cmp.Or(cmp.Compare(a.Departs, b.Departs), cmp.Compare(a.Trip, b.Trip), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
}

// Ride returns one ride, or says why nobody can take it.
func (t *Timetable) Ride(run rail.RunID, from, to rail.Stop) (Ride, error) {
	i := t.tripOf(run)
	if i == noTrip {
		return Ride{}, fmt.Errorf("the trip does not run on %s", run.Date())
	}
	switch trip := &t.Trips[i]; {
	case !trip.hasStops(from, to):
		return Ride{}, fmt.Errorf("train %s has no ride from stop %d to stop %d; its stops count from 1 to %d", trip.Train, from, to, len(trip.Calls))
	case !trip.Calls[from-1].Board:
		return Ride{}, fmt.Errorf("nobody may board train %s at stop %d, %s", trip.Train, from, t.Stations[trip.Calls[from-1].Station].Name)
	case !trip.Calls[to-1].Alight:
		return Ride{}, fmt.Errorf("nobody may alight from train %s at stop %d, %s", trip.Train, to, t.Stations[trip.Calls[to-1].Station].Name)
	}
	return t.UncheckedRide(i, run.Date(), from, to), nil
}

// Ticketed returns a ticket's ride, whatever the boarding bans: Postgres does not know them. It
// reports false when the timetable has no such run, stop or seat.
func (t *Timetable) Ticketed(ticket rail.Ticket) (Ride, bool) {
	i := t.tripOf(ticket.Run)
	if i == noTrip || !t.Trips[i].hasStops(ticket.From, ticket.To) {
		return Ride{}, false
	}
	classes := t.Trips[i].Consist.Classes
	last := &classes[len(classes)-1]
	if int(ticket.Seat) >= int(last.First)+last.Seats && ticket.Status != rail.Displaced {
		return Ride{}, false
	}
	return t.UncheckedRide(i, ticket.Run.Date(), ticket.From, ticket.To), true
}

// UncheckedRide is Ride for a caller that already knows that the trip runs on the day and has both stops. It
// ignores bans on boarding and alighting.
func (t *Timetable) UncheckedRide(i TripIndex, day rail.Date, from, to rail.Stop) Ride {
	trip := &t.Trips[i]
	board, alight := &trip.Calls[from-1], &trip.Calls[to-1]
	start := trip.zone.DayStart(day)
	departs, arrives := start+rail.Instant(board.Departs), start+rail.Instant(alight.Arrives)
	return Ride{
		Run: rail.NewRunID(trip.No, day), Trip: i, Source: trip.Source,
		From: from, FromStation: board.Station, Departs: departs, DepartsOffset: t.zones[board.Station].Offset(departs),
		To: to, ToStation: alight.Station, Arrives: arrives, ArrivesOffset: t.zones[alight.Station].Offset(arrives),
	}
}
