package timetable

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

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

// rideSlot says that records[start:end] are the rides to one place. In a free slot, to is 0.
type rideSlot struct {
	to         places.No
	start, end int32
}

// slot returns a destination's slot, or the free one where it would go. The table always has a free slot.
func (x *rideIndex) slot(to places.No) *rideSlot {
	const goldenRatio = 0x9e3779b1 // multiplying by it scatters neighbouring numbers
	for i := uint32(to) * goldenRatio >> 12; ; i++ {
		if slot := &x.slots[i&uint32(len(x.slots)-1)]; slot.to == to || slot.to == 0 {
			return slot
		}
	}
}

func compareRecords(a, b rideRecord) int {
	if a.clock != b.clock {
		return int(a.clock - b.clock)
	}
	return cmp.Or(cmp.Compare(a.trip, b.trip), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
}

// records returns the rides between two places on any day, in the order of compareRecords. They come from the
// origin's index, unless there was no room for one or a place is not of the gazetteer.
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

// indexRides builds the index of the rides from a place to all places of a level. It first reserves room for
// the most records that there could be, and then gives back what it did not use. Two queries may build the
// same index at once: the first is kept, and the other gives back all its room.
func (t *Timetable) indexRides(from *Place, level places.Level) *rideIndex {
	reserved := int64(0)
	for _, s := range from.Stations {
		for _, v := range t.visits[s] {
			reserved += int64(len(t.Trips[v.Trip].Calls) - int(v.Stop))
		}
	}
	x := &rideIndex{}
	if t.indexRoom.Add(-reserved) >= 0 {
		groups := map[places.No][]rideRecord{}
		total := 0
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
		reserved -= int64(len(x.records))
	}
	t.indexRoom.Add(reserved)
	return x
}
