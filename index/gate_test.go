package index_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/timetable"
)

func TestAGateChoosesAmongTickets(t *testing.T) {
	const (
		minute                       = timetable.Instant(60)
		cancelledRun timetable.RunID = 9
	)
	// The trip calls at stations 0 to 3, and the clock stands at 0.
	trip := &timetable.Trip{Calls: []timetable.Call{{Station: 0}, {Station: 1}, {Station: 2}, {Station: 3}}}
	ticket := func(from timetable.Stop, departs timetable.Instant, status timetable.Status) index.Ticket {
		return index.Ticket{
			Ticket: timetable.Ticket{From: from, To: 3, Status: status}, Trip: trip,
			Ride: timetable.Ride{Departs: departs * minute, Arrives: (departs + 60) * minute},
		}
	}
	withdrawn := ticket(1, 10, timetable.Paid)
	withdrawn.Run = cancelledRun
	type tickets = []index.Ticket
	for _, c := range []struct {
		name    string
		station timetable.StationIndex
		exit    bool
		tickets tickets
		chosen  int
		reason  index.Reason
	}{
		{"none", 0, false, nil, -1, index.NoTicket},
		{"at the moment of departure", 0, false, tickets{ticket(1, 0, timetable.Paid)}, 0, index.Admitted},
		{"as the window opens", 0, false, tickets{ticket(1, 120, timetable.Collected)}, 0, index.Admitted},
		{"the first of two good ones", 0, false, tickets{ticket(1, 10, timetable.Paid), ticket(1, 20, timetable.Paid)}, 0, index.Admitted},
		{"a good one after bad ones", 0, false, tickets{ticket(1, 5, timetable.Held), withdrawn, ticket(1, 90, timetable.Paid)}, 2, index.Admitted},
		{"just missed, and one for tomorrow", 0, false, tickets{ticket(1, -1, timetable.Paid), ticket(1, 1440, timetable.Paid)}, 0, index.TrainLeft},
		{"missed long ago, and one soon", 0, false, tickets{ticket(1, -300, timetable.Paid), ticket(1, 121, timetable.Paid)}, 1, index.TooEarly},
		{"this station before a nearer time", 0, false, tickets{ticket(2, 5, timetable.Paid), ticket(1, 600, timetable.Held)}, 1, index.Unpaid},
		{"the nearest of other stations", 0, false, tickets{ticket(2, -200, timetable.Paid), ticket(2, 5, timetable.Paid)}, 1, index.WrongStation},
		{"cancelled", 0, false, tickets{withdrawn}, 0, index.TrainCancelled},
		{"no boarding where the train only sets down", 1, false, tickets{ticket(1, 10, timetable.Paid)}, 0, index.WrongStation},
		{"no entry after an exit", 0, false, tickets{ticket(1, 10, timetable.Exited)}, 0, index.AlreadyUsed},
		{"getting off early", 1, true, tickets{ticket(1, -30, timetable.Entered)}, 0, index.Admitted},
		{"riding too far", 3, true, tickets{ticket(1, -90, timetable.Entered)}, 0, index.WrongStation},
		{"an exit with no entry", 2, true, tickets{ticket(1, -60, timetable.Paid)}, 0, index.NotEntered},
	} {
		gate := index.Gate{Stations: []timetable.StationIndex{c.station}, Exit: c.exit, EntryWindow: 2 * time.Hour}
		chosen, reason := gate.Choose(c.tickets, func(run timetable.RunID) bool { return run == cancelledRun })
		assert.Equal(t, c.reason, reason, c.name)
		assert.Equal(t, c.chosen, chosen, c.name)
	}
}
