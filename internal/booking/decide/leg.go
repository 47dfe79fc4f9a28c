package decide

import (
	"hash/crc32"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// NewLeg describes a ride in the form in which an order stores it.
func NewLeg(tt *timetable.Timetable, ride *timetable.Ride, class rail.Class) orderdb.Leg {
	return orderdb.Leg{
		Run:      ride.Run,
		Source:   ride.Source,
		From:     ride.From,
		To:       ride.To,
		Class:    tt.Trips[ride.Trip].Consist.Classes[class].Name,
		Stations: stationsOf(tt, ride),
	}
}

// stationsOf is a digest of a ride's two stations. An order names stops by number, and an import may
// give those numbers to other stations while the order waits. The digest then no longer matches.
func stationsOf(tt *timetable.Timetable, ride *timetable.Ride) uint32 {
	return crc32.ChecksumIEEE([]byte(tt.Stations[ride.FromStation].ID + "\x00" + tt.Stations[ride.ToStation].ID))
}
