package render

import (
	"slices"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// RowOptions is what the rows of one answer have in common.
type RowOptions struct {
	// Class is the one class to show, or "" for all. Every ride's train must have it.
	Class string
	Now   rail.Instant
	// WaitlistClosedUntil is the latest departure whose waitlist has closed.
	WaitlistClosedUntil rail.Instant
	// Railway and Grid say which trains are sold elsewhere, and so have no waitlist. Without a Grid, none is.
	Railway *compute.Railway
	Grid    *grid.Grid
}

// AppendRide writes the fields that say which ride this is. It leaves the object open.
func (t *Text) AppendRide(b []byte, ride *timetable.Ride) []byte {
	b = append(b, `{"trip_id":"`...)
	b = t.appendTrip(b, &t.trips[ride.Trip])
	b = append(b, `","service_date":"`...)
	b = appendDate(b, ride.Run.Date())
	b = append(b, `","from":"`...)
	b = append(b, t.stations[ride.FromStation].id...)
	b = append(b, `","to":"`...)
	b = append(b, t.stations[ride.ToStation].id...)
	b = append(b, `","from_stop":`...)
	b = AppendInt(b, int(ride.From))
	b = append(b, `,"to_stop":`...)
	b = AppendInt(b, int(ride.To))
	b = append(b, `,"departs":"`...)
	b = appendTime(b, ride.Departs, ride.DepartsOffset)
	b = append(b, `","arrives":"`...)
	b = appendTime(b, ride.Arrives, ride.ArrivesOffset)
	if ride.DepartsLate != 0 {
		b = append(b, `","expected_departs":"`...)
		b = t.appendExpected(b, ride.FromStation, ride.ExpectedDeparts())
	}
	if ride.ArrivesLate != 0 {
		b = append(b, `","expected_arrives":"`...)
		b = t.appendExpected(b, ride.ToStation, ride.ExpectedArrives())
	}
	return append(b, '"')
}

// appendExpected finds the station's offset anew, because its clocks may change during a delay.
func (t *Text) appendExpected(b []byte, station timetable.StationIndex, at rail.Instant) []byte {
	return appendTime(b, at, t.timetable.StationZone(station).Offset(at))
}

// AppendRow writes a ride with its seats. If a class has none, it adds when they go on sale or else,
// while the waitlist is open, which classes can be waited for. It leaves the object open.
func (t *Text) AppendRow(b []byte, options *RowOptions, ride *timetable.Ride, remaining compute.Remaining) []byte {
	trip := &t.trips[ride.Trip]
	consist := &t.consists[trip.consist]
	first, end := consist.classRange(options.Class)
	b = t.AppendRide(b, ride)
	b = append(b, `,"remaining":`...)

	// Each key starts with a comma. That of the first is then overwritten by the opening brace.
	brace := len(b)
	soldOut := false
	for class := first; class < end; class++ {
		seats := remaining.Of(class)
		b = append(b, consist.keys[class]...)
		b = AppendInt(b, seats)
		soldOut = soldOut || seats == 0
	}
	b[brace] = '{'
	b = append(b, '}')
	if !remaining.Exact() {
		b = append(b, `,"exact":false`...)
	}
	if !soldOut {
		return b
	}

	if trip.rationed {
		opens, ok := t.timetable.SaleOpens(&t.timetable.Trips[ride.Trip], ride.Run.Date())
		if ok && options.Now < opens {
			b = append(b, `,"on_sale_at":"`...)
			b = appendTime(b, opens, ride.DepartsOffset)
			return append(b, '"')
		}
	}
	if ride.Departs <= options.WaitlistClosedUntil || options.Grid != nil && options.Railway.SoldElsewhere(options.Grid, ride.Run) {
		return b
	}
	b = append(b, `,"waitlist":[`...)
	for class := first; class < end; class++ {
		if remaining.Of(class) == 0 {
			b = appendQuoted(AppendComma(b), consist.names[class])
		}
	}
	return append(b, ']')
}

// AppendClassAndFare adds to an open row the class to buy, and its fare if it has one.
func (t *Text) AppendClassAndFare(b []byte, ride *timetable.Ride, class rail.Class) []byte {
	b = append(b, `,"class":`...)
	b = appendQuoted(b, t.consistOf(ride).names[class])
	if fare, ok := t.timetable.Fare(&t.timetable.Trips[ride.Trip], class, ride.From, ride.To); ok {
		b = append(b, `,"fare":`...)
		b = fare.Append(b)
	}
	return b
}

// AppendBatchRow writes a ride in a batch's short form: [trip_id, nights, from_stop, to_stop, list,
// counts…]. nights is how long before the boarding date the run set out, and list is an index into
// what AppendClassLists writes.
func (t *Text) AppendBatchRow(b []byte, boarding rail.Date, ride *timetable.Ride, remaining compute.Remaining) []byte {
	trip := &t.trips[ride.Trip]
	b = append(b, '[', '"')
	b = t.appendTripID(b, trip)
	b = append(b, '"', ',')
	b = AppendInt(b, int(boarding-ride.Run.Date()))
	b = append(b, ',')
	b = AppendInt(b, int(ride.From))
	b = append(b, ',')
	b = AppendInt(b, int(ride.To))
	b = append(b, ',')
	b = AppendInt(b, int(trip.consist))
	for class := range rail.Class(remaining.Classes()) {
		b = append(b, ',')
		b = AppendInt(b, remaining.Of(class))
	}
	return append(b, ']')
}

// AppendClassLists writes the array that names the counts of a batch's rows.
func (t *Text) AppendClassLists(b []byte) []byte { return append(b, t.classLists...) }

// AppendStations writes an object with the name of each station that the rides use, by its id.
func (t *Text) AppendStations(b []byte, rides []timetable.Ride) []byte {
	// stations is sorted, and stays on the stack up to 64 of them.
	var backing [64]timetable.StationIndex
	stations := backing[:0]
	// recent is a small cache that spares most rides the search, whose branches the CPU cannot predict.
	// It holds each station plus one, so that zero means empty.
	var recent [64]timetable.StationIndex
	for i := range rides {
		for _, station := range [...]timetable.StationIndex{rides[i].FromStation, rides[i].ToStation} {
			slot := &recent[uint(station)%uint(len(recent))]
			if *slot == station+1 {
				continue
			}
			*slot = station + 1
			if at, found := slices.BinarySearch(stations, station); !found {
				stations = slices.Insert(stations, at, station)
			}
		}
	}
	b = append(b, '{')
	for _, station := range stations {
		b = appendQuoted(AppendComma(b), t.stations[station].id)
		b = append(b, ':')
		b = appendQuoted(b, t.stations[station].name)
	}
	return append(b, '}')
}

// appendQuoted writes text that is already escaped.
func appendQuoted(b []byte, escaped string) []byte {
	b = append(b, '"')
	b = append(b, escaped...)
	return append(b, '"')
}
