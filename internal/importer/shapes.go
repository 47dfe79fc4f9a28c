package importer

import (
	"strconv"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// shape is what a ticket's stop and seat numbers depend on. A run's row stores it, so an import can tell
// whether a new timetable would change the meaning of the run's tickets.
type shape struct {
	// id is a digest of the stations and the consist, and the key of seatgrid.shapes.
	id int64
	// consist is a digest of the coaches, and the key of seatgrid.coaches.
	consist int64
	// classSeats has the number of seats in each class.
	classSeats []int16
}

// shapedTimetable is a timetable with a cache of its trips' shapes. It is not safe for concurrent use.
type shapedTimetable struct {
	*timetable.Timetable
	shapes map[*timetable.Trip]shape
}

func withShapes(tt *timetable.Timetable) shapedTimetable {
	return shapedTimetable{tt, map[*timetable.Trip]shape{}}
}

func (s shapedTimetable) shape(trip *timetable.Trip) shape {
	known, ok := s.shapes[trip]
	if !ok {
		known = shape{id: shorten(s.Shape(trip)), consist: shorten(trip.Consist.Key())}
		for _, seats := range trip.Consist.ClassSeats() {
			known.classSeats = append(known.classSeats, int16(seats))
		}
		s.shapes[trip] = known
	}
	return known
}

// matches reports whether the timetable has a run in this source and with this shape.
func (s shapedTimetable) matches(id rail.RunID, source rail.Source, shapeID int64) bool {
	trip, ok := s.Run(id)
	return ok && trip.Source == source && s.shape(trip).id == shapeID
}

// shorten fits a hexadecimal digest into a bigint.
func shorten(digest string) int64 {
	n, _ := strconv.ParseUint(digest[:16], 16, 64)
	return int64(n)
}
