package timetable

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// Ride is a run from one stop to a later one. It holds no pointers.
type Ride struct {
	Run                          rail.RunID
	Departs, Arrives             rail.Instant
	Trip                         TripIndex
	FromStation, ToStation       StationIndex
	DepartsOffset, ArrivesOffset int32 // UTC offsets in seconds
	Source                       rail.Source
	From, To                     rail.Stop
}

// maxIndexRecords bounds a timetable's ride indexes at 128 MiB. Past it, rides are found afresh.
const maxIndexRecords = 4 << 20

// rideRecord is a ride without its date, with all that a query needs in half a cache line.
type rideRecord struct {
	trip                   TripIndex
	no                     rail.TripNo
	days                   CalendarIndex
	clock                  rail.Seconds // of the departure, within its day
	duration               rail.Seconds
	fromStation, toStation StationIndex
	nights                 uint8 // from the service day to the departure
	source                 rail.Source
	from, to               rail.Stop
}

// rideIndex holds the rides from one place to all places of one level.
type rideIndex struct {
	slots   []rideSlot   // open addressing, a power of two long; nil when there was no room
	records []rideRecord // by destination, then in the order of compareRecords
}

type rideSlot struct {
	to         places.No
	start, end int32
}

func (x *rideIndex) slot(to places.No) *rideSlot {
	for i := uint32(to) * 0x9e3779b1 >> 12; ; i++ {
		if slot := &x.slots[i&uint32(len(x.slots)-1)]; slot.to == to || slot.to == 0 {
			return slot
		}
	}
}

// Rides appends the rides between two places that leave on a date at the boarding station, in order
// of departure, then trip_id. Each call where one may board is paired with the first later call
// where one may alight at each of the destination's stations.
func (t *Timetable) Rides(dst []Ride, from, to *Place, date rail.Date) []Ride {
	records := t.records(from, to)
	if z := t.onlyZone; z != nil {
		// While clocks do not change, the records' order and times hold as they are.
		midnight, margin := rail.Instant(date)*rail.SecondsPerDay, rail.Instant(t.longest)+zoneSlack*rail.SecondsPerDay
		if span := z.Span(midnight - margin); span.End > midnight+margin {
			return t.steadyRides(dst, records, date, span.Offset)
		}
	}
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

func (t *Timetable) steadyRides(dst []Ride, records []rideRecord, date rail.Date, offset int32) []Ride {
	midnight := rail.Instant(date)*rail.SecondsPerDay - rail.Instant(offset)
	n := len(dst)
	dst = slices.Grow(dst, len(records))[:n+len(records)]
	for i := range records {
		r := &records[i]
		day := date - rail.Date(r.nights)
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
	}
	return dst[:n]
}

func compareRides(a, b Ride) int {
	return cmp.Or(cmp.Compare(a.Departs, b.Departs), cmp.Compare(a.Trip, b.Trip), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
}

func compareRecords(a, b rideRecord) int {
	if a.clock != b.clock {
		return int(a.clock - b.clock)
	}
	return cmp.Or(cmp.Compare(a.trip, b.trip), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
}

func (t *Timetable) records(from, to *Place) []rideRecord {
	if from.No != 0 && to.No != 0 {
		x := t.rideIndexes[from.No][to.Level].Load()
		if x == nil {
			x = t.indexRides(from, to.Level)
		}
		if x.slots != nil {
			slot := x.slot(to.No)
			return x.records[slot.start:slot.end]
		}
	}
	var records []rideRecord
	t.eachRecord(from, to.Has, func(r rideRecord) { records = append(records, r) })
	slices.SortFunc(records, compareRecords)
	return records
}

// eachRecord yields the rides from a place to the wanted stations.
func (t *Timetable) eachRecord(from *Place, wanted func(StationIndex) bool, yield func(rideRecord)) {
	for _, s := range from.Stations {
		for _, v := range t.visits[s] {
			trip := &t.Trips[v.Trip]
			board := &trip.Calls[v.Stop-1]
			if !board.Board {
				continue
			}
			later := trip.Calls[v.Stop:]
			for i, call := range later {
				if !call.Alight || !wanted(call.Station) ||
					slices.ContainsFunc(later[:i], func(c Call) bool { return c.Station == call.Station && c.Alight }) {
					continue
				}
				yield(rideRecord{
					trip: v.Trip, no: trip.No, days: trip.days, source: trip.Source,
					clock: board.Departs % rail.SecondsPerDay, nights: uint8(board.Departs / rail.SecondsPerDay), duration: call.Arrives - board.Departs,
					fromStation: s, toStation: call.Station, from: v.Stop, to: v.Stop + rail.Stop(i+1),
				})
			}
		}
	}
}

func (t *Timetable) indexRides(from *Place, level places.Level) *rideIndex {
	most := int64(0)
	for _, s := range from.Stations {
		for _, v := range t.visits[s] {
			most += int64(len(t.Trips[v.Trip].Calls) - int(v.Stop))
		}
	}
	x := &rideIndex{}
	if t.indexRoom.Add(-most) >= 0 {
		groups, total := map[places.No][]rideRecord{}, 0
		t.eachRecord(from, func(s StationIndex) bool { return t.Places.At(s, level) != nil }, func(r rideRecord) {
			to := t.Places.At(r.toStation, level).No
			groups[to] = append(groups[to], r)
			total++
		})
		x.slots = make([]rideSlot, 1<<bits.Len(uint(len(groups)*3/2)))
		x.records = make([]rideRecord, 0, total)
		for to, records := range groups {
			slices.SortFunc(records, compareRecords)
			*x.slot(to) = rideSlot{to, int32(len(x.records)), int32(len(x.records) + len(records))}
			x.records = append(x.records, records...)
		}
	}
	if t.rideIndexes[from.No][level].CompareAndSwap(nil, x) {
		most -= int64(len(x.records))
	}
	t.indexRoom.Add(most)
	return x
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
	if last := &classes[len(classes)-1]; int(ticket.Seat) >= int(last.First)+last.Seats {
		return Ride{}, false
	}
	return t.UncheckedRide(i, ticket.Run.Date(), ticket.From, ticket.To), true
}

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
