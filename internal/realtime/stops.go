package realtime

import (
	"fmt"
	"slices"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// stopEntry is what a trip update says of one stop.
type stopEntry = gtfs.TripUpdate_StopTimeUpdate

// placeEntries returns an update's entries by the index of their calls, with nil for a call that has none.
// It also returns the entries that fit no call.
func (d datedTrip) placeEntries(update *gtfs.TripUpdate) (byCall, unknown []*stopEntry) {
	byCall = make([]*stopEntry, len(d.trip.Calls))
	next := 0
	for _, entry := range update.GetStopTimeUpdate() {
		if call, found := d.findCall(entry, next); found {
			byCall[call] = entry
			next = call + 1
		} else {
			unknown = append(unknown, entry)
		}
	}
	return byCall, unknown
}

// findCall returns the index of the call that an entry means. next is the call after that of the entry before.
//
// stop_sequence decides, unless stop_id names another station: the feed then numbers its stops differently
// from the timetable, and only the station can be trusted.
func (d datedTrip) findCall(entry *stopEntry, next int) (call int, found bool) {
	stopID := entry.GetStopId()
	if entry.StopSequence != nil {
		call, found = slices.BinarySearch(d.trip.Sequences, entry.GetStopSequence())
		if found && (stopID == "" || d.callsAt(call, stopID)) {
			return call, true
		}
	}
	// A trip may call at a station twice, so look onwards from the entry before, and only then from the start.
	for i := range d.trip.Calls {
		if call := (next + i) % len(d.trip.Calls); stopID != "" && d.callsAt(call, stopID) {
			return call, true
		}
	}
	return 0, false
}

// callsAt reports whether a call is at the stop with an id, or at another platform of the same station.
func (d datedTrip) callsAt(call int, stopID string) bool {
	stations := d.tt.Stations
	stop := &stations[d.trip.Calls[call].Station]
	if stop.ID == stopID || stop.Parent == places.NoStation {
		return stop.ID == stopID
	}
	platforms := d.tt.Places.All()[stop.Parent].Stations
	return stations[stop.Parent].ID == stopID ||
		slices.ContainsFunc(platforms, func(s places.StationIndex) bool { return stations[s].ID == stopID })
}

func isStated(event *gtfs.TripUpdate_StopTimeEvent) bool {
	return event != nil && (event.GetTime() != 0 || event.Delay != nil)
}

// predicts reports whether an entry, which may be nil, gives a time at its stop.
func predicts(entry *stopEntry) bool {
	switch entry.GetScheduleRelationship() {
	case gtfs.TripUpdate_StopTimeUpdate_SKIPPED, gtfs.TripUpdate_StopTimeUpdate_NO_DATA:
		return false
	default:
		return isStated(entry.GetArrival()) || isStated(entry.GetDeparture())
	}
}

// lateness returns the delay that a stated event gives. Its time, if it has one, outranks its delay.
func lateness(event *gtfs.TripUpdate_StopTimeEvent, timetabled rail.Instant) rail.Instant {
	if event.GetTime() != 0 {
		return rail.Instant(event.GetTime()) - timetabled
	}
	return rail.Instant(event.GetDelay())
}

// eventTime is an arrival or a departure.
type eventTime struct {
	timetabled, late rail.Instant
	// stated says that the update gives this very time. Any other is carried on from an earlier one, or is the timetable's.
	stated bool
}

func (e eventTime) expected() rail.Instant { return e.timetabled + e.late }

// delays returns the delay at each call, given the entries by call.
func (d datedTrip) delays(update *gtfs.TripUpdate, entries []*stopEntry) ([]rail.StopDelay, error) {
	events := d.propagate(update, entries)
	for _, event := range events {
		if event.late > rail.Instant(rail.MaxDelay) || event.late < -rail.Instant(rail.MaxDelay) {
			return nil, fmt.Errorf("it is %d seconds off the timetable, and the limit is %d", event.late, rail.MaxDelay)
		}
	}
	keepInOrder(events)
	delays := make([]rail.StopDelay, len(entries))
	for i := range delays {
		delays[i] = rail.StopDelay{Arrival: rail.Seconds(events[2*i].late), Departure: rail.Seconds(events[2*i+1].late)}
	}
	return delays, nil
}

// propagate returns each call's arrival and then its departure. As the reference says, a delay holds until
// the next one that is stated, carries on past a skipped stop, and ends at an entry that has no data.
func (d datedTrip) propagate(update *gtfs.TripUpdate, entries []*stopEntry) []eventTime {
	events := make([]eventTime, 0, 2*len(entries))
	// The trip's own delay holds up to the first entry.
	carried, known := rail.Instant(update.GetDelay()), update.Delay != nil
	for i, entry := range entries {
		if entry != nil && !predicts(entry) && entry.GetScheduleRelationship() != gtfs.TripUpdate_StopTimeUpdate_SKIPPED {
			carried, known = 0, false
		}
		arrival := eventTime{timetabled: d.arrives(i + 1), late: carried}
		departure := eventTime{timetabled: d.departs(i + 1), late: carried}
		if predicts(entry) {
			arrival.stated, departure.stated = isStated(entry.GetArrival()), isStated(entry.GetDeparture())
			if arrival.stated {
				arrival.late = lateness(entry.GetArrival(), arrival.timetabled)
			}
			departure.late = arrival.late
			if departure.stated {
				departure.late = lateness(entry.GetDeparture(), departure.timetabled)
			}
			if !arrival.stated && !known {
				arrival.late = departure.late
			}
			carried, known = departure.late, true
		}
		events = append(events, arrival, departure)
	}
	return events
}

// keepInOrder moves the times that are not stated as little as it takes for the train not to go back in time.
func keepInOrder(events []eventTime) {
	for i := 1; i < len(events); i++ {
		if event := &events[i]; !event.stated {
			event.late = max(event.late, events[i-1].expected()-event.timetabled)
		}
	}
	for i := len(events) - 2; i >= 0; i-- {
		if event := &events[i]; !event.stated {
			event.late = min(event.late, events[i+1].expected()-event.timetabled)
		}
	}
}
