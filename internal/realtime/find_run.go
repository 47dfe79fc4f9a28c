package realtime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// An update without a start date is taken to be about a run that is current: one that leaves within
// currentBefore, is under way, or arrived at most currentAfter ago.
const (
	currentBefore = 3 * time.Hour
	currentAfter  = 30 * time.Minute
)

var errUnknownTrip = errors.New("the timetable has no such run")

// datedTrip is a run, with what is needed to tell its times.
type datedTrip struct {
	id   rail.RunID
	trip *timetable.Trip
	tt   *timetable.Timetable
}

func (d datedTrip) arrives(stop int) rail.Instant {
	return d.tt.Arrives(d.trip, d.id.Date(), rail.Stop(stop))
}

func (d datedTrip) departs(stop int) rail.Instant {
	return d.tt.Departs(d.trip, d.id.Date(), rail.Stop(stop))
}

// findRun returns the run that an update is about, in a message that was made at the time sent.
func findRun(catalog *importer.Catalog, update *gtfs.TripUpdate, sent rail.Instant) (datedTrip, error) {
	descriptor := update.GetTrip()
	switch kind := descriptor.GetScheduleRelationship(); kind {
	case gtfs.TripDescriptor_SCHEDULED, gtfs.TripDescriptor_UNSCHEDULED, gtfs.TripDescriptor_CANCELED, tripDeleted:
	default:
		// Such an update is about an extra train, even where its trip_id names the one that it copies.
		return datedTrip{}, fmt.Errorf("%w, since it is %s", errUnknownTrip, kind)
	}
	if text := descriptor.GetStartDate(); text != "" {
		day, err := rail.ParseDate(text)
		if err != nil {
			return datedTrip{}, fmt.Errorf("start_date: %w", err)
		}
		if run, found := runOn(catalog, descriptor, day); found {
			return run, nil
		}
		return datedTrip{}, fmt.Errorf("%w on sale on %s", errUnknownTrip, day)
	}

	tt := catalog.Timetable
	today := rail.DateOf(sent.Time().In(tt.Zone))
	nights := rail.Date(tt.LongestTrip() / (24 * time.Hour))
	var runs []datedTrip
	for day := today - nights - 1; day <= today+1; day++ {
		if run, found := runOn(catalog, descriptor, day); found {
			runs = append(runs, run)
		}
	}
	if run, found := likeliestRun(runs, update, sent); found {
		return run, nil
	}
	return datedTrip{}, fmt.Errorf("%w around the time of the message", errUnknownTrip)
}

// runOn returns the run that a descriptor names on a service day, if it is within the sale window.
func runOn(catalog *importer.Catalog, descriptor *gtfs.TripDescriptor, day rail.Date) (datedTrip, bool) {
	tt := catalog.Timetable
	id, trip, found := tt.FindRun(descriptor.GetTripId(), day)
	if start, given := rail.ParseClock(descriptor.GetStartTime()); given && !found {
		// An import makes one trip of each departure in frequencies.txt.
		id, trip, found = tt.FindRun(descriptor.GetTripId()+"@"+start.String(), day)
	}
	return datedTrip{id, trip, tt}, found && tt.Opens(trip, day, catalog.Window.First, catalog.Window.Last)
}

// likeliestRun chooses among a trip's runs, which are in order of day, for an update that has no start date.
func likeliestRun(runs []datedTrip, update *gtfs.TripUpdate, sent rail.Instant) (datedTrip, bool) {
	type candidate struct {
		datedTrip
		distance rail.Instant // how badly it fits
	}
	var current, later []candidate
	for _, run := range runs {
		event, timetabled := run.firstEvent(update)
		if event.GetTime() != 0 {
			// The update tells when its train is timetabled, or nearly so.
			distance := abs(rail.Instant(event.GetTime()) - rail.Instant(event.GetDelay()) - timetabled)
			if distance < rail.SecondsPerDay {
				current = append(current, candidate{run, distance})
			}
			continue
		}
		late := rail.Instant(cmp.Or(event.GetDelay(), update.GetDelay()))
		c := candidate{run, abs(timetabled + late - sent)}
		switch starts := run.departs(1); {
		case (run.arrives(len(run.trip.Calls)) + max(late, 0)).Add(currentAfter) < sent:
			// It is over.
		case starts <= sent.Add(currentBefore):
			current = append(current, c)
		case starts <= sent+rail.SecondsPerDay:
			later = append(later, c)
		}
	}
	if current == nil {
		current = later
	}
	if current == nil {
		return datedTrip{}, false
	}
	return slices.MinFunc(current, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) }).datedTrip, true
}

// firstEvent returns an update's first prediction, and its time in the timetable. If there is none, it returns
// nil and the run's first departure.
func (d datedTrip) firstEvent(update *gtfs.TripUpdate) (*gtfs.TripUpdate_StopTimeEvent, rail.Instant) {
	entries, _ := d.placeEntries(update)
	for i, entry := range entries {
		if !predicts(entry) {
			continue
		}
		if isStated(entry.GetArrival()) {
			return entry.GetArrival(), d.arrives(i + 1)
		}
		return entry.GetDeparture(), d.departs(i + 1)
	}
	return nil, d.departs(1)
}

func abs(seconds rail.Instant) rail.Instant { return max(seconds, -seconds) }
