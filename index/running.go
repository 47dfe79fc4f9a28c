package index

import "github.com/seatgrid/seatgrid/internal/timetable/running"

// TrainStatus says how a ticket's ride differs from the timetable. It is empty if it does not.
type TrainStatus string

// Where several apply, the first counts.
const (
	TrainCancelled TrainStatus = "cancelled"
	// StopSkipped means that the train will not call where the ride starts, or where it ends.
	StopSkipped TrainStatus = "stop_skipped"
	TrainLate   TrainStatus = "late"
)

// Adjust makes the ticket's times follow how its run is going.
func (t *Ticket) Adjust(run *running.Run) {
	t.Running = run
	if run != nil {
		run.Adjust(&t.Ride)
	}
}

// TrainStatus says what a traveller should know first.
func (t *Ticket) TrainStatus() TrainStatus {
	switch {
	case t.Running.Cancelled():
		return TrainCancelled
	case !t.Running.Serves(t.From, t.To):
		return StopSkipped
	case t.Ride.DepartsLate > 0 || t.Ride.ArrivesLate > 0:
		return TrainLate
	}
	return ""
}
