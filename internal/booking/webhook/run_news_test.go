package webhook

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestPassengersHearOnlyWhatIsNewToThem(t *testing.T) {
	const day, hour = rail.Date(20000), 3600
	tt := testfeed.Timetable(t, day, plan.Default(), 1, "G1 G1 ABC 08:00")
	midnight := rail.Instant(day) * rail.SecondsPerDay
	feed := func(minutes ...rail.Seconds) (d rail.Disruption) {
		d.Feed.Expires = midnight + 24*hour
		for _, late := range minutes {
			d.Feed.Delays = append(d.Feed.Delays, rail.StopDelay{Arrival: late * 60, Departure: late * 60})
		}
		return d
	}
	run := orderdb.ChangedRun{ID: rail.NewRunID(1, day), Stops: 3, Rides: [][2]rail.Stop{{1, 2}, {2, 3}}}
	for _, step := range []struct {
		name       string
		hour       rail.Instant
		disruption rail.Disruption
		cancelled  bool
		want       []string
	}{
		{name: "a small delay in a feed", disruption: feed(3, 3, 3)},
		{name: "small ones add up", disruption: feed(4, 4, 6), want: []string{"2 ticket.retimed 09:00"}},
		{name: "a delay that hardly moves", disruption: feed(4, 4, 9)},
		{name: "a stop that the train has passed", hour: 9, disruption: feed(20, 0, 6)},
		{name: "an operator's minute", disruption: rail.Disruption{Delays: []rail.Seconds{60, 0, 360}}, want: []string{"1 ticket.retimed 08:01"}},
		{name: "a skipped stop", disruption: rail.Disruption{Delays: []rail.Seconds{60, 0, 360}, Skipped: []rail.Stop{3}}, want: []string{"2 ticket.cancelled 00:00"}},
		{name: "a cancellation", cancelled: true, want: []string{"1 ticket.cancelled 00:00"}},
		{name: "back on time", want: []string{"1 ticket.reinstated 08:00", "2 ticket.reinstated 09:00"}},
	} {
		run.Disruption, run.Cancelled = step.disruption, step.cancelled
		announced, events := runNews(tt, &run, midnight+step.hour*hour)
		run.Announced = announced
		var got []string
		for _, event := range events {
			got = append(got, fmt.Sprintf("%d %s %s", event.FromStop, event.Type, event.ExpectedDeparts.Format("15:04")))
		}
		assert.Equal(t, step.want, got, step.name)
	}
}
