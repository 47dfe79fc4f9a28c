package gtfs

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

var trainNumber = regexp.MustCompile(`^[A-Z]{0,4} ?\d{1,6}$`)

func (r *feedReader) readTrips(t *table) {
	id, route, service := t.column("trip_id"), t.column("route_id"), t.column("service_id")
	short, headsign := t.column("trip_short_name"), t.column("trip_headsign")
	var repeated []string
	unions := map[[2]timetable.CalendarIndex]timetable.CalendarIndex{}
	for t.next() {
		days, hasDays := refer(t, service, r.serviceIDs, "calendar.txt or calendar_dates.txt")
		kind, _ := refer(t, route, r.routes, "routes.txt")
		train := strings.Clone(cmp.Or(t.text(short), trainNumber.FindString(t.text(headsign)), kind.RouteName, t.text(id)))
		known, again := r.tripIDs[t.text(id)]
		if hasDays {
			r.services[days].used = true
			t.rowFault = cmp.Or(t.rowFault, r.services[days].fault)
		}
		if !again || t.rowFault != nil || r.Trips[known].Train != train {
			trip := timetable.FeedTrip{ID: define(t, id, r.tripIDs, len(r.Trips)), Train: train, Days: days, Service: kind}
			r.addTrip(t, trip)
			r.log.skipTrip(trip.ID, train, t.takeFault())
			continue
		}
		if r.log.skippedTrips[t.text(id)] {
			continue
		}
		// Some feeds list a trip once for each of its services.
		trip := &r.Trips[known]
		pair := [2]timetable.CalendarIndex{trip.Days, days}
		if _, merged := unions[pair]; !merged {
			unions[pair] = timetable.CalendarIndex(len(r.Calendars))
			r.Calendars = append(r.Calendars, r.Calendars[trip.Days].Union(&r.Calendars[days]))
		}
		if len(unions) > maxServiceUnions {
			t.abort("repeated trips may combine their services in at most %d ways; give each trip one row", maxServiceUnions)
		}
		trip.Days = unions[pair]
		repeated = append(repeated, trip.ID)
	}
	r.Notes = input.AppendNote(r.Notes, "repeated rows of trips.txt, whose trips run on the days of all their services", repeated)
}

func (r *feedReader) addTrip(t *table, trip timetable.FeedTrip) {
	r.calls += len(trip.Calls)
	r.Trips = append(r.Trips, trip)
	if len(r.Trips) > maxTrips || r.calls > maxFeedRows {
		t.abort("a feed may have at most %d trips and %d calls", maxTrips, maxFeedRows)
	}
}

// stopTime is a row of stop_times.txt.
type stopTime struct {
	timetable.Call
	sequence uint32
	line     int32
}

func (r *feedReader) readStopTimes(t *table) {
	const banned, lastKind = 1, 3
	id, stop, sequence := t.column("trip_id"), t.column("stop_id"), t.column("stop_sequence")
	arrival, departure := t.column("arrival_time"), t.column("departure_time")
	pickup, dropOff, distance := t.column("pickup_type"), t.column("drop_off_type"), t.column("shape_dist_traveled")
	rows := make([][]stopTime, len(r.Trips))
	onDemand := []column{t.column("location_id"), t.column("location_group_id"), t.column("start_pickup_drop_off_window")}
	isOnDemand := make([]bool, len(r.Trips))
	for t.next() {
		trip, known := refer(t, id, r.tripIDs, "trips.txt")
		if !known {
			r.log.skipTrip(strings.Clone(t.text(id)), "", t.takeFault())
			continue
		}
		if isOnDemand[trip] || slices.ContainsFunc(onDemand, func(c column) bool { return t.text(c) != "" }) {
			if !isOnDemand[trip] {
				r.onDemand = append(r.onDemand, fmt.Sprintf("%s at %s, line %d", r.Trips[trip].ID, t.File, t.line()))
			}
			isOnDemand[trip] = true
			continue
		}
		row := stopTime{sequence: uint32(t.needNumber(sequence, math.MaxInt32)), line: int32(t.line())}
		row.Arrives, row.Departs = t.clock(arrival), t.clock(departure)
		row.Board, row.Alight = t.number(pickup, lastKind) != banned, t.number(dropOff, lastKind) != banned
		row.Station, _ = refer(t, stop, r.stationIDs, "stops.txt")
		if row.Station == places.NoStation {
			t.reject(stop, "a stop or platform, not an entrance or other location")
		}
		if len(rows[trip]) == rail.MaxStops {
			t.fail("trip %q has more than %d stops; split it", r.Trips[trip].ID, rail.MaxStops)
		}
		if t.rowFault != nil {
			r.skipTrip(trip, t.takeFault())
			continue
		}
		row.Travelled = -1
		if travelled, ok := t.decimal(distance, 1e12); ok {
			row.Travelled = float32(travelled)
		}
		t.skipValue("the trip's distances are straight lines")
		rows[trip] = append(rows[trip], row)
	}
	for i := 0; i < len(rows) && t.Err == nil; i++ {
		if !isOnDemand[i] && !r.log.skippedTrips[r.Trips[i].ID] {
			r.setCalls(t, i, rows[i])
		}
		rows[i] = nil
	}
}

func (r *feedReader) skipTrip(index int, fault *input.FileError) {
	r.log.skipTrip(r.Trips[index].ID, r.Trips[index].Train, fault)
}

// setCalls gives a trip the calls of its rows. A trip that is left without calls is dropped in the end.
func (r *feedReader) setCalls(t *table, index int, rows []stopTime) {
	trip := &r.Trips[index]
	if len(rows) < 2 {
		r.tooShort = append(r.tooShort, trip.ID)
		return
	}
	calls, fault := callsOf(t, trip.ID, rows)
	if fault != nil {
		r.skipTrip(index, fault)
		return
	}
	if slices.ContainsFunc(calls, func(c timetable.Call) bool { return c.Arrives == blankTime }) {
		r.interpolated = append(r.interpolated, trip.ID)
	}
	r.measure(calls)
	fillTimes(calls)
	trip.Calls, trip.Sequences = calls, sequencesOf(rows)
	r.calls += len(rows)
}

// sequencesOf returns the stop_sequence of each row. The rows must be in order, as callsOf leaves them.
func sequencesOf(rows []stopTime) []uint32 {
	sequences := make([]uint32, len(rows))
	for i, row := range rows {
		sequences[i] = row.sequence
	}
	return sequences
}

// callsOf orders and checks a trip's rows.
func callsOf(t *table, id string, rows []stopTime) ([]timetable.Call, *input.FileError) {
	slices.SortStableFunc(rows, func(a, b stopTime) int { return cmp.Compare(a.sequence, b.sequence) })
	calls := make([]timetable.Call, len(rows))
	var latest rail.Seconds
	measured := true // every row so far has a shape_dist_traveled, and none falls
	for i, row := range rows {
		line := int(row.line)
		if row.Arrives == blankTime {
			row.Arrives = row.Departs
		} else if row.Departs == blankTime {
			row.Departs = row.Arrives
		}
		switch {
		case i > 0 && row.sequence == rows[i-1].sequence:
			return nil, t.faultAt(line, "trip %q already has stop_sequence %d on line %d", id, row.sequence, rows[i-1].line)
		case row.Arrives == blankTime && (i == 0 || i == len(rows)-1):
			return nil, t.faultAt(line, "the first and last stops of trip %q need times", id)
		case row.Arrives == blankTime:
			// fillTimes gives it a time later.
		case row.Arrives < latest || row.Departs < row.Arrives:
			return nil, t.faultAt(line, "trip %q goes back in time, to %s after %s; times after midnight go on from 24:00:00",
				id, min(row.Arrives, row.Departs), max(latest, row.Arrives))
		default:
			latest = row.Departs
		}
		measured = measured && row.Travelled >= 0 && (i == 0 || row.Travelled >= rows[i-1].Travelled)
		calls[i] = row.Call
	}
	if !measured {
		for i := range calls {
			calls[i].Travelled = 0
		}
	}
	calls[0].Alight, calls[len(calls)-1].Board = false, false
	return calls, nil
}

// readFrequencies replaces each trip that it names with one trip for each departure.
func (r *feedReader) readFrequencies(t *table) {
	id, start, end, headway := t.column("trip_id"), t.column("start_time"), t.column("end_time"), t.column("headway_secs")
	exact := t.column("exact_times")
	templates := map[string]bool{}
	departures := map[string]string{} // the id of each departure's template
	for t.next() {
		t.need(start)
		t.need(end)
		first, stop := t.clock(start), t.clock(end)
		every := rail.Seconds(t.needNumber(headway, rail.MaxTripDays*rail.SecondsPerDay))
		if every == 0 || stop < first {
			t.fail("headway_secs should be above 0, and end_time after start_time")
		}
		isExact := t.number(exact, 1) == 1
		index, ok := refer(t, id, r.tripIDs, "trips.txt")
		if !ok {
			continue // the trip that was meant would run once, at the times of its template, so the fault stands
		}
		if t.rowFault != nil || r.Trips[index].Calls == nil {
			r.skipTrip(index, t.takeFault())
			continue
		}
		template := r.Trips[index]
		template.Service.HeadwayOnly = !isExact
		templates[template.ID] = true
		for at := first; (at < stop || at == first) && t.Err == nil && t.rowFault == nil; at += every {
			trip := template
			trip.ID += "@" + at.String()
			if _, taken := r.tripIDs[trip.ID]; taken || departures[trip.ID] != "" {
				t.fail("there is already a trip %q; a trip's periods may not overlap", trip.ID)
			}
			departures[trip.ID] = template.ID
			trip.Calls = slices.Clone(template.Calls)
			shift := at - template.Calls[0].Departs
			for i := range trip.Calls {
				trip.Calls[i].Arrives = max(trip.Calls[i].Arrives+shift, 0)
				trip.Calls[i].Departs += shift
			}
			r.addTrip(t, trip)
		}
		r.skipTrip(index, t.takeFault())
	}
	r.Trips = slices.DeleteFunc(r.Trips, func(trip timetable.FeedTrip) bool {
		if template, isDeparture := departures[trip.ID]; isDeparture {
			return r.log.skippedTrips[template]
		}
		return templates[trip.ID]
	})
}
