package gtfs

import (
	"strconv"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// The values of transfer_type that need their own treatment.
const (
	timedTransfer      = 1
	impossibleTransfer = 3
	stayAboard         = 4
	mustAlight         = 5
)

// transferSide has the columns for the side of a transfer where one alights, or where one boards.
type transferSide struct {
	stop, route, trip column
	alights           bool
}

func newTransferSide(t *table, prefix string) transferSide {
	return transferSide{t.column(prefix + "_stop_id"), t.column(prefix + "_route_id"), t.column(prefix + "_trip_id"), prefix == "from"}
}

func (r *feedReader) readTransfers(t *table) {
	from, to := newTransferSide(t, "from"), newTransferSide(t, "to")
	kind, minimum := t.column("transfer_type"), t.column("min_transfer_time")
	var unusable []string
	for t.next() {
		transferType := t.number(kind, mustAlight)
		rule := timetable.Transfer{Time: changeTime(transferType, t.number(minimum, rail.SecondsPerDay))}
		rule.From, rule.FromTrips = r.readTransferSide(t, from)
		rule.To, rule.ToTrips = r.readTransferSide(t, to)
		switch {
		case t.skipValue("the transfer is skipped"):
		case transferType == mustAlight:
			// Passengers change as between any two trains.
		case rule.From == places.NoStation || rule.To == places.NoStation:
			unusable = append(unusable, "line "+strconv.Itoa(t.line()))
		default:
			r.Transfers = append(r.Transfers, rule)
		}
	}
	r.Notes = input.AppendNote(r.Notes, "rows of transfers.txt skipped because the feed lacks their stop, route or trip", unusable)
}

// changeTime returns the Time of a transfer. seconds is -1 if the row gives none.
func changeTime(transferType, seconds int) rail.Seconds {
	switch {
	case transferType == impossibleTransfer:
		return timetable.NoChange
	case transferType == stayAboard:
		return 0
	case seconds >= 0:
		return rail.Seconds(seconds)
	case transferType == timedTransfer:
		return 0
	}
	return timetable.UsualChange
}

// readTransferSide returns the stop and the trips of one side of a row. The stop is NoStation if the row cannot be used.
func (r *feedReader) readTransferSide(t *table, side transferSide) (places.StationIndex, timetable.TripChoice) {
	var choice timetable.TripChoice
	station := places.NoStation
	if id := t.text(side.trip); id != "" {
		index, known := r.tripIDs[id]
		if !known || r.Trips[index].Calls == nil {
			return places.NoStation, choice
		}
		trip := &r.Trips[index]
		choice.Trip = trip.ID
		// A row that names no stop joins the end of one trip to the start of the next.
		station = trip.Calls[0].Station
		if side.alights {
			station = trip.Calls[len(trip.Calls)-1].Station
		}
	} else if id := t.text(side.route); id != "" {
		if _, known := r.routes[id]; !known {
			return places.NoStation, choice
		}
		choice.Route = strings.Clone(id)
	}
	if t.text(side.stop) != "" {
		station, _ = refer(t, side.stop, r.stationIDs, "stops.txt")
	}
	return station, choice
}
