package gate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func TestAGateChoosesAmongTickets(t *testing.T) {
	const (
		minute                  = rail.Instant(60)
		cancelledRun rail.RunID = 9
	)
	// The trip calls at stations 0 to 3, and the clock stands at 0.
	trip := &timetable.Trip{Calls: []timetable.Call{{Station: 0}, {Station: 1}, {Station: 2}, {Station: 3}}}
	ticket := func(from rail.Stop, departs rail.Instant, status rail.Status) index.Ticket {
		return index.Ticket{
			Ticket: rail.Ticket{From: from, To: 3, Status: status}, Trip: trip,
			Ride: timetable.Ride{Departs: departs * minute, Arrives: (departs + 60) * minute},
		}
	}
	withdrawn := ticket(1, 10, rail.Paid)
	withdrawn.Run = cancelledRun
	type tickets = []index.Ticket
	for _, c := range []struct {
		name    string
		station timetable.StationIndex
		exit    bool
		tickets tickets
		chosen  int
		reason  Reason
	}{
		{"none", 0, false, nil, noneChosen, NoTicket},
		{"at the moment of departure", 0, false, tickets{ticket(1, 0, rail.Paid)}, 0, Admitted},
		{"as the window opens", 0, false, tickets{ticket(1, 120, rail.Collected)}, 0, Admitted},
		{"the first of two good ones", 0, false, tickets{ticket(1, 10, rail.Paid), ticket(1, 20, rail.Paid)}, 0, Admitted},
		{"a good one after bad ones", 0, false, tickets{ticket(1, 5, rail.Held), withdrawn, ticket(1, 90, rail.Paid)}, 2, Admitted},
		{"just missed, and one for tomorrow", 0, false, tickets{ticket(1, -1, rail.Paid), ticket(1, 1440, rail.Paid)}, 0, TrainLeft},
		{"missed long ago, and one soon", 0, false, tickets{ticket(1, -300, rail.Paid), ticket(1, 121, rail.Paid)}, 1, TooEarly},
		{"this station before a nearer time", 0, false, tickets{ticket(2, 5, rail.Paid), ticket(1, 600, rail.Held)}, 1, Unpaid},
		{"the nearest of other stations", 0, false, tickets{ticket(2, -200, rail.Paid), ticket(2, 5, rail.Paid)}, 1, WrongStation},
		{"cancelled", 0, false, tickets{withdrawn}, 0, TrainCancelled},
		{"no boarding where the train only sets down", 1, false, tickets{ticket(1, 10, rail.Paid)}, 0, WrongStation},
		{"no entry after an exit", 0, false, tickets{ticket(1, 10, rail.Exited)}, 0, AlreadyUsed},
		{"getting off early", 1, true, tickets{ticket(1, -30, rail.Entered)}, 0, Admitted},
		{"riding too far", 3, true, tickets{ticket(1, -90, rail.Entered)}, 0, WrongStation},
		{"an exit with no entry", 2, true, tickets{ticket(1, -60, rail.Paid)}, 0, NotEntered},
	} {
		judge := rules{
			Gate:      Gate{Stations: []timetable.StationIndex{c.station}, Exit: c.exit, EntryWindow: 2 * time.Hour},
			cancelled: map[rail.RunID]bool{cancelledRun: true},
		}
		chosen, reason := judge.choose(c.tickets)
		assert.Equal(t, c.reason, reason, c.name)
		assert.Equal(t, c.chosen, chosen, c.name)
	}
}
